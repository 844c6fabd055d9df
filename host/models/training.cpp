#include "host/models/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/linalg/paged_matrix.hpp"
#include "host/models/centring.hpp"

namespace rpca::models {
namespace {

double degrees_of_freedom(const PcaModel& model) { return model.weight - model.self_weight / model.weight; }

void multiply_variances(PcaModel& model, double factor) {
  for (double& variance : model.variances) variance *= factor;
  for (double& variance : model.feature_variances) variance *= factor;
}

/// A mode's sign is arbitrary. This is scikit-learn's choice.
void make_peak_positive(std::span<float> mode) {
  float lowest = 0;
  float highest = 0;
  for (const float entry : mode) {
    lowest = lesser(lowest, entry);
    highest = greater(highest, entry);
  }
  if (highest >= -lowest) return;
  for (float& entry : mode) entry = -entry;
}

}  // namespace

std::vector<double> example_weights(const TrainingData& data) {
  const Index count = data.examples.count();
  std::vector<double> weights(data.weights.begin(), data.weights.end());
  if (weights.empty()) weights.assign(count, 1);
  if (std::ssize(weights) != count) {
    throw InputError(fmt::format("{}: there are {} examples and {} weights: give one weight per example",
                                 data.examples.name(), count, weights.size()));
  }
  constexpr double kHeaviest = 1e100;
  const auto bad = std::ranges::find_if_not(weights, [](double w) { return w >= 0 && w <= kHeaviest; });
  if (bad != weights.end()) {
    throw InputError(fmt::format("{}: example {} has the weight {}: give a finite weight of 0 or more",
                                 data.examples.name(), bad - weights.begin(), *bad));
  }
  if (std::ranges::max(weights) == 0) {
    throw InputError(data.examples.name() +
                     ": every weight is 0: give the examples that count a positive one");
  }
  return weights;
}

void count_examples(PcaModel& model, std::span<const double> weights) {
  model.examples += std::ssize(weights);
  for (const double weight : weights) {
    model.weight += weight;
    model.self_weight += weight * lesser(weight, 1.0);
  }
}

PcaModel survey(Device& device, const Examples& examples, std::span<const double> weights, bool standardise,
                const Progress& progress) {
  const Index heaviest = std::ranges::max_element(weights) - weights.begin();
  Moments moments(device, download_examples(device, examples, heaviest, 1), examples.count());
  for_each_page(examples.count(), examples_per_batch(device, examples.features()),
                [&](Index first, Index count) {
                  moments.add(examples.read(device, first, count), weights.subspan(first, count));
                  progress.report(static_cast<double>(first + count) / static_cast<double>(examples.count()));
                });
  auto [mean, variances] = moments.result();
  PcaModel model{examples.shape(), std::move(mean), std::vector<double>(examples.features(), 1),
                 std::move(variances)};
  if (!std::isfinite(model.total_variance())) refuse_entries(device, examples, 0, examples.count(), false);
  for (Index feature = 0; standardise && feature < examples.features(); ++feature) {
    double& variance = model.feature_variances[feature];
    if (variance == 0) continue;
    model.scale[feature] = std::sqrt(variance);
    variance = 1;
  }
  return model;
}

void adopt_rule(PcaModel& model, const PcaOptions& options) {
  if (!options.components && !options.energy) return;
  model.max_components = options.components.value_or(0);
  model.energy = options.energy.value_or(1);
}

Truncation truncation_of(const PcaModel& model, double unit) {
  Truncation keep{greater<Index>(lesser(model.shape.features, model.examples - 1), 1)};
  if (model.max_components > 0) keep.most = lesser(keep.most, model.max_components);
  if (model.energy < 1) keep.enough = model.energy * model.total_variance() / (unit * unit);
  return keep;
}

Draft reopen(Device& device, const PcaModel& model) {
  Draft draft{model, device.matrix<float>(model.shape.features, model.modes())};
  device.upload(model.components, *draft.modes);
  draft.model.components = std::vector<float>();
  multiply_variances(draft.model, degrees_of_freedom(model) / model.weight);
  return draft;
}

PcaModel finish(Device& device, Draft draft, const std::string& name) {
  PcaModel& model = draft.model;
  if (model.modes() == 0 || degrees_of_freedom(model) <= 0) {
    throw InputError(name +
                     ": the examples do not vary, so they have no modes: give at least two that differ");
  }
  model.variances.resize(truncation_of(model, 1).count(model.variances));
  multiply_variances(model, model.weight / degrees_of_freedom(model));
  model.components = device.download(draft.modes->col_range(0, model.modes()));
  for (Index mode = 0; mode < model.modes(); ++mode) {
    make_peak_positive(
        std::span(model.components).subspan(mode * model.shape.features, model.shape.features));
  }
  return std::move(model);
}

void require_floats(Index memory, Index floats, const std::string& what, const std::string& remedy) {
  if (floats * kBytes<float> <= memory) return;
  throw InputError(fmt::format("{} needs {} MiB of memory and {} MiB is left: raise --memory, or {}", what,
                               ceil_div(floats * kBytes<float>, 1 << 20), greater<Index>(memory, 0) >> 20,
                               remedy));
}

}  // namespace rpca::models

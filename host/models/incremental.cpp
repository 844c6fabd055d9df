// Skočaj and Leonardis's incremental PCA, a batch at a time: the modes so far, each at the length of its
// standard deviation, stand in for the examples so far.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/estimation/quantile.hpp"
#include "host/linalg/paged_matrix.hpp"
#include "host/models/outlier_finder.hpp"
#include "host/models/principal_axes.hpp"
#include "host/models/training.hpp"
#include "kernels/portable/model_kernels.hpp"

namespace rpca::models {
namespace {

/// Modes beyond the cap that are carried from step to step, so that one which is slow to show is not lost.
constexpr Index kSpareModes = 8;

/// Gives an empty draft a centre and a spread from the first examples, by which their outliers and missing
/// pixels can be judged. Having no weight, these leave no trace in the model.
void seed(Device& device, PcaModel& model, const TrainingData& data, Index first, bool is_robust) {
  const Index features = model.shape.features;
  // Enough that a feature is seldom missing from them all.
  const Index wanted =
      greater<Index>(is_robust || data.pixel_weights != nullptr ? 32 : 8, (Index{1} << 18) / features);
  const Index count = lesser(wanted, data.examples.count() - first);
  const std::vector<double> values = download_examples(device, data.examples, first, count);
  std::vector<double> weights;
  if (const Examples* given = data.pixel_weights;
      given != nullptr && given->features() == features && given->count() == data.examples.count()) {
    weights = download_examples(device, *given, first, count);
  }

  model.mean.assign(features, 0);
  model.scale.assign(features, 1);
  model.feature_variances.assign(features, 0);
  std::vector<double> seen;
  for (Index feature = 0; feature < features; ++feature) {
    seen.clear();
    for (Index at = feature; at < count * features; at += features) {
      if (std::isfinite(values[at]) && (weights.empty() || weights[at] > 0)) seen.push_back(values[at]);
    }
    const double median = quantile_in_place(seen, 0.5);
    for (double& value : seen) value = std::abs(value - median);
    model.mean[feature] = median;
    model.feature_variances[feature] = std::pow(kDeviationsPerMedian * quantile_in_place(seen, 0.5), 2);
  }
  if (!std::isfinite(model.total_variance())) refuse_entries(device, data.examples, first, count, true);
}

/// The draft with more examples, which are centred as `space` centres them.
Draft merge(Device& device, const Draft& old, const Subspace& space, MatrixView<const float> examples,
            std::span<const double> weights) {
  const Index features = examples.rows();
  const Index modes = old.model.modes();
  const std::vector<double> zeros(features, 0);
  const std::vector<double> ones(features, 1);
  Moments moments(device, zeros, examples.cols());
  moments.add(borrowed(examples), weights);
  auto [shift, variances] = moments.result();

  Draft merged{old.model};
  PcaModel& model = merged.model;
  count_examples(model, weights);
  const double old_share = old.model.weight / model.weight;
  const double new_share = 1 - old_share;
  const double square_unit = space.unit * space.unit;
  for (Index feature = 0; feature < features; ++feature) {
    const double between = old_share * shift[feature] * shift[feature];
    double& variance = model.feature_variances[feature];
    variance = old_share * variance + new_share * (variances[feature] + between) * square_unit;
    model.mean[feature] += new_share * shift[feature] * space.unit * model.scale[feature];
    // About this point, the scatter of the new examples also holds that between the two means.
    shift[feature] *= 1 - std::sqrt(old_share);
  }

  std::vector<double> lengths = old.model.variances;
  for (double& length : lengths) length = std::sqrt(old_share * length / square_unit);
  std::vector<double> roots(weights.begin(), weights.end());
  for (double& root : roots) root = std::sqrt(root / model.weight);
  const Matrix<float> stack = device.matrix<float>(features, modes + examples.cols(), kScratch);
  Centring(device, zeros, ones).apply(device, borrowed(*old.modes), stack->col_range(0, modes), lengths);
  Centring(device, shift, ones)
      .apply(device, borrowed(examples), stack->col_range(modes, examples.cols()), roots);

  Truncation keep = truncation_of(model, space.unit);
  keep.most = lesser(keep.most + kSpareModes, greater<Index>(model.examples - 1, 1));
  // Half of the variance that may be dropped is saved for the end.
  keep.enough = (keep.enough + model.total_variance() / square_unit) / 2;
  Eigenpairs axes = exact_axes(device, Columns::of(*stack), keep);
  model.variances = std::move(axes.values);
  for (double& variance : model.variances) variance *= square_unit;
  merged.modes = std::move(axes.vectors);
  return merged;
}

/// The modes that the model would keep if it were finished now.
MatrixView<const float> kept_modes(const Draft& draft) {
  return draft.modes->col_range(0, truncation_of(draft.model, 1).count(draft.model.variances));
}

/// Makes each pixel weight * itself + (1 - weight) * its reconstruction.
void fill_from_model(Device& device, const Subspace& space, CentredBatch& batch, bool is_robust) {
  if (is_robust) OutlierFinder(device, space, OutlierFinder::Use::kLearning).reweigh(device, batch);
  const Matrix<float> coefficients = fit_weighted(device, space, *batch.examples, *batch.weights);
  device.launch(MultiplyEntries{*residuals_of(device, space, *batch.examples, *coefficients), *batch.weights,
                                *batch.examples});
  device.launch(Product<float>{*batch.examples, space.modes, *coefficients, 1, 1});
}

/// Moves examples from the centring of one subspace to that of another.
void recentre(Device& device, const Subspace& from, const Subspace& to, MatrixView<float> examples) {
  std::vector<double> offsets(examples.rows());
  for (Index at = 0; at < examples.rows(); ++at) {
    offsets[at] = (to.model.mean[at] - from.model.mean[at]) / (from.model.scale[at] * from.unit);
  }
  Centring(device, offsets, std::vector<double>(examples.rows(), from.unit / to.unit))
      .apply(device, borrowed(examples), examples);
}

Draft step(Device& device, const Draft& old, const TrainingData& data, Index first,
           std::span<const double> weights, bool is_robust) {
  const auto read = [&](const Subspace& space) {
    return read_centred(device, space, data.examples, data.pixel_weights, first, std::ssize(weights),
                        is_robust);
  };
  const Subspace space(device, old.model, kept_modes(old));
  CentredBatch batch = read(space);
  if (batch.weights->cols() == 0) return merge(device, old, space, *batch.examples, weights);

  // Pixels are filled in again from a model that has seen the batch, which matters most while it is young.
  const int refills = old.model.examples < std::ssize(weights)       ? 12
                      : old.model.examples < 4 * std::ssize(weights) ? 2
                                                                     : 0;
  fill_from_model(device, space, batch, is_robust);
  Draft merged = merge(device, old, space, *batch.examples, weights);
  for (int refill = 0; refill < refills; ++refill) {
    {
      const Subspace newer(device, merged.model, kept_modes(merged));
      batch = read(newer);
      fill_from_model(device, newer, batch, is_robust);
      recentre(device, newer, space, *batch.examples);
    }
    merged = merge(device, old, space, *batch.examples, weights);
  }
  return merged;
}

/// A step costs the square of its modes and examples together, so a batch of a few times the modes is
/// cheapest.
Index batch_size(Index memory, const PcaModel& model, const PcaOptions& options, const std::string& name) {
  const Index features = model.shape.features;
  const Index modes =
      greater(model.modes(), lesser(model.max_components, lesser(features, model.examples + 64)));
  const Index floats_per_example = features * (options.robust ? 9 : 5);
  const Index for_modes = features * (4 * modes + 64);
  require_floats(memory, for_modes + options.batch.value_or(1) * floats_per_example,
                 fmt::format("{}: a step with {} modes", name, modes), "lower components or batch");
  // With few features the step is a covariance, whose cost per example does not grow with the batch.
  constexpr Index kFewFeatures = 256;
  const Index ideal = features <= kFewFeatures ? 4096 : greater<Index>(2 * (modes + kSpareModes), 64);
  const Index room = (memory / kBytes<float> - for_modes) / floats_per_example;
  return options.batch.value_or(clamped<Index>(room, 1, ideal));
}

}  // namespace

void fit_incrementally(Device& device, Draft& draft, const TrainingData& data, const PcaOptions& options,
                       Index memory, const Progress& progress) {
  const std::vector<double> weights = example_weights(data);
  const Index total = std::ssize(weights);
  if (draft.model.mean.empty()) {
    const Index first =
        std::ranges::find_if(weights, [](double weight) { return weight > 0; }) - weights.begin();
    seed(device, draft.model, data, first, options.robust);
  }
  if (draft.model.modes() == 0) draft.modes = device.matrix<float>(data.examples.features(), 0);

  for (Index first = 0, planned_modes = -1, size = 0; first < total;) {
    if (draft.model.modes() != planned_modes) {
      // Scratch memory is cached by size, and the sizes are about to change.
      device.release_scratch();
      size = batch_size(memory, draft.model, options, data.examples.name());
      planned_modes = draft.model.modes();
    }
    const auto part = std::span(weights).subspan(first, lesser(size, total - first));
    if (std::ranges::max(part) > 0) {
      draft = step(device, draft, data, first, part, options.robust);
    } else {
      count_examples(draft.model, part);
    }
    first += std::ssize(part);
    progress.report(static_cast<double>(first) / static_cast<double>(total));
  }
}

}  // namespace rpca::models

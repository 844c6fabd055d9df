#include "host/linking/learn_motion.hpp"

#include <algorithm>
#include <numbers>

#include "host/linking/frame_linker.hpp"

namespace rpca::linking {
namespace {

constexpr int kProbes = 400;
constexpr double kFar = std::numeric_limits<double>::infinity();

double square(double value) { return value * value; }

/// Detections spread through the scene. The golden ratio keeps them out of step with any pattern in it.
std::vector<int> probes(const Scene& scene) {
  std::vector<int> chosen(std::min(kProbes, scene.size()));
  for (int i = 0; i < std::ssize(chosen); ++i) {
    chosen[i] =
        scene.size() <= kProbes ? i : static_cast<int>(std::fmod(i * std::numbers::phi, 1) * scene.size());
  }
  return chosen;
}

double nearest_squared(const Scene& scene, int step, const Coordinates& at, int except = -1) {
  double nearest = kFar;
  for (const int other : scene.in_step(step)) {
    if (other != except) nearest = std::min(nearest, scene.squared_distance(at, scene.at(other)));
  }
  return nearest;
}

void measure_layout(const Scene& scene, MotionModel& model) {
  const int axes = position_count(scene.geometry);
  std::vector<double> gaps;
  std::array<std::vector<double>, 3> values;
  for (const int probe : probes(scene)) {
    const double gap = nearest_squared(scene, scene.step_of(probe), scene.at(probe), probe);
    if (gap < kFar && gap > 0) gaps.push_back(std::sqrt(gap));
    for (int axis = 0; axis < axes; ++axis) values[axis].push_back(scene.at(probe)[axis]);
  }
  Coordinates extent{};
  for (int axis = 0; axis < axes; ++axis)
    extent[axis] = (quantile(values[axis], 0.95) - quantile(values[axis], 0.05)) / 0.9;
  // A lone object has all the room that it could want.
  model.spacing = gaps.empty() ? 8 * std::ranges::max(extent) : quantile(gaps, 0.5);
  if (model.spacing == 0) model.spacing = 1;
  for (int axis = 0; axis < axes; ++axis) model.log_volume += std::log(std::max(extent[axis], model.spacing));
}

/// The squares of how far a detection has come from the last step, by two accounts: points stay near where
/// they were, or they go on in straight lines. Each is kFar where the steps around are empty.
struct ProbedMotion {
  double step = kFar;
  double bend = kFar;
  double straight_step = kFar;
};

ProbedMotion probe_motion(const Scene& scene, const MotionModel& model, int probe) {
  constexpr std::size_t kNeighbours = 6;
  const int step = scene.step_of(probe);
  if (step == 0 || scene.count(step - 1) == 0) return {};
  const Coordinates& at = scene.at(probe);
  std::vector<std::pair<double, int>> before;
  before.reserve(scene.count(step - 1));
  for (const int other : scene.in_step(step - 1))
    before.emplace_back(scene.squared_distance(at, scene.at(other)), other);
  const auto last = before.begin() + static_cast<Index>(std::min(kNeighbours, before.size()));
  std::partial_sort(before.begin(), last, before.end());
  before.erase(last, before.end());
  std::pair straightest{kFar, kFar};
  if (step + 1 < scene.steps() && scene.count(step + 1) > 0) {
    for (const auto& [distance, other] : before) {
      const Coordinates& from = scene.at(other);
      const Coordinates ahead{2 * at[0] - from[0], 2 * at[1] - from[1], 2 * at[2] - from[2]};
      straightest = std::min(straightest, {nearest_squared(scene, step + 1, ahead), distance});
    }
  }
  const double scale = model.scale(at);
  return {before.front().first / scale, straightest.first / scale, straightest.second / scale};
}

void guess_noise(const Scene& scene, MotionModel& model, ThreadPool& pool) {
  const std::vector<int> chosen = probes(scene);
  std::vector<ProbedMotion> motions(chosen.size());
  pool.run(std::ssize(chosen), [&](Index at) { motions[at] = probe_motion(scene, model, chosen[at]); });
  std::vector<double> steps;
  std::vector<double> bends;
  std::vector<double> straight_steps;
  for (const ProbedMotion& motion : motions) {
    if (motion.step < kFar) steps.push_back(motion.step);
    if (motion.bend == kFar) continue;
    bends.push_back(motion.bend);
    straight_steps.push_back(motion.straight_step);
  }
  const auto variance = [&](const std::vector<double>& squares) {
    return quantile(squares, 0.5) / (position_count(scene.geometry) - 0.6);
  };
  const double step = steps.empty() ? square(model.spacing / 8) / model.scale(scene.at(0)) : variance(steps);
  const double bend = variance(bends);
  const bool is_straight = !bends.empty() && bend < step / 2;
  model.noise.fill(is_straight ? MotionNoise{bend / 12, bend / 2, 0}
                               : MotionNoise{step / 4, step / 50, step / 2});
  model.velocity_variance.fill(is_straight ? variance(straight_steps) : step / 2);
}

/// Exact data, or an axis along which nothing moves, must not make every small deviation impossible.
void raise_to_floor(const Scene& scene, MotionModel& model) {
  double floor = square(1e-4 * model.spacing) / model.scale(scene.at(0));
  for (int axis = 0; axis < model.axes(); ++axis) {
    const MotionNoise& noise = model.noise[axis];
    floor = std::max(floor, 1e-3 * (noise.measurement + noise.acceleration + noise.diffusion));
  }
  for (MotionNoise& noise : model.noise) {
    noise.measurement = std::max(noise.measurement, floor);
    noise.acceleration = std::max(noise.acceleration, 1e-4 * floor);
  }
}

/// One axis of a chain, for a box of height 1.
struct Trace {
  std::vector<double> times;
  std::vector<double> values;
};

std::vector<Trace> traces_of(const Scene& scene, const MotionModel& model, const std::vector<Chain>& chains,
                             int axis) {
  constexpr std::size_t kEnoughPoints = 5000;
  std::size_t points = 0;
  for (const Chain& chain : chains) points += chain.size();
  std::vector<Trace> traces;
  for (std::size_t i = 0; i < chains.size(); i += 1 + points / kEnoughPoints) {
    double scale = 0;
    for (const int detection : chains[i])
      scale += model.scale(scene.at(detection)) / static_cast<double>(chains[i].size());
    Trace& trace = traces.emplace_back();
    for (const int detection : chains[i]) {
      trace.times.push_back(scene.step_of(detection));
      trace.values.push_back((scene.at(detection)[axis] - scene.at(chains[i].front())[axis]) /
                             std::sqrt(scale));
    }
  }
  return traces;
}

void fit_axis(const std::vector<Trace>& traces, MotionModel& model, int axis) {
  std::vector<Series> series;
  double count = 0;
  double sum = 0;
  double products = 0;
  for (const auto& [times, values] : traces) {
    series.push_back({times, values});
    for (std::size_t i = 2; i < times.size(); ++i) {
      const double earlier = (values[i - 1] - values[i - 2]) / (times[i - 1] - times[i - 2]);
      const double later = (values[i] - values[i - 1]) / (times[i] - times[i - 1]);
      count += 1;
      sum += later;
      products += earlier * later;
    }
  }
  const MotionNoise noise = model.noise[axis] = estimate_noise(series);
  // What one step has in common with the next is velocity, less the error of the measurement that they share.
  const double mean = sum / count;
  const double variance = std::max(products / count - square(mean) + noise.measurement, 0.0);
  // A few objects say little of the way that the next will go.
  const double trust = static_cast<double>(traces.size()) / (static_cast<double>(traces.size()) + 20);
  model.drift[axis] = trust * mean;
  model.velocity_variance[axis] =
      variance + (1 - trust) * square(mean) + noise.acceleration + noise.measurement / 50;
}

void refit(const Scene& scene, MotionModel& model, ThreadPool& pool) {
  constexpr int kStretches = 4;
  constexpr Index kPointsInStretch = 4000;
  const auto length =
      static_cast<int>(std::clamp<Index>(kPointsInStretch * scene.steps() / scene.size(), 6, 500));
  std::vector<std::pair<int, int>> stretches;
  for (int stretch = 0, end = 0; stretch < kStretches && end < scene.steps(); ++stretch) {
    // They start where the detections are, which may be a small part of the time.
    const int first = std::max(end, scene.step_of(scene.size() / kStretches * stretch));
    const int joined = scene.steps() <= kStretches * length ? kStretches : 1;
    end = std::min(first + joined * length, scene.steps());
    stretches.emplace_back(first, end);
  }
  std::vector<FrameLinker> linkers(stretches.size(),
                                   {scene, model, Assignment::kHungarian, scene.steps(), pool});
  pool.run(std::ssize(stretches),
           [&](Index at) { linkers[at].link(stretches[at].first, stretches[at].second); });
  FrameLinker& linker = linkers.front();
  for (FrameLinker& later : std::span(linkers).subspan(1)) linker.absorb(later);

  constexpr double kPriorWeight = 4;
  const MotionModel prior;
  for (const int is_new : {0, 1}) {
    for (const int missed : {0, 1}) {
      const auto [offered, taken] = linker.tallies[is_new][missed];
      const double expected = prior.odds[is_new][missed] / (1 + prior.odds[is_new][missed]);
      const double share = (taken + kPriorWeight * expected) / (offered + kPriorWeight);
      model.odds[is_new][missed] = std::clamp(share / (1 - share), 0.05, 1000.0);
    }
  }
  model.births = (linker.births.taken + 1) / (linker.births.offered + 1);

  // Short chains are mostly chance.
  std::erase_if(linker.chains,
                [&](const Chain& chain) { return std::ssize(chain) < std::clamp(scene.steps(), 3, 5); });
  if (linker.chains.empty()) return;
  pool.run(model.axes(), [&](Index task) {
    const auto axis = static_cast<int>(task);
    fit_axis(traces_of(scene, model, linker.chains, axis), model, axis);
  });
  raise_to_floor(scene, model);
}

}  // namespace

MotionModel learn_motion(const Scene& scene, ThreadPool& pool) {
  MotionModel model{scene.geometry};
  if (scene.size() == 0) return model;
  measure_layout(scene, model);
  guess_noise(scene, model, pool);
  raise_to_floor(scene, model);
  model.births = 0.05 * scene.size() / scene.steps();
  for (int round = 0; round < 2; ++round) refit(scene, model, pool);
  return model;
}

}  // namespace rpca::linking

#pragma once

#include <span>
#include <vector>

#include "host/estimation/quantile.hpp"
#include "host/io/points.hpp"
#include "kernels/core/pool_loops.hpp"

namespace rpca::linking {

/// Detections, grouped by step. Their order within a step does not depend on the order in which they came.
struct Scene {
  Geometry geometry = Geometry::kPlane;
  Timeline timeline;
  /// `frame` holds the step.
  std::vector<Detection> detections;
  /// Step s has the detections [starts[s], starts[s + 1]).
  std::vector<int> starts;

  /// Keeps one of each set of identical detections. Their frames must be on the timeline.
  Scene(Geometry kind, Timeline frames, std::vector<Detection> all, ThreadPool& pool = calling_thread());

  int steps() const { return timeline.steps; }
  int size() const { return static_cast<int>(detections.size()); }
  int count(int step) const { return starts[step + 1] - starts[step]; }
  std::span<const int> in_step(int step) const {
    return std::span(numbers_).subspan(starts[step], count(step));
  }
  int step_of(int detection) const { return static_cast<int>(detections[detection].frame); }
  const Coordinates& at(int detection) const { return detections[detection].at; }
  std::vector<Coordinates> positions(std::span<const int> chosen) const;
  /// Between positions: the sizes of boxes do not count.
  double squared_distance(const Coordinates& a, const Coordinates& b) const {
    const double x = a[0] - b[0];
    const double y = a[1] - b[1];
    const double z = geometry == Geometry::kSpace ? a[2] - b[2] : 0;
    return x * x + y * y + z * z;
  }

 private:
  /// 0, 1, 2 and so on.
  std::vector<int> numbers_;
};

/// Of positions.
inline Coordinates difference(const Coordinates& a, const Coordinates& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

inline void add_scaled(Coordinates& sum, const Coordinates& term, double factor) {
  for (std::size_t axis = 0; axis < sum.size(); ++axis) sum[axis] += factor * term[axis];
}

/// The detections of one object, in order of time.
using Chain = std::vector<int>;

}  // namespace rpca::linking

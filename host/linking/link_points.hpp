#pragma once

#include <optional>

#include "host/estimation/assignment.hpp"
#include "host/estimation/kalman.hpp"
#include "host/io/points.hpp"
#include "kernels/core/progress.hpp"

namespace rpca {

class OptionSet;

struct LinkOptions {
  Assignment assignment = Assignment::kHungarian;
  int max_gap = 50;
  int min_length = 3;
  std::optional<Index> first_frame;
  std::optional<Index> last_frame;
};

void declare(OptionSet& set, LinkOptions& options);

struct LinkResult {
  LinkedTracks tracks;
  /// The detections that are in no track.
  std::vector<Detection> unlinked;
  /// Whether the distances between the points were used.
  bool as_markers = false;
  /// For each coordinate, per step. For boxes, as shares of their height.
  std::vector<MotionNoise> noise;
  std::vector<std::string> warnings;
};

/// Gives each detection an identity. With `labelled`, the tracks are those of its fullest frame; without it,
/// they begin and end by themselves. The result does not depend on the number of threads. Throws InputError.
LinkResult link_points(PointFile points, const std::optional<PointFile>& labelled, const LinkOptions& options,
                       int threads = 1, const Progress& progress = {});

}  // namespace rpca

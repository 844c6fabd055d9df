#pragma once

// Detections as files hold them, and the tracks that are made of them.

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/io/sample_status.hpp"
#include "kernels/core/types.hpp"

namespace rpca {

enum class Geometry : std::uint8_t { kPlane, kSpace, kBoxes };

/// x, y and z; or a box's centre, width and height. The unused ones are 0.
using Coordinates = std::array<double, 4>;

constexpr int coordinate_count(Geometry geometry) { return 2 + static_cast<int>(geometry); }
constexpr int position_count(Geometry geometry) { return geometry == Geometry::kSpace ? 3 : 2; }

struct Detection {
  /// From 0.
  Index frame = 0;
  Coordinates at{};
  /// On any scale; higher is surer.
  float confidence = 0;
  /// A place in PointFile::labels, or -1.
  int label = -1;
};

/// What a TRC or MOTChallenge file needs besides its points.
struct Recording {
  /// The number that such a file gives to frame 0.
  Index frame_base = 1;
  std::optional<double> rate;
  /// The time of frame 0, in seconds.
  double start_time = 0;
  std::string unit;
};

struct PointFile {
  /// For messages.
  std::string name;
  Geometry geometry = Geometry::kPlane;
  std::vector<Detection> detections;
  std::vector<std::string> labels;
  /// Frames that the file lists without a point.
  std::vector<Index> empty_frames;
  Recording recording;
  std::vector<std::string> warnings;
};

enum class PointLabels : std::uint8_t { kIgnored, kRequired };

/// Reads CSV, MOTChallenge, TRC or C3D. Throws InputError.
PointFile read_points(const std::filesystem::path& path, PointLabels labels, int threads = 1);

struct LinkedPoint {
  /// NaN if lost.
  Coordinates at{};
  /// From 0 to 1: how well a measured point agrees with its prediction. Otherwise 0.
  float score = 0;
  SampleStatus status = SampleStatus::kLost;
};

struct LinkedTrack {
  std::string name;
  int first_step = 0;
  /// One for each step from the first.
  std::vector<LinkedPoint> points;
};

/// The frames of a recording. The stride is above 1 if it numbers them 0, 2, 4 and so on.
struct Timeline {
  Index first_frame = 0;
  Index stride = 1;
  int steps = 0;

  Index frame(Index step) const { return first_frame + step * stride; }
};

struct LinkedTracks {
  Geometry geometry = Geometry::kPlane;
  Timeline timeline;
  std::vector<LinkedTrack> tracks;
};

}  // namespace rpca

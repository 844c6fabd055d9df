#include <cmath>

#include "fuzzing.hpp"
#include "host/io/points.hpp"
#include "host/io/table_matrix.hpp"
#include "host/modes/tracks_file.hpp"

namespace rpca::fuzz {
namespace {

void check_points(const PointFile& file) {
  for (const Detection& point : file.detections) {
    require(point.label >= -1 && point.label < std::ssize(file.labels), "a known label");
    for (const double coordinate : point.at) require(std::isfinite(coordinate), "finite coordinates");
  }
}

void check_matrix(const ArrayFile& matrix) {
  require(matrix.size() > 0, "a matrix with entries");
  matrix.scan([](Index /*first*/, const std::vector<double>& values) {
    for (const double value : values) require(!std::isinf(value), "no infinite entry");
  });
}

void check_tracks(const std::vector<CameraTrack>& cameras) {
  for (const CameraTrack& camera : cameras) {
    for (std::size_t at = 1; at < camera.samples.size(); ++at) {
      require(camera.samples[at].time >= camera.samples[at - 1].time, "times in order");
    }
  }
}

}  // namespace

bool try_tables(std::string_view bytes) {
  const MemoryFile file(bytes);
  bool is_taken = accepts([&] { check_points(read_points(file.path(), PointLabels::kIgnored)); });
  is_taken |= accepts([&] { check_points(read_points(file.path(), PointLabels::kRequired)); });
  is_taken |= accepts([&] { check_matrix(read_table_matrix(file.path())); });
  is_taken |= accepts([&] { check_tracks(read_tracks(file.path(), {}, [](const std::string&) {})); });
  return is_taken;
}

}  // namespace rpca::fuzz

#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "host/modes/camera_track.hpp"

namespace rpca {

class OptionSet;

struct TracksFileOptions {
  std::optional<Index> particle;
  /// None, one for all cameras, or one for each.
  std::vector<double> frame_rate;
};

void declare(OptionSet& set, TracksFileOptions& options);

/// One particle of a tracks.csv, as each camera saw it. Only frame, x and y must be there, with either a time
/// column or a frame rate. Throws InputError.
std::vector<CameraTrack> read_tracks(const std::filesystem::path& path, const TracksFileOptions& options,
                                     const std::function<void(const std::string&)>& warn, int threads = 1);

}  // namespace rpca

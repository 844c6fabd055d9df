#pragma once

// The size of a window of consecutive frames that are solved together.

#include "host/separation/options.hpp"
#include "host/video/frame_source.hpp"

namespace rpca {

/// The frames of a window where memory is ample. The solvers take no more frames than pixels.
inline Index longest_window(const VideoInfo& info, std::optional<Index> wanted = std::nullopt) {
  constexpr Index kUsualWindow = 200;
  return lesser(lesser(wanted.value_or(kUsualWindow), info.frames()), info.width * info.height);
}

/// What a solver holds for each pixel of each frame: a float, or floats for a sample of the pixels.
inline double solver_bytes_per_entry(Accuracy accuracy) { return accuracy == Accuracy::kExact ? 4 : 0.5; }

}  // namespace rpca

#pragma once

#include "host/modes/motion.hpp"
#include "kernels/core/pool_loops.hpp"

namespace rpca::modes {

/// The moving cameras on one time grid.
struct AlignedTracks {
  /// x and y for each camera, with NaN where it saw nothing.
  Dense positions;
  /// One for each camera.
  std::vector<Signal> spins;
  TimeGrid times;
  /// The length of the finest camera's pixel.
  double pixel = 1;
};

/// Fills the lists of modes.
void find_modes(const AlignedTracks& tracks, Motion& motion, ThreadPool& pool);

/// Whether one camera's track shows more than tracking noise.
bool shows_motion(const Trace& trace_in_pixels);

}  // namespace rpca::modes

#pragma once

#include "host/modes/trace.hpp"
#include "kernels/core/pool_loops.hpp"

namespace rpca::modes {

enum class LagSource : std::uint8_t {
  kReference,  ///< The camera that the others are aligned to.
  kGiven,
  kFound,
  kAmbiguous,  ///< Others fit as well, and this is the smallest.
  kUnmatched,  ///< No lag makes the motions agree, with the reference's.
  kLeftOut     ///< The camera adds nothing to the modes.
};

struct Alignment {
  /// Time t of the reference is time t + seconds of this camera.
  double seconds = 0;
  LagSource source = LagSource::kUnmatched;
  /// The share of one camera's motion that a linear map of the other's explains.
  double agreement = kUnknown;
};

/// Cameras may be turned, mirrored and foreshortened against each other. Only lags that leave a third of the
/// shorter trace in common are tried.
Alignment align(const Trace& reference, const Trace& other, ThreadPool& pool = calling_thread());

const char* to_string(LagSource source);

}  // namespace rpca::modes

#pragma once

// Moves pictures between the input's view and the steady view. T is std::uint8_t or std::uint16_t. There is
// one motion per frame, and a result has the shape of its input and does not overlap it.

#include <span>

#include "host/stabilisation/camera_motion.hpp"
#include "kernels/core/device.hpp"

namespace rpca {

/// Motions are in luma pixels. A chroma sample lies at the middle of a 2x2 block of them.
enum class PlaneKind { kLuma, kChroma };

/// Bilinear. Pixels that a frame does not cover come from its edge. If `covered` is given, it receives 0 at
/// those pixels and 255 elsewhere.
template <class T>
void warp_to_steady(Device& device, FramesView<const T> frames, std::span<const CameraMotion> motions,
                    PlaneKind plane, FramesView<T> steady, FramesView<std::uint8_t> covered = {});

/// Bilinear. Pixels outside the steady view come from its edge.
template <class T>
void warp_to_input(Device& device, FramesView<const T> steady, std::span<const CameraMotion> motions,
                   PlaneKind plane, FramesView<T> frames);

}  // namespace rpca

#pragma once

// Thresholds on magnitudes. T is std::uint8_t or std::uint16_t. The foreground is what exceeds a threshold.

#include <vector>

#include "kernels/core/device.hpp"

namespace rpca {

/// Otsu's threshold of each frame. It splits the pixels as OpenCV's does, except that a constant frame gets
/// its own level, and so has no foreground.
template <class T>
std::vector<int> otsu_per_frame(Device& device, FramesView<const T> frames);

/// Sets `masks` to 255 where a pixel exceeds its frame's threshold, and to 0 elsewhere.
template <class T>
void mask_above(Device& device, FramesView<const T> frames, const std::vector<int>& thresholds,
                FramesView<std::uint8_t> masks);

}  // namespace rpca

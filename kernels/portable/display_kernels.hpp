#pragma once

// Turns a separation into what is saved or shown.

#include "kernels/portable/elementwise.hpp"

namespace rpca {

/// foreground = middle + gain * (frames - background).
template <class T, class Result>
struct SignedDifference {
  FramesView<const T> frames;
  FramesView<const T> background;
  float gain;
  float middle;
  float largest;
  FramesView<Result> foreground;

  Extent extent() const { return {foreground.matrix().rows(), foreground.count()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const int difference = at(frames.matrix(), at.x, at.y) - at(background.matrix(), at.x, at.y);
    at(foreground.matrix(), at.x, at.y) =
        to_sample<Result>(lesser(middle + gain * static_cast<float>(difference), largest));
  }
};
template <class T>
using ShownDifference = SignedDifference<T, T>;
template <class T>
using FloatDifference = SignedDifference<T, float>;

/// One 8-bit plane of a picture with its mask tinted. Without `frames` the plane is neutral chroma.
template <class T>
struct TintMask {
  FramesView<const T> frames;
  float gain;
  float offset;
  FramesView<const std::uint8_t> masks;
  /// Mask pixels per pixel of this plane.
  int step;
  float tint;
  FramesView<std::uint8_t> overlay;

  Extent extent() const { return {overlay.width(), overlay.height(), overlay.count()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const float value =
        frames.count() > 0 ? lesser(at(frames, at.x, at.y, at.z) * gain + offset, 255.0F) : 128;
    const bool is_set = at(masks, at.x * step, at.y * step, at.z) != 0;
    at(overlay, at.x, at.y, at.z) = to_sample<std::uint8_t>(is_set ? 0.6F * value + 0.4F * tint : value);
  }
};

using DisplayKernels =
    KernelList<ForEachDepth<ShownDifference>, ForEachDepth<FloatDifference>, ForEachDepth<TintMask>>;

}  // namespace rpca

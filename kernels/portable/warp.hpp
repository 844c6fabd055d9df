#pragma once

#include "kernels/core/device.hpp"
#include "kernels/portable/elementwise.hpp"

namespace rpca {

/// Where each pixel of a result comes from, in fixed point, so that every back end picks the same pixels.
struct SourceMap {
  static constexpr int kFractionBits = 32;
  static constexpr Index kOne = Index{1} << kFractionBits;

  Index xx, xy, x0;
  Index yx, yy, y0;

  RPCA_PORTABLE Index source_x(Index x, Index y) const { return xx * x + xy * y + x0; }
  RPCA_PORTABLE Index source_y(Index x, Index y) const { return yx * x + yy * y + y0; }
  RPCA_PORTABLE static Index whole(Index position) { return position >> kFractionBits; }
  RPCA_PORTABLE static Index nearest(Index position) { return whole(position + kOne / 2); }
  RPCA_PORTABLE static float fraction(Index position) {
    return static_cast<float>(static_cast<std::uint32_t>(position)) * (1 / static_cast<float>(kOne));
  }
};

/// Bilinear. Beyond the border the edge pixels repeat.
template <class T>
struct WarpPixels {
  FramesView<const T> from;
  Span<const SourceMap> maps;
  FramesView<T> to;
  /// Empty, or receives 255 where the source lies inside the frame and 0 elsewhere.
  FramesView<std::uint8_t> covered;

  Extent extent() const { return {to.width(), to.height(), to.count(), 4}; }

  RPCA_PORTABLE bool covers(Index x, Index y) const {
    const Index left = SourceMap::nearest(x);
    const Index top = SourceMap::nearest(y);
    return left >= 0 && top >= 0 && left < from.width() && top < from.height();
  }

  RPCA_PORTABLE T interpolate(Thread at, Index x, Index y) const {
    const Index left = clamped<Index>(SourceMap::whole(x), 0, from.width() - 1);
    const Index right = clamped<Index>(SourceMap::whole(x) + 1, 0, from.width() - 1);
    float rows[2];
    for (int row = 0; row < 2; ++row) {
      const Index line = clamped<Index>(SourceMap::whole(y) + row, 0, from.height() - 1);
      const float start = at(from, left, line, at.z);
      rows[row] = start + SourceMap::fraction(x) * (static_cast<float>(at(from, right, line, at.z)) - start);
    }
    return to_sample<T>(rows[0] + SourceMap::fraction(y) * (rows[1] - rows[0]));
  }

  RPCA_PORTABLE void operator()(Thread at) const {
    const Index x = at(maps, at.z).source_x(at.x, at.y);
    const Index y = at(maps, at.z).source_y(at.x, at.y);
    if (covered.count() > 0) at(covered, at.x, at.y, at.z) = covers(x, y) ? 255 : 0;
    at(to, at.x, at.y, at.z) = interpolate(at, x, y);
  }
};

template <class T>
struct Warp {
  WarpPixels<T> pixels;

  void run_portable(Device& device) const { device.launch(pixels); }
};

using WarpKernels = KernelList<WarpPixels<std::uint8_t>, WarpPixels<std::uint16_t>>;

}  // namespace rpca

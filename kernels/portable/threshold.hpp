#pragma once

#include "kernels/core/device.hpp"

namespace rpca {

using LevelCount = unsigned long long;

template <class T>
inline constexpr Index kLevels = Index{1} << (8 * sizeof(T));

template <class T>
struct CountLevelsAtomically {
  static constexpr Index kLanes = 32;
  static constexpr Index kPixelsPerThread = 128;

  MatrixView<const T> pixels;
  MatrixView<LevelCount> histograms;

  Extent extent() const {
    return {kLanes, ceil_div(pixels.rows(), kLanes * kPixelsPerThread), pixels.cols(), kPixelsPerThread};
  }
  RPCA_PORTABLE void operator()(Thread at) const {
    const Index histogram = lesser(at.z, histograms.cols() - 1);
    // Most residuals are tiny, and would queue on a few counters. They are counted in the bytes of a
    // register.
    constexpr unsigned kTinyLevels = 8;
    LevelCount tiny = 0;
    const Index first = at.y * kLanes * kPixelsPerThread;
    const Index end = lesser(first + kLanes * kPixelsPerThread, pixels.rows());
    for (Index pixel = first + at.x; pixel < end; pixel += kLanes) {
      const unsigned level = at(pixels, pixel, at.z);
      if (level < kTinyLevels) {
        tiny += LevelCount{1} << (8 * level);
      } else {
        atomic_add(at(histograms, level, histogram), LevelCount{1});
      }
    }
    for (Index level = 0; tiny != 0; ++level, tiny >>= 8U) {
      if ((tiny & 255U) != 0) atomic_add(at(histograms, level, histogram), tiny & 255U);
    }
  }
};

/// Adds each pixel to a histogram: that of its column, or the only one.
template <class T>
struct CountLevels {
  MatrixView<const T> pixels;
  MatrixView<LevelCount> histograms;

  void run_portable(Device& device) const { device.launch(CountLevelsAtomically<T>{pixels, histograms}); }
};

/// Otsu's method: the highest level of the lower class, in the split with most variance between the classes.
struct SplitHistograms {
  MatrixView<const LevelCount> histograms;
  Span<int> thresholds;

  Extent extent() const { return {histograms.cols(), 1, 1, histograms.rows()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    LevelCount count = 0;
    LevelCount sum = 0;
    Index highest = 0;
    for (Index level = 0; level < histograms.rows(); ++level) {
      const LevelCount here = at(histograms, level, at.x);
      count += here;
      sum += here * level;
      highest = here != 0 ? level : highest;
    }
    Index best = highest;
    double best_variance = 0;
    LevelCount count_below = 0;
    LevelCount sum_below = 0;
    for (Index level = 0; level < highest; ++level) {
      const LevelCount here = at(histograms, level, at.x);
      if (here == 0) continue;
      count_below += here;
      sum_below += here * level;
      const auto below = static_cast<double>(count_below);
      const auto above = static_cast<double>(count - count_below);
      const double gap =
          static_cast<double>(sum - sum_below) / above - static_cast<double>(sum_below) / below;
      const double variance = below * above * gap * gap;
      if (variance > best_variance) {
        best_variance = variance;
        best = level;
      }
    }
    at(thresholds, at.x) = static_cast<int>(best);
  }
};

template <class T>
struct MaskAbove {
  MatrixView<const T> pixels;
  /// One per column.
  Span<const int> thresholds;
  MatrixView<std::uint8_t> masks;

  Extent extent() const { return {masks.rows(), masks.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    // Compared in the samples' own width, which fills a vector best.
    const int threshold = at(thresholds, at.y);
    const auto level = static_cast<T>(clamped<int>(threshold, 0, static_cast<T>(~T{0})));
    const std::uint8_t least = threshold < 0 ? 255 : 0;
    std::uint8_t flags[Lanes];
    for (int lane = 0; lane < Lanes; ++lane)
      flags[lane] = at(pixels, at.x + lane, at.y) > level ? 255 : least;
    for (int lane = 0; lane < Lanes; ++lane) at(masks, at.x + lane, at.y) = flags[lane];
  }
};

using ThresholdKernels = KernelList<CountLevelsAtomically<std::uint8_t>, CountLevelsAtomically<std::uint16_t>,
                                    SplitHistograms, MaskAbove<std::uint8_t>, MaskAbove<std::uint16_t>>;

}  // namespace rpca

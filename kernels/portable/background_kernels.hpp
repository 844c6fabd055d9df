#pragma once

// Fits and renders a low-rank background. The anchors are the frames that it is learned from.

#include <cmath>

#include "kernels/portable/elementwise.hpp"
#include "kernels/portable/matrix_kernels.hpp"

namespace rpca {

inline constexpr int kBackgroundModes = 4;

/// One bit per anchor.
using AnchorSet = std::uint64_t;
inline constexpr int kMostAnchors = 64;

/// How one frame's background is mixed from the modes.
struct Lighting {
  float of_mode[kBackgroundModes];
  /// Added to luma alone.
  float offset;
};

/// A set of anchors for each luma pixel, which chroma reads at every second pixel.
struct AnchorSets {
  FramesView<const AnchorSet> of_luma;
  int step;

  RPCA_PORTABLE AnchorSet operator()(const Thread& at, int lane) const {
    return at(of_luma, (at.x + lane) * step, at.y * step, 0);
  }
};

/// The sets of neighbouring pixels, in halves that are as wide as the floats beside them in a vector.
template <int Lanes>
struct LaneSets {
  std::uint32_t halves[2][Lanes];

  RPCA_PORTABLE void assign(int lane, AnchorSet set) {
    halves[0][lane] = static_cast<std::uint32_t>(set);
    halves[1][lane] = static_cast<std::uint32_t>(set >> 32);
  }
  /// 1 or 0.
  RPCA_PORTABLE int has(int lane, int anchor) const {
    const std::uint32_t low = halves[0][lane];
    const std::uint32_t high = halves[1][lane];
    const AnchorSet bit = AnchorSet{1} << anchor;
    return ((low & static_cast<std::uint32_t>(bit)) | (high & static_cast<std::uint32_t>(bit >> 32))) != 0
               ? 1
               : 0;
  }
};

/// Drops the anchors from `first` on wherever their mask equals `value`.
struct DropAnchors {
  FramesView<const std::uint8_t> masks;
  Index first;
  std::uint8_t value;
  FramesView<AnchorSet> sets;

  Extent extent() const { return {sets.width(), sets.height(), 1, masks.count()}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    std::uint8_t any = 0;
    for (Index k = 0; k < masks.count(); ++k) {
      for (int lane = 0; lane < Lanes; ++lane) any |= at(masks, at.x + lane, at.y, k) == value ? 1 : 0;
    }
    if (any == 0) return;
    AnchorSet dropped[Lanes] = {};
    for (Index k = 0; k < masks.count(); ++k) {
      for (int lane = 0; lane < Lanes; ++lane) {
        dropped[lane] |= at(masks, at.x + lane, at.y, k) == value ? AnchorSet{1} << (first + k) : 0;
      }
    }
    for (int lane = 0; lane < Lanes; ++lane) at(sets, at.x + lane, at.y, 0) &= ~dropped[lane];
  }
};

template <class T>
struct Fill {
  MatrixView<T> matrix;
  T value;

  Extent extent() const { return {matrix.rows(), matrix.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const { at(matrix, at.x, at.y) = value; }
};

/// Finds each lane's value that has `ranks[lane]` smaller ones a bit at a time, with no branch and no
/// sorting.
template <class T, int Lanes>
RPCA_PORTABLE void order_statistics(const T (&values)[kMostAnchors][Lanes], int count,
                                    const T (&ranks)[Lanes], T (&found)[Lanes]) {
  for (T& value : found) value = 0;
  for (unsigned bit = 1U << (8 * sizeof(T) - 1); bit != 0; bit >>= 1) {
    T below[Lanes] = {};
    for (int k = 0; k < count; ++k) {
      for (int lane = 0; lane < Lanes; ++lane)
        below[lane] += values[k][lane] < static_cast<T>(found[lane] | bit) ? 1 : 0;
    }
    for (int lane = 0; lane < Lanes; ++lane) found[lane] |= below[lane] <= ranks[lane] ? bit : 0;
  }
}

/// The median of each pixel over its set of anchors, less `neutral`, and a first estimate of its variance.
template <class T>
struct MedianPlate {
  FramesView<const T> anchors;
  AnchorSets sets;
  /// The first mode and the offset of each anchor, which are undone.
  Span<const Lighting> lighting;
  bool is_luma;
  float neutral;
  FramesView<float> plate;
  /// May be empty.
  FramesView<float> variance;
  /// A smaller set gives way to all the anchors.
  int fewest = 1;

  Extent extent() const { return {plate.width(), plate.height(), 1, kMostAnchors}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    const int count = static_cast<int>(anchors.count());
    LaneSets<Lanes> set;
    const AnchorSet all = ~AnchorSet{0} >> (kMostAnchors - count);
    for (int lane = 0; lane < Lanes; ++lane) {
      AnchorSet beyond_fewest = sets(at, lane) & all;
      for (int k = 1; k < fewest; ++k) beyond_fewest &= beyond_fewest - 1;
      set.assign(lane, beyond_fewest != 0 ? sets(at, lane) : all);
    }
    // An anchor outside the set counts as the largest value: all of its bits are set.
    T values[kMostAnchors][Lanes];
    for (int k = 0; k < count; ++k) {
      prefetch_after(at(anchors, at.x, at.y, k));
      for (int lane = 0; lane < Lanes; ++lane) values[k][lane] = at(anchors, at.x + lane, at.y, k);
    }
    int members[Lanes] = {};
    for (int k = 0; k < count; ++k) {
      const Lighting light = at(lighting, k);
      const float offset = is_luma ? light.offset : neutral;
      const float scale = 1 / greater(light.of_mode[0], 0.1F);
      for (int lane = 0; lane < Lanes; ++lane) {
        const float level = neutral + (values[k][lane] - offset) * scale;
        values[k][lane] = static_cast<T>(to_sample<T>(level) | (set.has(lane, k) - 1));
        members[lane] += set.has(lane, k);
      }
    }
    T ranks[Lanes];
    T found[Lanes];
    for (int lane = 0; lane < Lanes; ++lane) ranks[lane] = static_cast<T>((members[lane] - 1) / 2);
    order_statistics(values, count, ranks, found);
    for (int lane = 0; lane < Lanes; ++lane) at(plate, at.x + lane, at.y, 0) = found[lane] - neutral;
    if (variance.count() == 0) return;

    for (int k = 0; k < count; ++k) {
      for (int lane = 0; lane < Lanes; ++lane) {
        const T distance = greater(values[k][lane], found[lane]) - lesser(values[k][lane], found[lane]);
        values[k][lane] = static_cast<T>(distance | (set.has(lane, k) - 1));
      }
    }
    // A low quantile, because objects may cover a pixel half of the time. For normal noise it is 0.385 sigma.
    for (int lane = 0; lane < Lanes; ++lane) ranks[lane] = static_cast<T>((members[lane] - 1) * 3 / 10);
    order_statistics(values, count, ranks, found);
    for (int lane = 0; lane < Lanes; ++lane) {
      const float deviation = found[lane] / 0.385F;
      at(variance, at.x + lane, at.y, 0) = deviation * deviation;
    }
  }
};

/// The normal equations of the modes of neighbouring pixels. Only the upper triangle is summed.
template <int Lanes>
struct ModeEquations {
  static constexpr int kModes = kBackgroundModes;
  float normal[kModes][kModes][Lanes] = {};
  /// The right-hand side, and then the solution.
  float sums[kModes][Lanes] = {};
  /// Of the data, and then of what the solution leaves.
  float squares[Lanes] = {};

  /// Those of all anchors are the identity, plus a ridge for the modes that few of them show.
  RPCA_PORTABLE ModeEquations() {
    for (int i = 0; i < kModes; ++i) {
      for (float& entry : normal[i][i]) entry = i == 0 ? 1.001F : 1.02F;
    }
  }

  RPCA_PORTABLE void leave_out(const LaneSets<Lanes>& set, int anchor, const Lighting& factor) {
    float is_out[Lanes];
    for (int lane = 0; lane < Lanes; ++lane) is_out[lane] = static_cast<float>(1 - set.has(lane, anchor));
    for (int i = 0; i < kModes; ++i) {
      for (int j = i; j < kModes; ++j) {
        const float product = factor.of_mode[i] * factor.of_mode[j];
        for (int lane = 0; lane < Lanes; ++lane) normal[i][j][lane] -= is_out[lane] * product;
      }
    }
  }

  RPCA_PORTABLE void solve() {
    const auto subtract = [](float(&from)[Lanes], const float(&a)[Lanes], const float(&b)[Lanes]) {
      for (int lane = 0; lane < Lanes; ++lane) from[lane] -= a[lane] * b[lane];
    };
    // L D Lᵀ, with L in the lower triangle.
    for (int i = 0; i < kModes; ++i) {
      float scaled[Lanes];
      for (int lane = 0; lane < Lanes; ++lane) scaled[lane] = sums[i][lane] / normal[i][i][lane];
      subtract(squares, scaled, sums[i]);
      for (int j = i + 1; j < kModes; ++j) {
        subtract(sums[j], scaled, normal[i][j]);
        for (int lane = 0; lane < Lanes; ++lane) normal[j][i][lane] = normal[i][j][lane] / normal[i][i][lane];
        for (int col = j; col < kModes; ++col) subtract(normal[j][col], normal[j][i], normal[i][col]);
      }
      for (int lane = 0; lane < Lanes; ++lane) sums[i][lane] = scaled[lane];
    }
    for (int i = kModes - 1; i >= 0; --i) {
      for (int j = i + 1; j < kModes; ++j) subtract(sums[i], normal[j][i], sums[j]);
    }
  }
};

/// Fits each pixel's modes, by least squares, to the anchors that show the background there. On entry the
/// first mode is the median plate, which a pixel with no such anchor keeps.
template <class T>
struct FitModes {
  FramesView<const T> anchors;
  AnchorSets trusted;
  /// The factors of each mode have unit norm, and are orthogonal to those of the others.
  Span<const Lighting> factors;
  /// What the first mode is per unit of the plate.
  float plate_scale;
  int rank;
  float neutral;
  FramesView<const float> plate;
  FramesView<float> modes;
  FramesView<float> variance;

  Extent extent() const { return {modes.width(), modes.height(), 1, kMostAnchors}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    LaneSets<Lanes> set;
    AnchorSet shared = ~AnchorSet{0};
    float start[Lanes];
    for (int lane = 0; lane < Lanes; ++lane) {
      set.assign(lane, trusted(at, lane));
      shared &= trusted(at, lane);
      start[lane] = at(plate, at.x + lane, at.y, 0) * plate_scale;
    }
    ModeEquations<Lanes> fit;
    int members[Lanes] = {};
    for (int k = 0; k < static_cast<int>(anchors.count()); ++k) {
      const Lighting factor = at(factors, k);
      prefetch_after(at(anchors, at.x, at.y, k));
      for (int lane = 0; lane < Lanes; ++lane) {
        const float rest = static_cast<float>(set.has(lane, k)) *
                           (at(anchors, at.x + lane, at.y, k) - neutral - start[lane] * factor.of_mode[0]);
        for (int i = 0; i < kBackgroundModes; ++i) fit.sums[i][lane] += rest * factor.of_mode[i];
        fit.squares[lane] += rest * rest;
        members[lane] += set.has(lane, k);
      }
      if ((shared >> k & 1) == 0) fit.leave_out(set, k, factor);
    }
    fit.solve();
    for (int i = 0; i < kBackgroundModes; ++i) {
      for (int lane = 0; lane < Lanes; ++lane) {
        at(modes, at.x + lane, at.y, i) = fit.sums[i][lane] + (i == 0 ? start[lane] : 0);
      }
    }
    for (int lane = 0; lane < Lanes; ++lane) {
      // The earlier estimate counts as two anchors.
      float& noise = at(variance, at.x + lane, at.y, 0);
      noise = (greater(fit.squares[lane], 0.0F) + 2 * noise) /
              static_cast<float>(2 + greater(members[lane] - rank, 0));
    }
  }
};

/// The reciprocal of the difference from the background that counts as foreground at each pixel.
struct NoiseToSensitivity {
  FramesView<const float> variance;
  FramesView<const float> plate;
  float least_variance;
  /// The allowance for compression and for slight changes of light: a constant, and a share of the brightness
  /// above black.
  float floor;
  float share;
  float black;
  float threshold;
  FramesView<float> sensitivity;

  Extent extent() const { return {plate.width(), plate.height()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    // Neighbours are pooled, because a few dozen anchors give a rough estimate.
    float pooled = 0;
    for (int k = 0; k < 9; ++k) {
      pooled += at(variance, clamped<Index>(at.x + k % 3 - 1, 0, plate.width() - 1),
                   clamped<Index>(at.y + k / 3 - 1, 0, plate.height() - 1), 0);
    }
    const float relative = share * (at(plate, at.x, at.y, 0) - black);
    at(sensitivity, at.x, at.y, 0) =
        1 / (threshold * sqrtf(greater(pooled / 9, least_variance) + floor * floor + relative * relative));
  }
};

/// Frames vary faster than rows, so that a CPU reads the modes once per batch.
template <class T>
struct RenderBackground {
  FramesView<const float> modes;
  Span<const Lighting> lighting;
  bool is_luma;
  float neutral;
  float largest;
  FramesView<T> background;

  Extent extent() const { return {background.width(), background.count(), background.height()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const Lighting& light = at(lighting, at.y);
    float value = neutral + light.offset * (is_luma ? 1.0F : 0.0F);
    for (int i = 0; i < kBackgroundModes; ++i) value += at(modes, at.x, at.z, i) * light.of_mode[i];
    at(background, at.x, at.z, at.y) = to_sample<T>(lesser(value, largest));
  }
};

template <class T>
struct RoundToSamples {
  MatrixView<const float> values;
  float largest;
  MatrixView<T> samples;

  Extent extent() const { return {samples.rows(), samples.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    at(samples, at.x, at.y) = to_sample<T>(lesser(at(values, at.x, at.y), largest));
  }
};

using BackgroundKernels = KernelList<ForEachDepth<RoundToSamples>, GatherRows<AnchorSet>, DropAnchors,
                                     Fill<AnchorSet>, ForEachDepth<MedianPlate>, ForEachDepth<FitModes>,
                                     NoiseToSensitivity, ForEachDepth<RenderBackground>>;

}  // namespace rpca

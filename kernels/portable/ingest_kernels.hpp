#pragma once

// The steps from a decoder's picture to a frame of the data matrix. An image is a matrix with one column per
// line, so it is indexed (x, y) and its stride is the pitch.

#include "kernels/portable/elementwise.hpp"

namespace rpca {

/// Moves samples to the full range of their depth.
struct Levels {
  /// Unused low bits, as in P010.
  int shift = 0;
  float gain = 1;
  float offset = 0;
  float largest = 255;

  template <class T>
  RPCA_PORTABLE T apply(float value) const {
    return static_cast<T>(static_cast<int>(clamped(value * gain + (offset + 0.5F), 0.0F, largest)));
  }
};

/// Takes every Step-th sample of each line: 1 for a plane, 2 for interleaved chroma.
template <class T, int Step>
struct ExpandLevels {
  MatrixView<const T> from;
  MatrixView<T> to;
  Levels levels;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    at(to, at.x, at.y) = levels.apply<T>(static_cast<float>(at(from, at.x * Step, at.y) >> levels.shift));
  }
};

/// A weighted sum of the first three samples of pixels that are Step samples long.
template <class T, int Step>
struct MixChannels {
  MatrixView<const T> from;
  MatrixView<T> to;
  float weights[3];
  Levels levels;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    float sum = 0;
    for (int channel = 0; channel < 3; ++channel) {
      sum += weights[channel] * static_cast<float>(at(from, at.x * Step + channel, at.y));
    }
    at(to, at.x, at.y) = levels.apply<T>(sum);
  }
};

/// Output i of an area average is the sum over k of weights(i, k) * input(first(i) + k). Taps beyond the
/// input have no weight.
struct AreaTaps {
  Span<const int> first;
  MatrixView<const float> weights;
};

/// Adds kTaps taps of a vertical average, or starts the sum. The fixed number lets x vectorise.
template <class T, bool IsFirstPass>
struct AverageLines {
  static constexpr int kTaps = 4;
  MatrixView<const T> from;
  MatrixView<float> to;
  AreaTaps taps;
  Index first_tap;

  Extent extent() const { return {to.rows(), to.cols(), 1, kTaps}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    float sum = IsFirstPass ? 0.0F : at(to, at.x, at.y);
    for (int tap = 0; tap < kTaps; ++tap) {
      const Index line = lesser(at(taps.first, at.y) + first_tap + tap, from.cols() - 1);
      sum += at(taps.weights, at.y, first_tap + tap) * static_cast<float>(at(from, at.x, line));
    }
    at(to, at.x, at.y) = sum;
  }
};

template <class T>
struct AverageAlongLines {
  MatrixView<const float> from;
  MatrixView<T> to;
  AreaTaps taps;

  Extent extent() const { return {to.rows(), to.cols(), 1, taps.weights.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    const float* line = &at(from, 0, at.y);
    const int last = static_cast<int>(from.rows()) - 1;
    float sums[Lanes] = {};
    for (int tap = 0; tap < taps.weights.cols(); ++tap) {
      RPCA_LANE_LOOP
      for (Index lane = 0; lane < Lanes; ++lane)
        sums[lane] +=
            at(taps.weights, at.x + lane, tap) * line[lesser(at(taps.first, at.x + lane) + tap, last)];
    }
    for (int lane = 0; lane < Lanes; ++lane) at(to, at.x + lane, at.y) = to_sample<T>(sums[lane]);
  }
};

/// Any of the eight turns and mirrorings: the stored picture is transposed first, then flipped.
struct Orientation {
  bool transposes = false;
  bool flips_x = false;
  bool flips_y = false;

  bool is_upright() const { return !transposes && !flips_x && !flips_y; }
};

template <class T>
struct Orient {
  MatrixView<const T> from;
  MatrixView<T> to;
  Orientation orientation;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const Index x = orientation.flips_x ? to.rows() - 1 - at.x : at.x;
    const Index y = orientation.flips_y ? to.cols() - 1 - at.y : at.y;
    at(to, at.x, at.y) = orientation.transposes ? at(from, y, x) : at(from, x, y);
  }
};

template <class T>
using IngestKernelsOf =
    KernelList<ExpandLevels<T, 1>, ExpandLevels<T, 2>, MixChannels<T, 3>, MixChannels<T, 4>,
               AverageLines<T, true>, AverageLines<T, false>, AverageAlongLines<T>, Orient<T>>;

using IngestKernels = KernelList<IngestKernelsOf<std::uint8_t>, IngestKernelsOf<std::uint16_t>>;

}  // namespace rpca

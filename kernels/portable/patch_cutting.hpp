#pragma once

#include <cmath>

#include "kernels/core/device.hpp"

namespace rpca {

/// A frame's gray level is `gain` times that of the reference, plus `offset`.
struct Exposure {
  float gain = 1;
  float offset = 0;
};

}  // namespace rpca

namespace rpca::appearance {

/// The level of a cell outside its frame. It is far from every real one.
inline constexpr float kUnseen = -1e9F;

/// Where a patch lies in a frame: the pixel of cell (0, 0), and the steps to the next cell and row.
struct PatchPlace {
  int frame;
  float x, y;
  float across_x, across_y;
  float down_x, down_y;
  Exposure exposure;

  RPCA_PORTABLE float x_of(float column, float row) const { return x + column * across_x + row * down_x; }
  RPCA_PORTABLE float y_of(float column, float row) const { return y + column * across_y + row * down_y; }
};

/// A cell is the mean of `taps` x `taps` bilinear samples.
template <class T>
struct SampleCells {
  FramesView<const T> frames;
  Span<const PatchPlace> places;
  int taps;
  /// Whether cells outside the frame are kUnseen. Otherwise the edge pixels repeat.
  bool marks_outside;
  FramesView<float> patches;

  Extent extent() const {
    return {patches.width(), patches.height(), patches.count(), Index{16} * taps * taps};
  }

  /// From the middle of a cell, in cells.
  RPCA_PORTABLE float tap_offset(int tap) const {
    return (static_cast<float>(tap) + 0.5F) / static_cast<float>(taps) - 0.5F;
  }

  RPCA_PORTABLE void operator()(Thread at) const {
    const PatchPlace place = at(places, at.z);
    const auto column = static_cast<float>(at.x);
    const auto row = static_cast<float>(at.y);
    float sum = 0;
    for (int tap = 0; tap < taps * taps; ++tap) {
      const float across = column + tap_offset(tap % taps);
      const float down = row + tap_offset(tap / taps);
      sum += sample(at, place.x_of(across, down), place.y_of(across, down), place.frame);
    }
    const bool is_outside =
        fabsf(2 * place.x_of(column, row) - last(frames.width())) > last(frames.width()) + 1 ||
        fabsf(2 * place.y_of(column, row) - last(frames.height())) > last(frames.height()) + 1;
    at(patches, at.x, at.y, at.z) =
        marks_outside && is_outside
            ? kUnseen
            : (sum / static_cast<float>(taps * taps) - place.exposure.offset) / place.exposure.gain;
  }

 private:
  RPCA_PORTABLE static float last(Index pixels) { return static_cast<float>(pixels - 1); }

  RPCA_PORTABLE float sample(const Thread& at, float x, float y, int frame) const {
    x = clamped(x, 0.0F, last(frames.width()));
    y = clamped(y, 0.0F, last(frames.height()));
    const auto left = static_cast<Index>(x);
    const auto top = static_cast<Index>(y);
    float lines[2];
    for (int line = 0; line < 2; ++line) {
      const Index down = lesser(top + line, frames.height() - 1);
      const float first = at(frames, left, down, frame);
      const float second = at(frames, lesser(left + 1, frames.width() - 1), down, frame);
      lines[line] = first + (x - static_cast<float>(left)) * (second - first);
    }
    return lines[0] + (y - static_cast<float>(top)) * (lines[1] - lines[0]);
  }
};

template <class T>
struct CutPatches {
  SampleCells<T> cells;

  void run_portable(Device& device) const { device.launch(cells); }
};

}  // namespace rpca::appearance

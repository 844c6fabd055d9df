#pragma once

// Follows small patches of a reference frame into other frames, to a fraction of a pixel. The work is bounded
// by the number of patches, whatever the size of the frames.

#include <cmath>

#include "kernels/core/kernel.hpp"

namespace rpca {

inline constexpr int kPatchSide = 8;
inline constexpr int kPatchCells = kPatchSide * kPatchSide;
/// A patch lies in a window, in which it has room to move.
inline constexpr int kWindowSide = 16;
inline constexpr int kWindowCells = kWindowSide * kWindowSide;
inline constexpr int kPatchMargin = (kWindowSide - kPatchSide) / 2;

/// A smoothed and shrunken view of a frame. Its cells lie `step` pixels apart, and each sums a few pixels.
struct CellGrid {
  int step = 1;

  RPCA_PORTABLE int taps() const { return step == 1 ? 2 : 4; }
  RPCA_PORTABLE int tap_spacing() const { return (step + 3) / 4; }
  /// The pixels from the first to the last that a row of cells reads.
  RPCA_PORTABLE int span(int cells) const { return (cells - 1) * step + (taps() - 1) * tap_spacing() + 1; }

  template <int Taps, class T>
  RPCA_PORTABLE static float sum(const T* first, Index width, Index spacing) {
    int total = 0;
    for (int down = 0; down < Taps; ++down) {
      // Of four taps each way, a checkerboard smooths nearly as well as all.
      constexpr int kStride = Taps / 2;
      for (int across = down % kStride; across < Taps; across += kStride) {
        total += first[(down * width + across) * spacing];
      }
    }
    return static_cast<float>(total);
  }

  /// Fills consecutive cells, from the first pixel of the first one in an image of the given width.
  template <class T>
  RPCA_PORTABLE void sample_row(const T* first, Index width, Index count, float* __restrict__ cells) const {
    if (step == 1) {
      RPCA_LANE_LOOP
      for (Index cell = 0; cell < count; ++cell) cells[cell] = sum<2>(first + cell, width, 1);
    } else {
      for (Index cell = 0; cell < count; ++cell)
        cells[cell] = sum<4>(first + cell * step, width, tap_spacing());
    }
  }
};

/// Where a patch lies in the reference, or where to look for it in a frame.
struct PatchStart {
  /// The first pixel of the window, which lies inside the frame.
  int left = 0;
  int top = 0;
  /// The place of the patch's first cell in the window.
  float x = kPatchMargin;
  float y = kPatchMargin;

  /// In the reference, a patch lies on whole cells and has a cell to spare on every side.
  RPCA_PORTABLE Index first_cell() const {
    return static_cast<Index>(y) * kWindowSide + static_cast<Index>(x);
  }
};

template <class T>
struct SampleWindows {
  FramesView<const T> frames;
  CellGrid grid;
  /// A row per patch and a column per frame.
  MatrixView<const PatchStart> starts;
  /// A column per frame, with one window after another.
  MatrixView<float> windows;

  Extent extent() const { return {kWindowSide, starts.rows(), starts.cols(), Index{8} * kWindowSide}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const PatchStart start = at(starts, at.y, at.z);
    grid.sample_row(&at(frames, start.left, start.top + at.x * grid.step, at.z), frames.width(), kWindowSide,
                    &at(windows, at.y * kWindowCells + at.x * kWindowSide, at.z));
  }
};

/// A patch's cells, row by row.
struct Patch {
  float cells[kPatchCells];

  /// Sums by columns, which vectorises without changing the order of additions.
  template <class Term>
  RPCA_PORTABLE static float total(const Term& term) {
    float columns[kPatchSide];
    RPCA_LANE_LOOP
    for (int x = 0; x < kPatchSide; ++x) {
      float even = term(x);
      float odd = term(kPatchSide + x);
      for (int y = 2; y < kPatchSide; y += 2) {
        even += term(y * kPatchSide + x);
        odd += term((y + 1) * kPatchSide + x);
      }
      columns[x] = even + odd;
    }
    return ((columns[0] + columns[4]) + (columns[2] + columns[6])) +
           ((columns[1] + columns[5]) + (columns[3] + columns[7]));
  }
  RPCA_PORTABLE float dot(const Patch& other) const {
    return total([&](int cell) { return cells[cell] * other.cells[cell]; });
  }
  RPCA_PORTABLE void centre() {
    const float mean = total([&](int cell) { return cells[cell]; }) / kPatchCells;
    for (float& cell : cells) cell -= mean;
  }
  /// Gives it zero mean and unit length, unless it is flat. Returns the length that it had.
  RPCA_PORTABLE float normalise() {
    centre();
    const float length = sqrtf(dot(*this));
    scale(1 / greater(length, 1.0F));
    return length;
  }
  RPCA_PORTABLE void scale(float factor) {
    for (float& cell : cells) cell *= factor;
  }
  RPCA_PORTABLE void remove_part_along(const Patch& unit) {
    const float part = dot(unit);
    for (int cell = 0; cell < kPatchCells; ++cell) cells[cell] -= part * unit.cells[cell];
  }

  /// Bilinear, from a place that keeps the patch and one more cell inside the window.
  RPCA_PORTABLE void sample(const float* window, float at_x, float at_y) {
    const int left = static_cast<int>(at_x);
    const int top = static_cast<int>(at_y);
    const float right = at_x - static_cast<float>(left);
    const float down = at_y - static_cast<float>(top);
    for (Index y = 0; y < kPatchSide; ++y) {
      const float* above = window + (top + y) * kWindowSide + left;
      const float* below = above + kWindowSide;
      RPCA_LANE_LOOP
      for (Index x = 0; x < kPatchSide; ++x) {
        const float upper = above[x] + right * (above[x + 1] - above[x]);
        const float lower = below[x] + right * (below[x + 1] - below[x]);
        cells[y * kPatchSide + x] = upper + down * (lower - upper);
      }
    }
  }
};

/// How far a frame's patches are turned and stretched: the inverse of the motion's linear part, less the
/// identity.
struct Deformation {
  float xx = 0;
  float xy = 0;
  float yx = 0;
  float yy = 0;
};

struct PatchMatch {
  /// The place of the patch's first cell in the window.
  float x;
  float y;
  /// Normalised, and 0 if the patch left its window.
  float correlation;
  /// The length of the frame's patch about its mean.
  float contrast;
  /// The structure tensor of the reference's patch, at unit length.
  float xx;
  float xy;
  float yy;
};

/// Inverse-compositional Lucas-Kanade for a shift, blind to each patch's brightness and contrast.
struct TrackPatches {
  static constexpr int kMostSteps = 6;

  Span<const float> reference_windows;
  Span<const PatchStart> reference_places;
  MatrixView<const float> windows;
  MatrixView<const PatchStart> starts;
  Span<const Deformation> deformations;
  MatrixView<PatchMatch> matches;

  struct Template {
    Patch values;
    Patch slope_x;
    Patch slope_y;
  };

  Extent extent() const { return {matches.rows(), matches.cols(), 1, Index{32} * kPatchCells}; }

  RPCA_PORTABLE static void prepare(const float* first_cell, Deformation deformation, Template& wanted) {
    constexpr float kMiddle = (kPatchSide - 1) / 2.0F;
    for (int y = 0; y < kPatchSide; ++y) {
      const float* row = first_cell + Index{y} * kWindowSide;
      const float v = static_cast<float>(y) - kMiddle;
      RPCA_LANE_LOOP
      for (int x = 0; x < kPatchSide; ++x) {
        const float u = static_cast<float>(x) - kMiddle;
        const float slope_x = (row[x + 1] - row[x - 1]) / 2;
        const float slope_y = (row[x + kWindowSide] - row[x - kWindowSide]) / 2;
        const int cell = y * kPatchSide + x;
        wanted.slope_x.cells[cell] = slope_x;
        wanted.slope_y.cells[cell] = slope_y;
        wanted.values.cells[cell] = row[x] + slope_x * (deformation.xx * u + deformation.xy * v) +
                                    slope_y * (deformation.yx * u + deformation.yy * v);
      }
    }
    const float scale = 1 / greater(wanted.values.normalise(), 1.0F);
    // What a change of brightness or contrast could also explain says nothing about a shift.
    wanted.slope_x.centre();
    wanted.slope_y.centre();
    wanted.slope_x.remove_part_along(wanted.values);
    wanted.slope_y.remove_part_along(wanted.values);
    wanted.slope_x.scale(scale);
    wanted.slope_y.scale(scale);
  }

  RPCA_PORTABLE static bool fits_window(float place) { return place >= 0 && place < 2 * kPatchMargin; }

  RPCA_PORTABLE void operator()(Thread at) const {
    Template wanted;
    prepare(&at(reference_windows, at.x * kWindowCells + at(reference_places, at.x).first_cell()),
            at(deformations, at.y), wanted);
    const PatchStart start = at(starts, at.x, at.y);
    PatchMatch match{start.x,
                     start.y,
                     0,
                     0,
                     wanted.slope_x.dot(wanted.slope_x),
                     wanted.slope_x.dot(wanted.slope_y),
                     wanted.slope_y.dot(wanted.slope_y)};
    // Damping keeps a patch from sliding along an edge.
    const float damping = 0.01F * (match.xx + match.yy) + 1e-4F;
    const float xx = match.xx + damping;
    const float yy = match.yy + damping;
    const float inverse = 1 / (xx * yy - match.xy * match.xy);

    for (int step = 0; step < kMostSteps; ++step) {
      if (!fits_window(match.x) || !fits_window(match.y)) {
        match.correlation = 0;
        break;
      }
      Patch seen;
      seen.sample(&at(windows, at.x * kWindowCells, at.y), match.x, match.y);
      match.contrast = seen.normalise();
      match.correlation = seen.dot(wanted.values);
      const float error_x = seen.dot(wanted.slope_x);
      const float error_y = seen.dot(wanted.slope_y);
      const float move_x = (match.xy * error_y - yy * error_x) * inverse;
      const float move_y = (match.xy * error_x - xx * error_y) * inverse;
      match.x += clamped(move_x, -1.0F, 1.0F);
      match.y += clamped(move_y, -1.0F, 1.0F);
      if (move_x * move_x + move_y * move_y < 0.03F * 0.03F) break;
    }
    at(matches, at.x, at.y) = match;
  }
};

using PatchTrackingKernels =
    KernelList<SampleWindows<std::uint8_t>, SampleWindows<std::uint16_t>, TrackPatches>;

}  // namespace rpca

#pragma once

// The coarse search for camera motion. Each patch of the reference is correlated with a thumbnail of the
// frame at every shift, and then votes for the shifts, turns and zooms that would put it where it matches.

#include "kernels/portable/patch_tracking.hpp"

namespace rpca {

/// Shifts run from -kSearchReach to kSearchReach - 1 cells. Thumbnails have a blank border this wide.
inline constexpr int kSearchReach = 12;
inline constexpr int kSearchSide = 2 * kSearchReach;
/// The furthest that a turn and a zoom may move a patch. Rows of scores are padded by this many zeros.
inline constexpr int kPoseReach = 8;
inline constexpr int kScoreRowLength = kSearchSide + 2 * kPoseReach;

struct SearchPatch {
  /// Of unit length and zero mean.
  Patch values;
  /// Its first cell, in a thumbnail without the border.
  int left;
  int top;
  float weight;
};

/// How far a pose, which is a turn and a zoom, moves a patch: at most kPoseReach cells each way.
struct PoseMove {
  int x;
  int y;
};

struct Vote {
  float total;
  int shift_x;
};

/// Fills the inside of thumbnails.
template <class T>
struct SampleThumbnails {
  FramesView<const T> frames;
  CellGrid grid;
  FramesView<float> thumbnails;

  Extent extent() const {
    return {thumbnails.height() - kSearchSide, frames.count(), 1, 8 * thumbnails.width()};
  }
  RPCA_PORTABLE void operator()(Thread at) const {
    grid.sample_row(&at(frames, 0, at.x * grid.step, at.y), frames.width(), thumbnails.width() - kSearchSide,
                    &at(thumbnails, kSearchReach, kSearchReach + at.x, at.y));
  }
};

struct PrepareSearchPatches {
  Span<const float> reference_windows;
  Span<const PatchStart> places;
  Span<const float> weights;
  CellGrid grid;
  Span<SearchPatch> patches;

  Extent extent() const { return {patches.size()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const PatchStart place = at(places, at.x);
    SearchPatch& patch = at(patches, at.x);
    patch.values.sample(&at(reference_windows, at.x * kWindowCells), place.x, place.y);
    patch.values.normalise();
    patch.left = place.left / grid.step + static_cast<int>(place.x);
    patch.top = place.top / grid.step + static_cast<int>(place.y);
    patch.weight = at(weights, at.x);
  }
};

/// One over the squared length, about its mean, of the patch that starts at each cell inside the thumbnails.
struct InvertEnergies {
  FramesView<const float> thumbnails;
  FramesView<float> inverses;

  Extent extent() const {
    constexpr Index kLost = kSearchSide + kPatchSide - 1;
    return {thumbnails.width() - kLost, thumbnails.height() - kLost, thumbnails.count(), kPatchCells};
  }
  RPCA_PORTABLE void operator()(Thread at) const {
    const float* first = &at(thumbnails, kSearchReach + at.x, kSearchReach + at.y, at.z);
    float sum = 0;
    float squares = 0;
    RPCA_UNROLLED
    for (Index y = 0; y < kPatchSide; ++y) {
      float row_sum = 0;
      float row_squares = 0;
      for (Index x = 0; x < kPatchSide; ++x) {
        // Taking off a nearby level keeps faint detail on a bright ground within the precision of a float.
        const float value = first[y * thumbnails.width() + x] - first[0];
        row_sum += value;
        row_squares += value * value;
      }
      sum += row_sum;
      squares += row_squares;
    }
    const float energy = squares - sum * sum / kPatchCells;
    at(inverses, kSearchReach + at.x, kSearchReach + at.y, at.z) = energy > 1 ? 1 / energy : 0;
  }
};

/// A thread scores a short column of shifts of one patch, which share most of their cells, by the fourth
/// power of their correlations.
struct CorrelateShifts {
  FramesView<const float> thumbnails;
  /// 0 where a patch would leave the picture.
  FramesView<const float> inverse_energies;
  Span<const SearchPatch> patches;
  /// A column per frame, with kSearchSide padded rows per patch.
  MatrixView<float> scores;

  static constexpr Index kRows = 6;
  static constexpr Index kBands = kSearchSide / kRows;

  Extent extent() const {
    return {kSearchSide, kBands * patches.size(), scores.cols(), kRows * kPatchCells / 4};
  }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    const SearchPatch& patch = at(patches, at.y / kBands);
    const Index left = patch.left + at.x;
    const Index top = patch.top + at.y % kBands * kRows;
    const Index width = thumbnails.width();
    float products[kRows][Lanes] = {};
    RPCA_LANE_LOOP
    for (Index x = 0; x < kPatchSide; ++x) {
      const float* seen = &at(thumbnails, left + x, top, at.z);
      RPCA_LANE_LOOP
      for (Index lane = 0; lane < Lanes; ++lane) {
        RPCA_UNROLLED
        for (Index y = 0; y < kPatchSide; ++y) {
          RPCA_UNROLLED
          for (Index row = 0; row < kRows; ++row)
            products[row][lane] += patch.values.cells[y * kPatchSide + x] * seen[(y + row) * width + lane];
        }
      }
    }
    const float weight = patch.weight;
    for (Index row = 0; row < kRows; ++row) {
      float* __restrict__ line = &at(scores, (at.y * kRows + row) * kScoreRowLength + at.x, at.z);
      const float* inverses = &at(inverse_energies, left, top + row, at.z);
      RPCA_LANE_LOOP
      for (Index lane = 0; lane < Lanes; ++lane) {
        const float product = greater(products[row][lane], 0.0F);
        const float explained = lesser(product * product * inverses[lane], 1.0F);
        line[kPoseReach + lane] = weight * explained * explained;
      }
      if (at.x > 0) continue;
      for (Index x = 0; x < kPoseReach; ++x) line[x] = line[kPoseReach + kSearchSide + x] = 0;
    }
  }
};

/// A thread finds the best shift in one row of shifts, for one pose.
struct CountVotes {
  MatrixView<const float> scores;
  /// A row per patch and a column per pose.
  MatrixView<const PoseMove> moves;
  /// A column per frame, with kSearchSide votes per pose.
  MatrixView<Vote> votes;

  Extent extent() const { return {kSearchSide, moves.cols(), votes.cols(), kSearchSide * moves.rows()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    float totals[kSearchSide] = {};
    for (Index patch = 0; patch < moves.rows(); ++patch) {
      const PoseMove move = at(moves, patch, at.y);
      const Index y = at.x + move.y;
      if (y < 0 || y >= kSearchSide) continue;
      const float* row = &at(scores, (patch * kSearchSide + y) * kScoreRowLength + kPoseReach + move.x, at.z);
      for (int shift = 0; shift < kSearchSide; ++shift) totals[shift] += row[shift];
    }
    Vote best{0, 0};
    const int shift_y = static_cast<int>(at.x) - kSearchReach;
    for (int shift_x = -kSearchReach; shift_x < kSearchReach; ++shift_x) {
      // Along stripes or a repeating pattern, the smallest shift wins.
      const float preference = 1 - 0.01F * sqrtf(static_cast<float>(shift_x * shift_x + shift_y * shift_y));
      const float total = totals[shift_x + kSearchReach] * preference;
      if (total > best.total) best = {total, shift_x};
    }
    at(votes, at.y * kSearchSide + at.x, at.z) = best;
  }
};

using PoseSearchKernels = KernelList<SampleThumbnails<std::uint8_t>, SampleThumbnails<std::uint16_t>,
                                     PrepareSearchPatches, InvertEnergies, CorrelateShifts, CountVotes>;

}  // namespace rpca

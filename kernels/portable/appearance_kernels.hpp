#pragma once

// Learns what an object looks like, and finds it again. Everything works on small patches of cells, cut in
// pairs from a frame and from the backdrop: the scene without its movers.

#include <cmath>

#include "kernels/portable/patch_cutting.hpp"

namespace rpca::appearance {

/// 1 for no difference, 1/2 at the tolerance, and towards 0 beyond.
RPCA_PORTABLE float likeness(float difference, float inverse_tolerance) {
  const float ratio = difference * inverse_tolerance;
  return 1 / (1 + ratio * ratio);
}

/// One cell of an object's model. Blending with the backdrop keeps the outline true whatever lies behind it.
struct Cell {
  float level;
  /// The share of the backdrop that shows: 0 inside the object and 1 beside it.
  float see_through;
  /// Of real levels about the expected one. It is large on a label that turns.
  float variance;
  /// How surely the cell belongs to the object, from 0 to 1.
  float cover;
  /// The mean distance of its levels from the backdrop's.
  float contrast;

  RPCA_PORTABLE float expected(float behind) const { return level + see_through * behind; }
};

inline constexpr Index kCellFields = sizeof(Cell) / sizeof(float);

/// An object's cells, with a picture for each of their fields.
struct Cells {
  FramesView<const float> fields;

  RPCA_PORTABLE Index width() const { return fields.width(); }
  RPCA_PORTABLE Index height() const { return fields.height(); }
  RPCA_PORTABLE Index size() const { return fields.matrix().rows(); }
  RPCA_PORTABLE Cell operator()(const Thread& at, Index x, Index y) const {
    return {at(fields, x, y, 0), at(fields, x, y, 1), at(fields, x, y, 2), at(fields, x, y, 3),
            at(fields, x, y, 4)};
  }
};

/// The same places in frames and in the backdrop.
struct PatchPairs {
  FramesView<const float> seen;
  FramesView<const float> behind;
};

/// Fits each cell to patches centred on the object, by a regression that discounts outliers.
struct LearnCells {
  /// A column per patch.
  MatrixView<const float> seen;
  MatrixView<const float> behind;
  /// The difference from the backdrop at which a cell starts to count as covered.
  float tolerance;
  /// A column per field of Cell.
  MatrixView<float> cells;

  Extent extent() const { return {cells.rows(), 1, 1, 8 * seen.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    constexpr int kRefits = 4;
    Fit<Lanes> fit;
    first_guess(at, fit);
    for (int round = 0; round < kRefits; ++round) refit(at, fit);
    for (int lane = 0; lane < Lanes; ++lane) {
      const float fields[] = {fit.level[lane], fit.see_through[lane], fit.variance[lane], fit.cover[lane],
                              fit.contrast[lane]};
      for (Index field = 0; field < kCellFields; ++field) at(cells, at.x + lane, field) = fields[field];
    }
  }

 private:
  /// The fields of neighbouring cells.
  template <int Lanes>
  struct Fit {
    float level[Lanes] = {};
    float see_through[Lanes] = {};
    float variance[Lanes] = {};
    float cover[Lanes] = {};
    float contrast[Lanes] = {};
  };

  template <int Lanes>
  RPCA_PORTABLE void first_guess(Thread at, Fit<Lanes>& fit) const {
    float counts[Lanes] = {};
    float novelty[Lanes] = {};
    for (Index patch = 0; patch < seen.cols(); ++patch) {
      RPCA_LANE_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const float is_seen = at(seen, at.x + lane, patch) == kUnseen ? 0 : 1;
        const float difference = is_seen * (at(seen, at.x + lane, patch) - at(behind, at.x + lane, patch));
        counts[lane] += is_seen;
        novelty[lane] += 1 - likeness(difference, 1 / tolerance);
        fit.contrast[lane] += fabsf(difference);
      }
    }
    // Passers-by cover a cell beside the object now and then, and the object matches the backdrop at times.
    constexpr float kSeldom = 0.35F;
    constexpr float kMostly = 0.75F;
    constexpr float kAnything = 1e12F;
    for (int lane = 0; lane < Lanes; ++lane) {
      const float count = greater(counts[lane], 1.0F);
      fit.cover[lane] = clamped((novelty[lane] / count - kSeldom) / (kMostly - kSeldom), 0.0F, 1.0F);
      fit.see_through[lane] = 1 - fit.cover[lane];
      fit.variance[lane] = kAnything;
      fit.contrast[lane] /= count;
    }
  }

  template <int Lanes>
  RPCA_PORTABLE void refit(Thread at, Fit<Lanes>& fit) const {
    const float least_variance = tolerance * tolerance / 4;
    float inverse_tolerance[Lanes];
    for (int lane = 0; lane < Lanes; ++lane)
      inverse_tolerance[lane] = 1 / sqrtf(2 * fit.variance[lane] + least_variance);
    // Sums are about the first backdrop level, so that squares of 16-bit levels do not swamp a float.
    float total[Lanes] = {}, x[Lanes] = {}, y[Lanes] = {}, xx[Lanes] = {}, xy[Lanes] = {}, yy[Lanes] = {};
    for (Index patch = 0; patch < seen.cols(); ++patch) {
      RPCA_LANE_LOOP
      for (int lane = 0; lane < Lanes; ++lane) {
        const float level = at(seen, at.x + lane, patch);
        const float backdrop = at(behind, at.x + lane, patch);
        const float origin = at(behind, at.x + lane, 0);
        const float fitness =
            likeness(level - (fit.level[lane] + fit.see_through[lane] * backdrop), inverse_tolerance[lane]);
        const float weight = level == kUnseen ? 0 : fitness;
        total[lane] += weight;
        x[lane] += weight * (backdrop - origin);
        y[lane] += weight * (level - origin);
        xx[lane] += weight * (backdrop - origin) * (backdrop - origin);
        xy[lane] += weight * (backdrop - origin) * (level - origin);
        yy[lane] += weight * (level - origin) * (level - origin);
      }
    }
    for (int lane = 0; lane < Lanes; ++lane) {
      if (total[lane] == 0) continue;
      const float share = 1 / total[lane];
      const float mean_x = x[lane] * share;
      const float mean_y = y[lane] * share;
      const float spread_x = xx[lane] * share - mean_x * mean_x;
      const float common = xy[lane] * share - mean_x * mean_y;
      const float spread_y = yy[lane] * share - mean_y * mean_y;
      // Where the backdrop hardly varied, the cover decides.
      const float prior = least_variance + 8 * lesser(fit.variance[lane], greater(spread_y, 0.0F)) * share;
      const float slope = clamped((common + prior * (1 - fit.cover[lane])) / (spread_x + prior), 0.0F, 1.0F);
      const float origin = at(behind, at.x + lane, 0);
      constexpr float kLostToWeights = 1.5F;
      fit.see_through[lane] = slope;
      fit.level[lane] = mean_y + origin - slope * (mean_x + origin);
      fit.variance[lane] =
          kLostToWeights * greater(spread_y - 2 * slope * common + slope * slope * spread_x, 0.0F);
    }
  }
};

/// How unlike the backdrop each cell is, from 0 to 1. An unseen one gets 0.
struct RateNovelty {
  PatchPairs patches;
  float tolerance;
  MatrixView<float> novelty;

  Extent extent() const { return {novelty.rows(), novelty.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const float seen = at(patches.seen.matrix(), at.x, at.y);
    const float rating = 1 - likeness(seen - at(patches.behind.matrix(), at.x, at.y), 1 / tolerance);
    at(novelty, at.x, at.y) = seen == kUnseen ? 0 : rating;
  }
};

/// A window has room for this many shifts of the model along each axis.
inline constexpr int kShifts = 16;

/// A cell of the object itself, as the search weighs it.
struct CoveredCell {
  /// From the first cell of a shift, in a window.
  int offset;
  float level;
  float see_through;
  /// One over the square of the difference from the model at which a match is worth half.
  float strictness;
  /// These add up to 1.
  float weight;
};

/// Scores each shift, up to 1: the object's cells should look like it and unlike the backdrop, and those
/// around it should not stand out.
struct ScoreShifts {
  /// A thread takes a column of so many shifts, which share most of what they read.
  static constexpr Index kRows = 4;

  Span<const CoveredCell> covered;
  /// The weight of each cell as a part of the surroundings. These add up to 1, and have kRows - 1 rows of
  /// zeros above and below.
  FramesView<const float> surround;
  PatchPairs windows;
  FramesView<const float> novelty;
  float backdrop_variance;
  FramesView<float> scores;

  Extent extent() const {
    return {kShifts, kShifts / kRows, scores.count(), kRows * surround.matrix().rows()};
  }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    constexpr float kCrowding = 0.25F;
    float matches[kRows][Lanes] = {};
    float crowding[kRows][Lanes] = {};
    add_matches(at, matches);
    add_crowding(at, crowding);
    for (Index row = 0; row < kRows; ++row) {
      for (Index lane = 0; lane < Lanes; ++lane)
        at(scores, at.x + lane, at.y * kRows + row, at.z) =
            matches[row][lane] - kCrowding * crowding[row][lane];
    }
  }

 private:
  RPCA_PORTABLE float match(const CoveredCell& cell, float seen, float behind, float novel) const {
    constexpr float kLooksAlone = 0.25F;
    constexpr float kWhenUnseen = 0.15F;
    const float error = seen - cell.level - cell.see_through * behind;
    const float off_model = error * error;
    const float off_backdrop = (seen - behind) * (seen - behind);
    // advantage / whole is near 1 where the model explains the level far better than the backdrop, however
    // faint the object.
    const float whole = off_backdrop + backdrop_variance + off_model;
    const float advantage = greater(off_backdrop, novel * whole);
    const float score =
        (kLooksAlone * whole + (1 - kLooksAlone) * advantage) / (whole * (1 + off_model * cell.strictness));
    return seen == kUnseen ? kWhenUnseen : score;
  }

  template <int Lanes>
  RPCA_PORTABLE void add_matches(Thread at, float (&sums)[kRows][Lanes]) const {
    const float* novel = &at(novelty, at.x, at.y * kRows, at.z);
    const float* seen = &at(windows.seen, at.x, at.y * kRows, at.z);
    const float* behind = &at(windows.behind, at.x, at.y * kRows, at.z);
    for (Index k = 0; k < covered.size(); ++k) {
      const CoveredCell cell = at(covered, k);
      RPCA_LANE_LOOP
      for (Index lane = 0; lane < Lanes; ++lane) {
        RPCA_UNROLLED
        for (Index row = 0; row < kRows; ++row) {
          const Index place = cell.offset + row * novelty.width() + lane;
          sums[row][lane] += cell.weight * match(cell, seen[place], behind[place], novel[place]);
        }
      }
    }
  }

  template <int Lanes>
  RPCA_PORTABLE void add_crowding(Thread at, float (&sums)[kRows][Lanes]) const {
    for (Index y = 0; y + kRows <= surround.height(); ++y) {
      for (Index x = 0; x < surround.width(); ++x) {
        RPCA_LANE_LOOP
        for (Index lane = 0; lane < Lanes; ++lane) {
          const float novel = at(novelty, at.x + x + lane, at.y * kRows + y, at.z);
          RPCA_UNROLLED
          for (Index row = 0; row < kRows; ++row)
            sums[row][lane] += at(surround, x, y + kRows - 1 - row, 0) * novel;
        }
      }
    }
  }
};

/// The normal equations of a shift (x, y), in cells.
struct ShiftEquations {
  float xx, xy, yy;
  float x, y;
};

/// One Gauss-Newton step towards the model, summed down each column of each patch.
struct SumShiftEquations {
  Cells cells;
  PatchPairs patches;
  float added_variance;
  /// How many cells the patches may still be off. Edges tolerate that much.
  float slack;
  /// A row for each column of cells but the first and last, and a column per patch.
  MatrixView<ShiftEquations> sums;

  Extent extent() const { return {sums.rows(), sums.cols(), 1, 4 * cells.height()}; }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    float xx[Lanes] = {}, xy[Lanes] = {}, yy[Lanes] = {}, pull_x[Lanes] = {}, pull_y[Lanes] = {};
    for (Index y = 1; y + 1 < cells.height(); ++y) {
      RPCA_LANE_LOOP
      for (Index lane = 0; lane < Lanes; ++lane) {
        const Index x = at.x + lane + 1;
        const float seen = at(patches.seen, x, y, at.y);
        const float behind = at(patches.behind, x, y, at.y);
        const Cell cell = cells(at, x, y);
        const float slope_x =
            (cells(at, x + 1, y).expected(behind) - cells(at, x - 1, y).expected(behind)) / 2;
        const float slope_y =
            (cells(at, x, y + 1).expected(behind) - cells(at, x, y - 1).expected(behind)) / 2;
        const float is_seen = seen == kUnseen ? 0 : 1;
        const float residual = is_seen * (seen - cell.expected(behind));
        const float variance =
            cell.variance + added_variance + slack * slack * (slope_x * slope_x + slope_y * slope_y);
        const float softened = variance + residual * residual / 4;
        const float weight = is_seen * variance / (softened * softened);
        xx[lane] += weight * slope_x * slope_x;
        xy[lane] += weight * slope_x * slope_y;
        yy[lane] += weight * slope_y * slope_y;
        pull_x[lane] -= weight * slope_x * residual;
        pull_y[lane] -= weight * slope_y * residual;
      }
    }
    for (int lane = 0; lane < Lanes; ++lane)
      at(sums, at.x + lane, at.y) = {xx[lane], xy[lane], yy[lane], pull_x[lane], pull_y[lane]};
  }
};

inline constexpr int kZonesAcross = 5;
inline constexpr int kZones = kZonesAcross * kZonesAcross;

/// How much brighter than the model each zone of the object's solid part is.
struct DescribeZones {
  Cells cells;
  PatchPairs patches;
  /// A column per patch.
  MatrixView<float> zones;

  Extent extent() const { return {kZones, zones.cols(), 1, cells.size() / kZones}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const auto border = [](Index zone, Index size) { return zone * size / kZonesAcross; };
    const Index column = at.x % kZonesAcross;
    const Index row = at.x / kZonesAcross;
    float sum = 0;
    for (Index y = border(row, cells.height()); y < border(row + 1, cells.height()); ++y) {
      for (Index x = border(column, cells.width()); x < border(column + 1, cells.width()); ++x) {
        const Cell cell = cells(at, x, y);
        const float seen = at(patches.seen, x, y, at.y);
        const float solid = cell.cover * (1 - cell.see_through) * (1 - cell.see_through);
        if (seen != kUnseen) sum += solid * (seen - cell.expected(at(patches.behind, x, y, at.y)));
      }
    }
    at(zones, at.x, at.y) = sum * kZones / static_cast<float>(cells.size());
  }
};

using Kernels = KernelList<ForEachSample<SampleCells>, LearnCells, RateNovelty, ScoreShifts,
                           SumShiftEquations, DescribeZones>;

}  // namespace rpca::appearance

// One iteration of inexact ALM on a strip of rows that stays in the L1 cache. Rows lie along the SIMD lanes,
// so the products need no packing of the data, and stay fast at any rank.

// Highway includes this once per instruction set.
#if defined(RPCA_ALM_STRIP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RPCA_ALM_STRIP_INL
#undef RPCA_ALM_STRIP_INL
#else
#define RPCA_ALM_STRIP_INL
#endif

#include <vector>

#include "kernels/core/backend.hpp"
#include "kernels/cpu/multiply_add-inl.hpp"
#include "kernels/portable/alm.hpp"

HWY_BEFORE_NAMESPACE();
namespace rpca::cpu::HWY_NAMESPACE {

// A block of kVectors x kBlockCols sums, with its operands, fills the 16 or 32 registers.
inline constexpr Index kVectors = kLanes == 8 ? 3 : 2;
inline constexpr Index kBlockCols = kLanes == 8 ? 4 : 8;
/// Rows in a strip. A strip of a matrix is stored as [column][kStrip].
inline constexpr Index kStrip = kVectors * kLanes;

/// A step's matrices in the order in which the products read them, padded with zeros.
struct PackedStep {
  Index cols;
  Index rank;
  float carry;
  float threshold;
  std::vector<float> to_scores;  // [rank / kBlockCols][cols][kBlockCols]
  std::vector<float> basis;      // [cols / kBlockCols][rank][kBlockCols]

  explicit PackedStep(const AlmStep& step)
      : cols(round_up(step.basis.rows(), kBlockCols)),
        rank(step.rank()),
        carry(step.carry),
        threshold(step.threshold),
        to_scores(cols * round_up(rank, kBlockCols)),
        basis(cols * rank) {
    for (Index k = 0; k < rank; ++k) {
      const float* weights = Backend::address(step.to_scores.col(k));
      const float* direction = Backend::address(step.basis.col(k));
      for (Index col = 0; col < step.basis.rows(); ++col) {
        to_scores[(k / kBlockCols * cols + col) * kBlockCols + k % kBlockCols] = weights[col];
        basis[(col / kBlockCols * rank + k) * kBlockCols + col % kBlockCols] = direction[col];
      }
    }
  }
};

template <Index Cols, class Lane = float>
struct Block {
  using Tag = hn::ScalableTag<Lane>;
  using Sum = hn::Vec<Tag>;

  Sum sums[Cols][kVectors];

  HWY_INLINE Block() {
    for_each([](Index /*col*/, Index /*lane*/, Sum& sum) HWY_ATTR { sum = hn::Zero(Tag()); });
  }

  /// Calls visit(column, first row, sums).
  template <class Visit>
  HWY_INLINE void for_each(const Visit& visit) {
#pragma GCC unroll 8
    for (Index col = 0; col < Cols; ++col) {
#pragma GCC unroll 8
      for (Index v = 0; v < kVectors; ++v) visit(col, v * kLanes, sums[col][v]);
    }
  }

  /// Adds columns [first, end) of a strip, each times its kBlockCols weights.
  HWY_INLINE void add(const Lane* strip, const Lane* weights, Index first, Index end) {
#pragma GCC unroll 2
    for (Index k = first; k < end; ++k) {
      Sum column[kVectors];
#pragma GCC unroll 8
      for (Index v = 0; v < kVectors; ++v) column[v] = hn::Load(Tag(), strip + k * kStrip + v * kLanes);
#pragma GCC unroll 8
      for (Index col = 0; col < Cols; ++col) {
        const Sum weight = hn::Set(Tag(), weights[k * kBlockCols + col]);
#pragma GCC unroll 8
        for (Index v = 0; v < kVectors; ++v) sums[col][v] = multiply_add(column[v], weight, sums[col][v]);
      }
    }
  }

  HWY_INLINE void store(float* to, Index stride) {
    for_each([&](Index col, Index row, Vec& sum)
                 HWY_ATTR { hn::Store(sum, Floats(), to + col * stride + row); });
  }
};

/// Columns [first, rank) of P = M * to_scores.
template <Index Cols = kBlockCols>
void project(const float* state, const PackedStep& step, float* scores, Index first = 0) {
  for (; first + Cols <= step.rank; first += Cols) {
    Block<Cols> block;
    block.add(state, step.to_scores.data() + first * step.cols, 0, step.cols);
    block.store(scores + first * kStrip, kStrip);
  }
  if constexpr (Cols > 1) {
    if (first < step.rank) project<Cols - 1>(state, step, scores, first);
  }
}

template <class T>
HWY_INLINE Vec load_samples(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::Load(Floats(), from);
  } else {
    return hn::ConvertTo(Floats(), hn::PromoteTo(Integers(), hn::Load(hn::Rebind<T, Floats>(), from)));
  }
}

/// The SIMD form of Shrunk.
template <class T>
struct ShrunkVec {
  Vec dual;
  Vec clipped;
  Vec rest;

  HWY_INLINE ShrunkVec(const T* data, const float* state, Vec low_rank, Vec carry, Vec threshold)
      : dual(hn::Mul(hn::Sub(hn::Load(Floats(), state), low_rank), carry)),
        rest(hn::Sub(load_samples(data), low_rank)) {
    clipped = hn::Min(hn::Max(hn::Add(rest, dual), hn::Neg(threshold)), threshold);
    if constexpr (std::is_same_v<T, float>) {
      const auto present = hn::Eq(rest, rest);
      clipped = hn::IfThenElseZero(present, clipped);
      rest = hn::IfThenElseZero(present, rest);
    }
  }
};

/// The memory that one strip works in.
template <class T>
struct Strip {
  const T* data;
  float* state;
  float* scores;
};

template <class T>
HWY_INLINE void shrink_state(Strip<T> strip, Index at, Vec low_rank, float carry, float threshold) {
  const ShrunkVec<T> entry(strip.data + at, strip.state + at, low_rank, hn::Set(Floats(), carry),
                           hn::Set(Floats(), threshold));
  hn::Store(hn::Add(low_rank, entry.clipped), Floats(), strip.state + at);
}

/// Moves the state on, and nothing else.
template <class T>
void advance(Strip<T> strip, const PackedStep& step) {
  project(strip.state, step, strip.scores);
  const Index rank = step.rank;
  const float carry = step.carry;
  const float threshold = step.threshold;
  for (Index first = 0; first < step.cols; first += kBlockCols) {
    Block<kBlockCols> low_rank;
    low_rank.add(strip.scores, step.basis.data() + first * rank, 0, rank);
    low_rank.for_each([&](Index col, Index row, Vec& low) HWY_ATTR {
      shrink_state(strip, (first + col) * kStrip + row, low, carry, threshold);
    });
  }
}

/// Moves the state on, and writes [R P] of add_split_gram for the first `dominant` directions. `between` is
/// called with each block's first column, to spread prefetches over the arithmetic.
template <class T, class Between>
void advance_and_split(Strip<T> strip, const PackedStep& step, Index dominant, float* split, Index stride,
                       double* totals, const Between& between) {
  project(strip.state, step, strip.scores);
  const Index rank = step.rank;
  Vec squared_residual = hn::Zero(Floats());
  Vec absolute_rest = hn::Zero(Floats());
  for (Index first = 0; first < step.cols; first += kBlockCols) {
    between(first);
    Block<kBlockCols> low_rank;
    low_rank.add(strip.scores, step.basis.data() + first * rank, 0, dominant);
    low_rank.store(split + first * stride, stride);
    low_rank.add(strip.scores, step.basis.data() + first * rank, dominant, rank);
    const Vec carry = hn::Set(Floats(), step.carry);
    const Vec threshold = hn::Set(Floats(), step.threshold);
    low_rank.for_each([&](Index col, Index row, Vec& low) HWY_ATTR {
      const Index at = (first + col) * kStrip + row;
      const ShrunkVec<T> entry(strip.data + at, strip.state + at, low, carry, threshold);
      const Vec next = hn::Add(low, entry.clipped);
      hn::Store(next, Floats(), strip.state + at);
      float* remainder = split + (first + col) * stride + row;
      hn::Store(hn::Sub(next, hn::Load(Floats(), remainder)), Floats(), remainder);
      const Vec residual = hn::Sub(entry.clipped, entry.dual);
      squared_residual = hn::MulAdd(residual, residual, squared_residual);
      absolute_rest = hn::Add(absolute_rest, hn::Abs(entry.rest));
    });
  }
  totals[kSquaredResidual] += lane_sum(squared_residual);
  totals[kAbsoluteRest] += lane_sum(absolute_rest);
}

/// Makes the last step: L replaces the state, and S goes to `sparse`. Adds to the totals of AlmReplay.
template <class T>
void finish(Strip<T> strip, const PackedStep& step, float* sparse, double* totals) {
  project(strip.state, step, strip.scores);
  const Index rank = step.rank;
  for (Index k = 0; k < rank; ++k) {
    Vec energy = hn::Zero(Floats());
    for (Index row = 0; row < kStrip; row += kLanes) {
      const Vec score = hn::Load(Floats(), strip.scores + k * kStrip + row);
      energy = hn::MulAdd(score, score, energy);
    }
    totals[kAlmTotals + k] += lane_sum(energy);
  }
  Vec squared_residual = hn::Zero(Floats());
  Vec absolute_rest = hn::Zero(Floats());
  for (Index first = 0; first < step.cols; first += kBlockCols) {
    Block<kBlockCols> low_rank;
    low_rank.add(strip.scores, step.basis.data() + first * rank, 0, rank);
    const Vec carry = hn::Set(Floats(), step.carry);
    const Vec threshold = hn::Set(Floats(), step.threshold);
    low_rank.for_each([&](Index col, Index row, Vec& low) HWY_ATTR {
      const Index at = (first + col) * kStrip + row;
      const ShrunkVec<T> entry(strip.data + at, strip.state + at, low, carry, threshold);
      const Vec outlier = hn::IfThenElseZero(hn::Ge(hn::Abs(entry.clipped), threshold), entry.rest);
      hn::Store(low, Floats(), strip.state + at);
      hn::Store(outlier, Floats(), sparse + at);
      const Vec residual = hn::Sub(entry.rest, outlier);
      squared_residual = hn::MulAdd(residual, residual, squared_residual);
      absolute_rest = hn::Add(absolute_rest, hn::Abs(entry.rest));
    });
  }
  totals[kSquaredResidual] += lane_sum(squared_residual);
  totals[kAbsoluteRest] += lane_sum(absolute_rest);
}

}  // namespace rpca::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

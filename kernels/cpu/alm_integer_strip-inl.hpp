// A step of the replay of 8-bit data with its two products in 16-bit integers, which multiply twice as fast
// as floats. Its rounding, a few hundredths of a gray level, is far inside the threshold, and later steps
// correct it.

// Highway includes this once per instruction set.
#if defined(RPCA_ALM_INTEGER_STRIP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RPCA_ALM_INTEGER_STRIP_INL
#undef RPCA_ALM_INTEGER_STRIP_INL
#else
#define RPCA_ALM_INTEGER_STRIP_INL
#endif

#include "kernels/cpu/alm_strip-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rpca::cpu::HWY_NAMESPACE {

/// A step whose matrices hold two neighbouring 16-bit weights in each element.
struct IntegerStep {
  /// No entry of the state is larger, when the step `suits`.
  static constexpr float kLargestState = 500;
  static constexpr float kStateScale = 64;
  static constexpr float kBasisScale = 32767;

  /// The largest scales that keep a score within 32 bits as it is summed, and within 16 afterwards.
  float weight_scale;
  float score_scale;
  std::vector<std::int32_t> to_scores;  // [rank / kBlockCols][cols / 2][kBlockCols]
  std::vector<std::int32_t> basis;      // [cols / kBlockCols][rank / 2][kBlockCols]

  /// `before` is the step that made the state.
  static bool suits(const PackedStep& step, const PackedStep& before) {
    return step.rank >= 8 && step.cols <= 512 && step.threshold >= 0.75F && before.threshold <= 80;
  }

  explicit IntegerStep(const PackedStep& step) {
    const float largest_score = kLargestState * std::sqrt(static_cast<float>(step.cols));
    weight_scale = lesser(0x1p31F / (kStateScale * largest_score), kBasisScale);
    score_scale = 32767 / largest_score;
    to_scores = in_pairs(step.to_scores, step.cols, weight_scale);
    basis = in_pairs(step.basis, step.rank, kBasisScale);
  }

 private:
  static std::vector<std::int32_t> in_pairs(const std::vector<float>& blocks, Index depth, float scale) {
    std::vector<std::int32_t> pairs;
    const auto weight = [&](Index block, Index k, Index col) {
      return k < depth ? static_cast<std::uint16_t>(
                             std::lrint(blocks[(block * depth + k) * kBlockCols + col] * scale))
                       : 0U;
    };
    for (Index block = 0; block * depth * kBlockCols < std::ssize(blocks); ++block) {
      for (Index k = 0; k < depth; k += 2) {
        for (Index col = 0; col < kBlockCols; ++col) {
          pairs.push_back(static_cast<std::int32_t>(weight(block, k, col) | weight(block, k + 1, col) << 16));
        }
      }
    }
    return pairs;
  }
};

/// Integer products need spare registers, and their quick additions need fewer sums in flight.
inline constexpr Index kIntegerCols = kBlockCols / 2;

/// Where the weights of a column start, in blocks of `depth` rows.
constexpr Index weights_of(Index col, Index depth) {
  return col / kBlockCols * kBlockCols * depth + col % kBlockCols;
}

/// Does what `advance` does. `pairs` has room for a strip.
inline void advance_in_integers(Strip<std::uint8_t> strip, const PackedStep& step, const IntegerStep& integer,
                                std::int32_t* pairs) {
  const Index state_pairs = step.cols / 2;
  const Index score_pairs = ceil_div(step.rank, 2);
  const float carry = step.carry;
  const float threshold = step.threshold;
  std::int32_t* scores = pairs + state_pairs * kStrip;
  for (Index pair = 0; pair < state_pairs; ++pair) {
    for (Index row = 0; row < kStrip; row += kLanes) {
      const float* state = strip.state + 2 * pair * kStrip + row;
      hn::Store(
          pair_of(hn::Load(Floats(), state), hn::Load(Floats(), state + kStrip), IntegerStep::kStateScale),
          Integers(), pairs + pair * kStrip + row);
    }
  }

  const float to_score = integer.score_scale / (IntegerStep::kStateScale * integer.weight_scale);
  for (Index first = 0; first < step.rank; first += kIntegerCols) {
    Block<kIntegerCols, std::int32_t> block;
    block.add(pairs, integer.to_scores.data() + weights_of(first, state_pairs), 0, state_pairs);
#pragma GCC unroll 16
    for (Index k = 0; k < kIntegerCols / 2 * kVectors; ++k) {
      const auto as_float = [&](Index col)
                                HWY_ATTR { return hn::ConvertTo(Floats(), block.sums[col][k % kVectors]); };
      hn::Store(pair_of(as_float(k / kVectors * 2), as_float(k / kVectors * 2 + 1), to_score), Integers(),
                scores + first / 2 * kStrip + k * kLanes);
    }
  }

  for (Index first = 0; first < step.cols; first += kIntegerCols) {
    Block<kIntegerCols, std::int32_t> low_rank;
    low_rank.add(scores, integer.basis.data() + weights_of(first, score_pairs), 0, score_pairs);
    const Vec to_level = hn::Set(Floats(), 1 / (integer.score_scale * IntegerStep::kBasisScale));
    low_rank.for_each([&](Index col, Index row, hn::Vec<Integers>& sum) HWY_ATTR {
      shrink_state(strip, (first + col) * kStrip + row, hn::Mul(hn::ConvertTo(Floats(), sum), to_level),
                   carry, threshold);
    });
  }
}

}  // namespace rpca::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

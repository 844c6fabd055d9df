// The Gram matrix of a tile of rows that is already in the L2 cache, without the packing of a BLAS call.

// Highway includes this once per instruction set.
#if defined(RPCA_TILE_GRAM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RPCA_TILE_GRAM_INL
#undef RPCA_TILE_GRAM_INL
#else
#define RPCA_TILE_GRAM_INL
#endif

#include <algorithm>
#include <cmath>

#include "kernels/core/backend.hpp"
#include "kernels/cpu/multiply_add-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace rpca::cpu::HWY_NAMESPACE {

/// A tile's columns are padded with zeros to a multiple of this. So many columns stay in the L1 cache.
inline constexpr Index kGramPanel = 12;

/// Adds the sum of the lanes of each of four vectors, in its units, to `totals`.
template <class V>
HWY_INLINE void add_lane_sums(const V (&sums)[4], const double* HWY_RESTRICT units, double unit,
                              double* HWY_RESTRICT totals) {
  const hn::DFromV<V> tag;
  using Lane = hn::TFromD<decltype(tag)>;
  const hn::Repartition<std::uint64_t, decltype(tag)> pairs;
  const auto fold = [&](auto parts, auto a, auto b) HWY_ATTR {
    return hn::Add(hn::BitCast(tag, hn::InterleaveLower(parts, a, b)),
                   hn::BitCast(tag, hn::InterleaveUpper(parts, a, b)));
  };
  const V quads = fold(pairs, hn::BitCast(pairs, fold(tag, sums[0], sums[1])),
                       hn::BitCast(pairs, fold(tag, sums[2], sums[3])));
  HWY_ALIGN Lane lanes[kLanes];
  hn::Store(quads, tag, lanes);
  const hn::FixedTag<Lane, 4> four;
  auto total = hn::Load(four, lanes);
  for (Index lane = 4; lane < kLanes; lane += 4) total = hn::Add(total, hn::Load(four, lanes + lane));
  hn::Store(total, four, lanes);
  const hn::CappedTag<double, 4> doubles;
  for (std::size_t k = 0; k < 4; k += hn::Lanes(doubles)) {
    const auto sum = hn::PromoteTo(doubles, hn::Load(hn::Rebind<Lane, decltype(doubles)>(), lanes + k));
    const auto scale = hn::Mul(hn::LoadU(doubles, units + k), hn::Set(doubles, unit));
    hn::StoreU(hn::MulAdd(sum, scale, hn::LoadU(doubles, totals + k)), doubles, totals + k);
  }
}

/// Columns of floats, or of pairs of 16-bit numbers in their place, each in a unit of its own.
template <Index Stride>
struct GramTile {
  float* values;
  Index rows;
  Index cols;
  double* units;

  /// Adds tile' * tile to the lower triangle of `gram`.
  void add_gram(MatrixView<double> gram) const {
    std::fill_n(units, round_up(cols, kGramPanel), 1.0);
    add_panels<Floats>(rows, gram);
  }

  /// The same, but quicker, for the tile with each entry rounded to 1/32,000 of its column's norm. That
  /// moves a singular vector by less than the rounding of 8-bit data does, by several orders.
  void add_rounded_gram(MatrixView<double> gram) const {
    for (Index col = 0; col < round_up(cols, kGramPanel); ++col) units[col] = round_to_pairs(col);
    add_panels<Integers>(rows / 2, gram);
  }

 private:
  /// The norm bounds every entry within 16 bits, and every product of two columns within 32.
  double round_to_pairs(Index col) const {
    constexpr float kNorm = 32000;
    float* column = values + col * Stride;
    const auto load = [&](Index row) HWY_ATTR { return hn::Load(Floats(), column + row); };
    Vec even = hn::Zero(Floats());
    Vec odd = even;
    for (Index row = 0; row < rows; row += 2 * kLanes) {
      even = hn::MulAdd(load(row), load(row), even);
      odd = hn::MulAdd(load(row + kLanes), load(row + kLanes), odd);
    }
    const float scale = kNorm / std::sqrt(greater(static_cast<float>(lane_sum(hn::Add(even, odd))), 1e-30F));
    for (Index row = 0; row < rows; row += 2 * kLanes)
      hn::Store(hn::BitCast(Floats(), pair_of(load(row), load(row + kLanes), scale)), Floats(),
                column + row / 2);
    return 1.0 / scale;
  }

  template <class Tag>
  HWY_NOINLINE void add_panels(Index length, MatrixView<double> gram) const {
    // Integer products need a spare register.
    constexpr Index kCols = kLanes != 8 ? 4 : std::is_same_v<Tag, Floats> ? 3 : 2;
    for (Index panel = 0; panel < cols; panel += kGramPanel) {
      const Index panel_end = lesser(cols, panel + kGramPanel);
      for (Index j = 0; j < panel_end; j += kCols) {
        for (Index i = greater(panel, j / 4 * 4); i < panel_end; i += 4)
          add_block<Tag, kCols>(i, j, length, Backend::address(gram) + i + j * gram.stride(), gram.stride());
      }
    }
  }

  /// Adds the products of the 4 columns from `four` on with the `Cols` from `others` on.
  template <class Tag, Index Cols>
  HWY_INLINE void add_block(Index four, Index others, Index length, double* gram, Index gram_stride) const {
    const auto load = [](const float* from)
                          HWY_ATTR { return in_register(hn::BitCast(Tag(), hn::Load(Floats(), from))); };
    hn::Vec<Tag> sums[Cols][4];
#pragma GCC unroll 16
    for (Index k = 0; k < Cols * 4; ++k) sums[k / 4][k % 4] = hn::Zero(Tag());
    const float* left = values + four * Stride;
    const float* right = values + others * Stride;
    for (Index row = 0; row < length; row += kLanes) {
      hn::Vec<Tag> other[Cols];
#pragma GCC unroll 4
      for (Index j = 0; j < Cols; ++j) other[j] = load(right + j * Stride + row);
#pragma GCC unroll 4
      for (Index i = 0; i < 4; ++i) {
        const auto column = load(left + i * Stride + row);
#pragma GCC unroll 4
        for (Index j = 0; j < Cols; ++j) sums[j][i] = multiply_add(column, other[j], sums[j][i]);
      }
    }
#pragma GCC unroll 4
    for (Index j = 0; j < Cols; ++j)
      add_lane_sums(sums[j], units + four, units[others + j], gram + j * gram_stride);
  }
};

}  // namespace rpca::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

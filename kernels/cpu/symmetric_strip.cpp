#include "kernels/cpu/symmetric_strip.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/symmetric_strip.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rpca::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Rows [first, end) of a column, which lie below the diagonal.
HWY_INLINE void add_entries(const double* column, Index col, Index first, Index end, const double* x,
                            double* y) {
  double sum = 0;
  for (Index row = first; row < end; ++row) {
    y[row] += column[row] * x[col];
    sum += column[row] * x[row];
  }
  y[col] += sum;
}

void add_strip_for_target(const double* lower, Index stride, Index size, Index cols, const double* x,
                          double* y) {
  constexpr Index kGroup = 4;
  const hn::ScalableTag<double> tag;
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  for (Index first = 0; first < cols; first += kGroup) {
    const Index end = lesser(first + kGroup, cols);
    const Index vectors_from = end - first < kGroup ? size : end + (size - end) % lanes;
    for (Index col = first; col < end; ++col) {
      y[col] += lower[col + col * stride] * x[col];
      add_entries(lower + col * stride, col, col + 1, vectors_from, x, y);
    }
    if (vectors_from == size) continue;
    hn::Vec<decltype(tag)> weights[kGroup];
    hn::Vec<decltype(tag)> sums[kGroup];
    for (Index k = 0; k < kGroup; ++k) {
      weights[k] = hn::Set(tag, x[first + k]);
      sums[k] = hn::Zero(tag);
    }
    for (Index row = vectors_from; row < size; row += lanes) {
      const auto from = hn::LoadU(tag, x + row);
      auto to = hn::LoadU(tag, y + row);
      for (Index k = 0; k < kGroup; ++k) {
        const auto entries = hn::LoadU(tag, lower + (first + k) * stride + row);
        to = hn::MulAdd(entries, weights[k], to);
        sums[k] = hn::MulAdd(entries, from, sums[k]);
      }
      hn::StoreU(to, tag, y + row);
    }
    for (Index k = 0; k < kGroup; ++k) y[first + k] += hn::GetLane(hn::SumOfLanes(tag, sums[k]));
  }
}

}  // namespace rpca::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rpca::cpu {

HWY_EXPORT(add_strip_for_target);

void add_symmetric_strip(const double* lower, Index stride, Index size, Index cols, const double* x,
                         double* y) {
  HWY_DYNAMIC_DISPATCH(add_strip_for_target)(lower, stride, size, cols, x, y);
}

}  // namespace rpca::cpu
#endif

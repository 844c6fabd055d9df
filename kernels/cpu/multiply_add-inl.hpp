// Sums of products in floats, or twice as many to a vector in pairs of 16-bit integers.

// Highway includes this once per instruction set.
#if defined(RPCA_MULTIPLY_ADD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef RPCA_MULTIPLY_ADD_INL
#undef RPCA_MULTIPLY_ADD_INL
#else
#define RPCA_MULTIPLY_ADD_INL
#endif

#include <hwy/highway.h>

#include "kernels/core/types.hpp"

HWY_BEFORE_NAMESPACE();
namespace rpca::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Integers = hn::ScalableTag<std::int32_t>;
using Vec = hn::Vec<Floats>;

inline constexpr Index kLanes = HWY_LANES(float);

/// Makes GCC hold a vector in a register at this point. It would otherwise load an operand again for each
/// product, or put off the additions of integers until it has run out of registers.
template <class V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86
  asm volatile("" : "+v"(vector.raw));
#endif
  return vector;
}

HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) { return hn::MulAdd(a, b, sum); }

/// Each lane of a and b holds two 16-bit numbers, and both of their products are added.
HWY_INLINE hn::Vec<Integers> multiply_add(hn::Vec<Integers> a, hn::Vec<Integers> b, hn::Vec<Integers> sum) {
  const hn::Repartition<std::int16_t, Integers> halves;
  auto odd = hn::Zero(Integers());
  const auto even = hn::ReorderWidenMulAccumulate(Integers(), hn::BitCast(halves, a), hn::BitCast(halves, b),
                                                  hn::Zero(Integers()), odd);
  return in_register(hn::Add(sum, hn::RearrangeToOddPlusEven(even, odd)));
}

HWY_INLINE hn::Vec<Integers> pair_of(Vec low, Vec high, float scale) {
  // Adding this leaves the nearest integer in the low bits of a float.
  const auto rounded = [&](Vec values) HWY_ATTR {
    return hn::BitCast(Integers(),
                       hn::MulAdd(values, hn::Set(Floats(), scale), hn::Set(Floats(), 0x1.8p23F)));
  };
  return hn::Or(hn::And(rounded(low), hn::Set(Integers(), 0xffff)), hn::ShiftLeft<16>(rounded(high)));
}

HWY_INLINE double lane_sum(Vec values) { return hn::GetLane(hn::SumOfLanes(Floats(), values)); }

}  // namespace rpca::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

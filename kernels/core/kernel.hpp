#pragma once

// A kernel is a plain struct of views and numbers with two members:
//   Extent extent() const;                        how many threads to run
//   RPCA_PORTABLE void operator()(Thread) const;  what one thread does
// Threads run in any order, and share data only through the atomics below. Neighbours in x should touch
// neighbouring memory: x becomes the SIMD lane on a CPU and the warp lane on a GPU.

#include "kernels/core/view.hpp"

namespace rpca {

struct Extent {
  Index x = 1;
  Index y = 1;
  Index z = 1;
  /// Roughly how many elements one thread visits, so that a few long threads still spread over the cores.
  Index work = 1;
};

/// One thread of a launch: its position, and the only way to index device memory.
class Thread {
 public:
  Index x;
  Index y;
  Index z;

  template <class T>
  RPCA_PORTABLE T& operator()(const Span<T>& span, Index index) const {
    return span.data_[index];
  }
  template <class T>
  RPCA_PORTABLE T& operator()(const MatrixView<T>& matrix, Index row, Index col) const {
    return matrix.data_[row + col * matrix.stride_];
  }
  template <class T>
  RPCA_PORTABLE T& operator()(const FramesView<T>& frames, Index across, Index down, Index frame) const {
    return (*this)(frames.matrix(), down * frames.width() + across, frame);
  }

 private:
  friend struct Backend;
  RPCA_PORTABLE Thread(Index at_x, Index at_y, Index at_z) : x(at_x), y(at_y), z(at_z) {}
};

// g++ vectorises well only an innermost loop, and only if it has not unrolled that loop first. On a GPU a
// rolled loop keeps its arrays in local memory, as they would not fit the registers.
#if defined(__CUDA_ARCH__)
#define RPCA_LANE_LOOP _Pragma("unroll 1")
#define RPCA_UNROLLED
#elif defined(__CUDACC__)
#define RPCA_LANE_LOOP
#define RPCA_UNROLLED
#else
#define RPCA_LANE_LOOP _Pragma("GCC unroll 1")
#define RPCA_UNROLLED _Pragma("GCC unroll 8")
#endif

/// Tells a CPU that the memory a little after `element` is read soon. By itself it follows only a few rows at
/// a time.
template <class T>
RPCA_PORTABLE void prefetch_after([[maybe_unused]] const T& element) {
#ifndef __CUDA_ARCH__
  constexpr int kBytesAhead = 192;
  __builtin_prefetch(reinterpret_cast<const char*>(&element) + kBytesAhead);
#endif
}

// Atomics take int, unsigned and unsigned long long, and return the old value. Floating-point sums are left
// out because their result would depend on the order of the threads.
#ifdef __CUDA_ARCH__
template <class T>
RPCA_PORTABLE T atomic_add(T& target, T value) {
  return atomicAdd(&target, value);
}
template <class T>
RPCA_PORTABLE T atomic_min(T& target, T value) {
  return atomicMin(&target, value);
}
template <class T>
RPCA_PORTABLE T atomic_max(T& target, T value) {
  return atomicMax(&target, value);
}
template <class T>
RPCA_PORTABLE T atomic_load(const T& target) {
  return *static_cast<const volatile T*>(&target);
}
#else
template <class T>
RPCA_PORTABLE T atomic_load(const T& target) {
  return __atomic_load_n(&target, __ATOMIC_RELAXED);
}
template <class T>
RPCA_PORTABLE T atomic_add(T& target, T value) {
  return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
}
template <class T>
RPCA_PORTABLE T atomic_min(T& target, T value) {
  T seen = atomic_load(target);
  while (value < seen &&
         !__atomic_compare_exchange_n(&target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return seen;
}
template <class T>
RPCA_PORTABLE T atomic_max(T& target, T value) {
  T seen = atomic_load(target);
  while (value > seen &&
         !__atomic_compare_exchange_n(&target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return seen;
}
#endif

/// Kernels for the back ends to compile. An entry is a kernel or another list.
template <class... Kernels>
struct KernelList {};

template <template <class> class Kernel>
using ForEachSample = KernelList<Kernel<std::uint8_t>, Kernel<std::uint16_t>, Kernel<float>>;

}  // namespace rpca

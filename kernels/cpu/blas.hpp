#pragma once

// OpenBLAS is kept to one thread, and large operations are cut into pieces for the pool. The cuts follow from
// the shapes alone, so results do not depend on the number of threads, and any thread may call at any time.

#include <functional>
#include <vector>

#include "kernels/core/backend.hpp"
#include "kernels/cpu/cpu_device.hpp"

namespace rpca::cpu {

/// ThreadPool::run for tasks that call OpenBLAS. They must not use the pool themselves.
void run_blas_tasks(Device& device, Index count, const std::function<void(Index)>& task);

/// One of `count` nearly equal runs that cover `size`.
struct Piece {
  Piece(Index size, Index count, Index index)
      : first(size * index / count), length(size * (index + 1) / count - first) {}

  Index first;
  Index length;
};

template <class T>
int stride_of(MatrixView<T> matrix) {
  return checked_int(matrix.stride());
}

inline void check_lapack(const std::string& name, int info) {
  if (info != 0) throw DeviceError("LAPACK's " + name + " failed with info " + std::to_string(info));
}

/// Calls `routine(work, size, info)` to learn the size of its workspace, and again to run.
template <class T, class Routine>
void call_lapack(const char* name, const Routine& routine) {
  T wanted = 0;
  int size = -1;
  int info = 0;
  routine(&wanted, &size, &info);
  if (info == 0) {
    // A size returned in a float may have been rounded down.
    size = checked_int(static_cast<Index>(wanted * 1.001) + 1);
    std::vector<T> work(size);
    routine(work.data(), &size, &info);
  }
  check_lapack(name, info);
}

// The parts of add_algebra.
void add_products(KernelTable& table);
void add_symmetric_eigen(KernelTable& table);
void add_tall_factorisations(KernelTable& table);

}  // namespace rpca::cpu

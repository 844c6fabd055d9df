#pragma once

#include "kernels/core/device.hpp"

namespace rpca {

/// Row x of `to` becomes row rows[x] - offset of `from`.
template <class T>
struct GatherRows {
  MatrixView<const T> from;
  Span<const Index> rows;
  Index offset;
  MatrixView<T> to;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    at(to, at.x, at.y) = at(from, at(rows, at.x) - offset, at.y);
  }
};

/// In bands of rows, so that the cache lines that are read across are used again.
template <class T>
struct TransposeEntries {
  static constexpr Index kBand = 64;

  MatrixView<const T> from;
  MatrixView<T> to;

  Extent extent() const { return {kBand, to.cols(), ceil_div(to.rows(), kBand)}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    const Index row = at.z * kBand + at.x;
    if (row < to.rows()) at(to, row, at.y) = at(from, at.y, row);
  }
};

/// to = from'.
template <class T>
struct Transpose {
  MatrixView<const T> from;
  MatrixView<T> to;

  void run_portable(Device& device) const { device.launch(TransposeEntries<T>{from, to}); }
};

/// Column y of `to` becomes the y-th column from the end of `from`.
struct TakeLastColumns {
  MatrixView<const double> from;
  MatrixView<float> to;

  Extent extent() const { return {to.rows(), to.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    at(to, at.x, at.y) = static_cast<float>(at(from, at.x, from.cols() - 1 - at.y));
  }
};

using MatrixKernels = KernelList<ForEachSample<GatherRows>, ForEachSample<TransposeEntries>,
                                 TransposeEntries<double>, TakeLastColumns>;

}  // namespace rpca

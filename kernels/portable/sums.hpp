#pragma once

#include "kernels/core/device.hpp"

namespace rpca {

/// Thread x of column y sums the rows x, x + partial.rows(), and so on.
struct PartialColumnSums {
  MatrixView<const float> values;
  MatrixView<double> partial;
  bool squared;

  Extent extent() const {
    return {partial.rows(), partial.cols(), 1, ceil_div(values.rows(), partial.rows())};
  }
  RPCA_PORTABLE void operator()(Thread at) const { run_lanes<1>(at); }

  template <int Lanes>
  RPCA_PORTABLE void run_lanes(Thread at) const {
    double sums[Lanes] = {};
    Index row = at.x;
    for (; row + Lanes <= values.rows(); row += partial.rows()) {
      for (int lane = 0; lane < Lanes; ++lane) sums[lane] += term(at(values, row + lane, at.y));
    }
    for (int lane = 0; lane < Lanes; ++lane) {
      at(partial, at.x + lane, at.y) =
          sums[lane] + (row + lane < values.rows() ? term(at(values, row + lane, at.y)) : 0);
    }
  }
  RPCA_PORTABLE double term(double value) const { return squared ? value * value : value; }
};

struct AddPartialSums {
  MatrixView<const double> partial;
  Span<double> totals;

  Extent extent() const { return {totals.size(), 1, 1, partial.rows()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    double sum = 0;
    for (Index row = 0; row < partial.rows(); ++row) sum += at(partial, row, at.x);
    at(totals, at.x) += sum;
  }
};

/// Adds the sum of each column, or of its squares, to `totals`, always in the same order.
inline void add_column_sums(Device& device, MatrixView<const float> values, Span<double> totals,
                            bool squared = false) {
  constexpr Index kPartials = 512;
  if (values.empty()) return;
  const Matrix<double> partial = device.matrix<double>(kPartials, values.cols(), kScratch);
  device.launch(PartialColumnSums{values, *partial, squared});
  device.launch(AddPartialSums{*partial, totals});
}

/// total += part, on and below the diagonal.
template <class T>
struct AddLowerTriangle {
  MatrixView<const T> part;
  MatrixView<double> total;

  Extent extent() const { return {total.rows(), total.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    if (at.x >= at.y) at(total, at.x, at.y) += at(part, at.x, at.y);
  }
};

struct MirrorLowerTriangle {
  MatrixView<double> matrix;

  Extent extent() const { return {matrix.rows(), matrix.cols()}; }
  RPCA_PORTABLE void operator()(Thread at) const {
    if (at.x < at.y) at(matrix, at.x, at.y) = at(matrix, at.y, at.x);
  }
};

using SumKernels = KernelList<PartialColumnSums, AddPartialSums, AddLowerTriangle<float>,
                              AddLowerTriangle<double>, MirrorLowerTriangle>;

}  // namespace rpca

#pragma once

// Small dense algebra on the host. Its .cpp is the only file of the analysis that compiles Eigen.

#include <complex>
#include <span>
#include <vector>

#include "kernels/core/types.hpp"

namespace rpca::modes {

/// Evenly spaced values, with NaN for those that are missing.
using Signal = std::vector<double>;
using Spectrum = std::vector<std::complex<double>>;

/// Column-major.
struct Dense {
  Index rows = 0;
  Index cols = 0;
  std::vector<double> values;

  Dense() = default;
  Dense(Index row_count, Index col_count) : rows(row_count), cols(col_count), values(rows * cols) {}

  double& operator()(Index row, Index col) { return values[row + col * rows]; }
  double operator()(Index row, Index col) const { return values[row + col * rows]; }
  std::span<const double> col(Index index) const { return std::span(values).subspan(index * rows, rows); }
  Dense block(Index first_row, Index first_col, Index row_count, Index col_count) const;
};

Dense operator*(const Dense& left, const Dense& right);
Dense transpose(const Dense& matrix);
/// matrix' * matrix.
Dense gram(const Dense& matrix);
/// Subtracts each column's mean, and returns the means.
std::vector<double> centre_columns(Dense& matrix);

struct Eigenpairs {
  /// Descending, and never negative.
  std::vector<double> values;
  Dense vectors;
};
/// Of a symmetric, positive semidefinite matrix.
Eigenpairs symmetric_eigen(const Dense& matrix);
/// The same kind of matrix, scaled to a unit diagonal, with `ridge` added to that diagonal, and inverted.
Dense ridge_inverse(const Dense& matrix, double ridge);

struct RealEigenpairs {
  /// A conjugate pair is adjacent, with the positive imaginary part first.
  std::vector<std::complex<double>> values;
  /// The two columns of a pair span its plane.
  Dense vectors;
};
/// Empty if the iteration fails.
RealEigenpairs general_eigen(const Dense& matrix);

/// The first half of the Fourier transform of `signal`, padded with zeros to `length`, a power of two from 4.
Spectrum fourier(Signal signal, Index length);
Signal inverse_fourier(const Spectrum& spectrum);
/// Frees what the calling thread has kept for later transforms.
void forget_fourier_tables();

/// Of the values that are not NaN. It is NaN if there are none.
double median(std::vector<double> values);
double variance(std::span<const double> values);

}  // namespace rpca::modes

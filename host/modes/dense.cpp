#include "host/modes/dense.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "host/estimation/quantile.hpp"

namespace rpca::modes {
namespace {

using Fft = Eigen::FFT<double>;

/// A transform keeps the tables of each length, which take longer to make than to use.
Fft& own_fft() {
  thread_local Fft fft({}, Fft::HalfSpectrum);
  return fft;
}

Eigen::Map<const Eigen::MatrixXd> to_eigen(const Dense& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.cols};
}

Dense from_eigen(const Eigen::MatrixXd& matrix) {
  Dense result(matrix.rows(), matrix.cols());
  std::copy_n(matrix.data(), matrix.size(), result.values.begin());
  return result;
}

}  // namespace

Dense Dense::block(Index first_row, Index first_col, Index row_count, Index col_count) const {
  return from_eigen(to_eigen(*this).block(first_row, first_col, row_count, col_count));
}

Dense operator*(const Dense& left, const Dense& right) {
  require(left.cols == right.rows, "matching sizes in a product");
  return from_eigen(to_eigen(left) * to_eigen(right));
}

Dense transpose(const Dense& matrix) { return from_eigen(to_eigen(matrix).transpose()); }

Dense gram(const Dense& matrix) {
  // A long matrix is taken in slices that stay in cache.
  constexpr Index kSlice = 512;
  Dense result(matrix.cols, matrix.cols);
  for (Index first = 0; first < matrix.rows; first += kSlice) {
    const auto slice = to_eigen(matrix).middleRows(first, lesser(kSlice, matrix.rows - first));
    for (Index i = 0; i < matrix.cols; ++i) {
      for (Index j = 0; j <= i; ++j) result(j, i) = result(i, j) += slice.col(i).dot(slice.col(j));
    }
  }
  return result;
}

std::vector<double> centre_columns(Dense& matrix) {
  std::vector<double> means;
  for (Index col = 0; col < matrix.cols; ++col) {
    means.push_back(std::reduce(matrix.col(col).begin(), matrix.col(col).end()) /
                    static_cast<double>(matrix.rows));
    for (Index row = 0; row < matrix.rows; ++row) matrix(row, col) -= means.back();
  }
  return means;
}

Eigenpairs symmetric_eigen(const Dense& matrix) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver{Eigen::MatrixXd(to_eigen(matrix))};
  Eigenpairs pairs{{}, from_eigen(solver.eigenvectors().rowwise().reverse())};
  for (Index i = matrix.rows - 1; i >= 0; --i) pairs.values.push_back(std::max(solver.eigenvalues()[i], 0.0));
  return pairs;
}

Dense ridge_inverse(const Dense& matrix, double ridge) {
  const Index size = matrix.rows;
  const auto scale = [&](Index i) { return matrix(i, i) > 0 ? 1 / std::sqrt(matrix(i, i)) : 0; };
  Dense scaled = matrix;
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) scaled(i, j) *= scale(i) * scale(j);
  }
  auto [values, root] = symmetric_eigen(scaled);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) root(i, j) *= scale(i) / std::sqrt(values[j] + ridge);
  }
  return gram(transpose(root));
}

RealEigenpairs general_eigen(const Dense& matrix) {
  const Eigen::EigenSolver<Eigen::MatrixXd> solver{Eigen::MatrixXd(to_eigen(matrix))};
  if (solver.info() != Eigen::Success) return {};
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()},
          from_eigen(solver.pseudoEigenvectors())};
}

Spectrum fourier(Signal signal, Index length) {
  signal.resize(length);
  Spectrum spectrum(length / 2 + 1);
  own_fft().fwd(spectrum.data(), signal.data(), length);
  return spectrum;
}

Signal inverse_fourier(const Spectrum& spectrum) {
  Signal signal(2 * (spectrum.size() - 1));
  own_fft().inv(signal.data(), spectrum.data(), std::ssize(signal));
  return signal;
}

void forget_fourier_tables() { own_fft().impl().clear(); }

double median(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  return quantile_in_place(values, 0.5);
}

double variance(std::span<const double> values) {
  double count = 0;
  double mean = 0;
  double squares = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
  return squares / count;
}

}  // namespace rpca::modes

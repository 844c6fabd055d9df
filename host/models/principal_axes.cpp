#include "host/models/principal_axes.hpp"

#include <cmath>

#include "host/linalg/paged_matrix.hpp"
#include "host/models/centring.hpp"
#include "kernels/portable/matrix_kernels.hpp"

namespace rpca::models {
namespace {

/// Whether X' X is the smaller of the two products.
bool works_on_examples(const Columns& data) { return data.cols < data.rows; }

/// The share of the largest eigenvalue below which rounding leaves no direction.
double least_share(const Columns& data) { return works_on_examples(data) ? 1e-12 : 1e-15; }

Matrix<double> zero_square(Device& device, Index size) {
  Matrix<double> square = device.matrix<double>(size, size, kScratch);
  device.clear(*square);
  return square;
}

/// to = X * from
void multiply_by_data(Device& device, const Columns& data, MatrixView<const float> from,
                      MatrixView<float> to) {
  data.for_each([&](Index first, MatrixView<const float> columns) {
    device.launch(
        Product<float>{to, columns, from.row_range(first, columns.cols()), 1, first == 0 ? 0.0F : 1});
  });
}

/// Turns eigenvectors of X' X into those of X X'. A second, small eigenproblem makes them orthonormal to the
/// last digits, and squares the error of their values.
Eigenpairs to_feature_side(Device& device, const Columns& data, const Eigenpairs& of_examples) {
  const Index count = std::ssize(of_examples.values);
  if (count == 0) return {{}, device.matrix<float>(data.rows, 0)};
  const Matrix<float> images = device.matrix<float>(data.rows, count, kScratch);
  multiply_by_data(device, data, *of_examples.vectors, *images);
  const Matrix<double> gram = zero_square(device, count);
  add_gram(device, *images, *gram, Precision::kDouble);
  const Eigenpairs turn = exact_eigenpairs(device, *gram, {.most = count, .least_share = least_share(data)});

  std::vector<double> inverse_lengths = turn.values;
  for (double& length : inverse_lengths) length = 1 / std::sqrt(length);
  Centring(device, std::vector<double>(count, 0), std::vector<double>(count, 1))
      .apply(device, borrowed(*turn.vectors), *turn.vectors, inverse_lengths);
  Eigenpairs axes{turn.values, device.matrix<float>(data.rows, std::ssize(turn.values))};
  device.launch(Product<float>{*axes.vectors, *images, *turn.vectors});
  return axes;
}

Eigenpairs solve_small_side(Device& device, const Columns& data, const Truncation& keep,
                            Precision precision) {
  const Matrix<double> gram = zero_square(device, lesser(data.rows, data.cols));
  if (works_on_examples(data)) {
    require(data.whole.has_value(), "the examples on the device");
    add_gram(device, data.whole.value_or(MatrixView<const float>()), *gram, precision);
  } else {
    data.for_each([&](Index /*first*/, MatrixView<const float> columns) {
      for_each_page(columns.cols(), rows_per_page(device, data.rows), [&](Index first, Index count) {
        const Matrix<float> tall = device.matrix<float>(count, data.rows, kScratch);
        device.launch(Transpose<float>{columns.col_range(first, count), *tall});
        add_gram(device, *tall, *gram, precision);
      });
    });
  }
  return exact_eigenpairs(device, *gram, keep);
}

}  // namespace

Eigenpairs exact_axes(Device& device, const Columns& data, Truncation keep) {
  // Floats are twice as fast, which matters only for large data, and resolve values down to this share.
  constexpr double kLargeWork = 2e8;
  constexpr double kFloatShare = 1e-5;
  const Index size = lesser(data.rows, data.cols);
  const double work = static_cast<double>(data.rows * data.cols) * static_cast<double>(size);
  Eigenpairs pairs;
  if (work > kLargeWork) pairs = solve_small_side(device, data, keep, Precision::kSingle);
  if (pairs.values.empty() || pairs.values.back() <= kFloatShare * pairs.values.front()) {
    keep.least_share = least_share(data);
    pairs = solve_small_side(device, data, keep, Precision::kDouble);
  }
  return works_on_examples(data) ? to_feature_side(device, data, pairs) : std::move(pairs);
}

Eigenpairs randomized_axes(Device& device, const Columns& data, Truncation keep, double tolerance) {
  keep.least_share = least_share(data);
  const SymmetricProduct on_examples = [&](MatrixView<const float> from, MatrixView<float> to) {
    const Matrix<float> images = device.matrix<float>(data.rows, from.cols(), kScratch);
    multiply_by_data(device, data, from, *images);
    data.for_each([&](Index first, MatrixView<const float> columns) {
      device.launch(Product<float>{to.row_range(first, columns.cols()), transposed(columns), *images});
    });
  };
  const SymmetricProduct on_features = [&](MatrixView<const float> from, MatrixView<float> to) {
    data.for_each([&](Index first, MatrixView<const float> columns) {
      const Matrix<float> scores = device.matrix<float>(columns.cols(), from.cols(), kScratch);
      device.launch(Product<float>{*scores, transposed(columns), from});
      device.launch(Product<float>{to, columns, *scores, 1, first == 0 ? 0.0F : 1});
    });
  };
  if (!works_on_examples(data)) return randomized_eigenpairs(device, data.rows, on_features, keep, tolerance);
  return to_feature_side(device, data,
                         randomized_eigenpairs(device, data.cols, on_examples, keep, tolerance));
}

}  // namespace rpca::models

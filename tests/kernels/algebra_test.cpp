#include <array>

#include "host/device/open_device.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/plain_matrix.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(Algebra);

template <class T>
void expect_products_match(Device& device, double tolerance) {
  std::mt19937 random(1);
  std::uniform_int_distribution<Index> size(0, 23);
  for (int trial = 0; trial < 60; ++trial) {
    const Index inner = trial < 4 ? 0 : size(random);
    const Plain<T> left = gaussian<T>(size(random), inner, random);
    const Plain<T> right = gaussian<T>(inner, size(random), random);
    const Plain<T> before = gaussian<T>(left.rows, right.cols, random);
    const bool flip_left = (trial & 1) != 0;
    const bool flip_right = (trial & 2) != 0;
    const Padded<T> a(device, flip_left ? transpose(left) : left);
    const Padded<T> b(device, flip_right ? transpose(right) : right);
    const Padded<T> result(device, before);
    device.launch(Product<T>{*result, {*a, flip_left}, {*b, flip_right}, 2, -1});

    Plain<double> expected = times(left, right);
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
      expected.values[i] = 2 * expected.values[i] - before.values[i];
    }
    EXPECT_LE(rms_difference(to_plain(device, *result), expected), tolerance) << "trial " << trial;
  }
}

TEST_P(Algebra, ProductsMatchLoops) {
  expect_products_match<float>(device(), 1e-5);
  expect_products_match<double>(device(), 1e-13);
}

TEST_P(Algebra, ProductOverNothingIsZero) {
  const Padded<float> result(device(), Plain<float>(5, 4, NAN));
  const Padded<float> left(device(), Plain<float>(5, 0));
  const Padded<float> right(device(), Plain<float>(4, 0));
  device().launch(Product<float>{*result, *left, transposed(*right)});
  EXPECT_EQ(rms(to_plain(device(), *result)), 0);
}

TEST_P(Algebra, GramFillsTheLowerTriangle) {
  std::mt19937 random(2);
  const Plain<float> matrix = gaussian<float>(37, 9, random);
  const Padded<float> input(device(), matrix);
  const Padded<float> result(device(), Plain<float>(9, 9, 1));
  device().launch(Gram<float>{*result, *input, 1});
  const Plain<float> found = to_plain(device(), *result);
  const Plain<double> expected = times(transpose(matrix), matrix);
  for (Index col = 0; col < 9; ++col) {
    for (Index row = col; row < 9; ++row) EXPECT_NEAR(found(row, col), expected(row, col) + 1, 1e-4);
  }
}

TEST_P(Algebra, EigenpairsAreTheLargestInAscendingOrder) {
  // The second-difference matrix, whose eigenvalues are known in closed form.
  constexpr Index kSize = 24;
  Plain<double> matrix(kSize, kSize);
  Plain<double> lower(kSize, kSize, NAN);
  for (Index col = 0; col < kSize; ++col) {
    for (Index row = col; row < kSize; ++row) {
      lower(row, col) = matrix(row, col) = matrix(col, row) = row == col ? 2 : -(row == col + 1);
    }
  }
  for (const Index wanted : {Index{2}, Index{5}, kSize}) {
    const Padded<double> work(device(), lower);
    const Buffer<double> values = device().buffer<double>(kSize);
    const double floor = 2 - 2 * std::cos((static_cast<double>(kSize - wanted) + 0.5) * M_PI / (kSize + 1));
    device().launch(SymmetricEigen{*work, *values, floor});
    for (const double value : device().download(values->part(0, kSize - wanted))) EXPECT_LE(value, floor);
    const std::vector<double> found = device().download(values->part(kSize - wanted, wanted));
    Plain<double> vectors = to_plain(device(), (*work).col_range(kSize - wanted, wanted));
    const Plain<double> image = times(matrix, vectors);
    EXPECT_NEAR(rms(vectors), 1 / std::sqrt(kSize), 1e-12);
    for (Index k = 0; k < wanted; ++k) {
      const auto order = static_cast<double>(kSize - wanted + k + 1);
      EXPECT_NEAR(found[k], 2 - 2 * std::cos(order * M_PI / (kSize + 1)), 1e-12);
      for (Index row = 0; row < kSize; ++row) vectors(row, k) *= found[k];
    }
    EXPECT_LE(rms_difference(image, vectors), 1e-12);
  }
}

TEST_P(Algebra, OrthonormalizeKeepsTheSpan) {
  std::mt19937 random(3);
  const Plain<float> matrix = gaussian<float>(41, 6, random);
  const Padded<float> work(device(), matrix);
  device().launch(Orthonormalize{*work});
  const Plain<float> q = to_plain(device(), *work);
  EXPECT_LE(rms_difference(times(q, times(transpose(q), matrix)), matrix), 1e-5);
}

TEST_P(Algebra, RightSvdDiagonalisesTheMatrix) {
  std::mt19937 random(4);
  const Plain<float> matrix = gaussian<float>(29, 7, random);
  const Padded<float> work(device(), matrix);
  const Padded<float> right(device(), Plain<float>(7, 7));
  const Buffer<float> values = device().buffer<float>(7);
  device().launch(RightSvd{*work, *values, *right});
  const std::vector<float> sigma = device().download(*values);
  const Plain<double> scores = times(matrix, transpose(to_plain(device(), *right)));
  Plain<double> squares(7, 7);
  for (Index k = 0; k < 7; ++k) squares(k, k) = sigma[k] * sigma[k];
  EXPECT_TRUE(std::is_sorted(sigma.rbegin(), sigma.rend()));
  EXPECT_LE(rms_difference(times(transpose(scores), scores), squares), 1e-4);
}

TEST_P(Algebra, ExclusiveScanSumsWhatCameBefore) {
  const Buffer<std::int32_t> values = device().buffer<std::int32_t>(4);
  device().upload(std::vector<std::int32_t>{3, 0, 5, 1}, *values);
  device().launch(ExclusiveScan{*values});
  EXPECT_EQ(device().download(*values), (std::vector<std::int32_t>{0, 3, 3, 8}));
}

/// What `compute` gives on the CPU, which must be the same on one thread, and for three callers on five.
template <class Compute>
auto on_any_threads(const Compute& compute) {
  auto alone = compute(*open_device("cpu", 1));
  open_device("cpu", 5)->for_each(
      3, [&](Device& own, Index /*caller*/) { EXPECT_TRUE(compute(own).values == alone.values); });
  return alone;
}

TEST(AlgebraInPieces, ProductsMatchLoops) {
  std::mt19937 random(5);
  int trial = 0;
  for (const auto& [m, n, k] :
       {std::array<Index, 3>{301, 299, 203}, {2051, 33, 131}, {19, 1999, 257}, {37, 29, 9001}}) {
    const Plain<float> left = gaussian<float>(m, k, random);
    const Plain<float> right = gaussian<float>(k, n, random);
    const bool flip_left = (trial & 1) != 0;
    const bool flip_right = (trial++ & 2) != 0;
    const Plain<float> found = on_any_threads([&](Device& device) {
      const Padded<float> a(device, flip_left ? transpose(left) : left);
      const Padded<float> b(device, flip_right ? transpose(right) : right);
      const Padded<float> result(device, Plain<float>(left.rows, right.cols, 1));
      device.launch(Product<float>{*result, {*a, flip_left}, {*b, flip_right}, 2, -1});
      return to_plain(device, *result);
    });
    Plain<double> expected = times(left, right);
    for (double& value : expected.values) value = 2 * value - 1;
    EXPECT_LE(rms_difference(found, expected), 1e-6 * rms(expected)) << m;
  }
}

TEST(AlgebraInPieces, GramsMatchLoops) {
  std::mt19937 random(6);
  for (const auto& [rows, n] : {std::array<Index, 2>{211, 333}, {9001, 47}}) {
    const Plain<double> matrix = gaussian<double>(rows, n, random);
    const auto lower = [](Plain<double> square) {
      for (Index col = 0; col < square.cols; ++col) std::fill_n(&square(0, col), col, 0);
      return square;
    };
    const Plain<double> found = on_any_threads([&](Device& device) {
      const Padded<double> result(device, Plain<double>(matrix.cols, matrix.cols, 1));
      device.launch(Gram<double>{*result, *Padded<double>(device, matrix), 1});
      return lower(to_plain(device, *result));
    });
    Plain<double> expected = times(transpose(matrix), matrix);
    for (double& value : expected.values) value += 1;
    EXPECT_LE(rms_difference(found, lower(expected)), 1e-11) << n;
  }
}

TEST(AlgebraInPieces, EigenpairsRebuildTheMatrix) {
  std::mt19937 random(7);
  for (const Index n : {1, 2, 17, 33, 391}) {
    const Plain<double> factor = gaussian<double>(n, lesser<Index>(n, 150), random);
    const Plain<double> matrix = times(factor, transpose(factor));
    const Plain<double> scaled_vectors = on_any_threads([&](Device& device) {
      const Padded<double> work(device, matrix);
      const Buffer<double> values = device.buffer<double>(n);
      device.launch(SymmetricEigen{*work, *values, 1e-9});
      const std::vector<double> largest = device.download(values->part(n - factor.cols, factor.cols));
      Plain<double> vectors = to_plain(device, (*work).col_range(n - factor.cols, factor.cols));
      for (Index at = 0; at < n * factor.cols; ++at) vectors.values[at] *= std::sqrt(largest[at / n]);
      return vectors;
    });
    EXPECT_LE(rms_difference(times(scaled_vectors, transpose(scaled_vectors)), matrix), 1e-11) << n;
  }
}

TEST(AlgebraInPieces, TallMatricesOfLowRankAreFactorised) {
  std::mt19937 random(8);
  constexpr Index kCols = 35;
  const Plain<float> matrix =
      times(gaussian<float>(16001, 9, random), gaussian<float>(9, kCols, random)).as<float>();
  const Plain<float> q = on_any_threads([&](Device& device) {
    const Padded<float> work(device, matrix);
    device.launch(Orthonormalize{*work});
    return to_plain(device, *work);
  });
  Plain<double> identity(kCols, kCols);
  for (Index k = 0; k < kCols; ++k) identity(k, k) = 1;
  EXPECT_LE(rms_difference(times(transpose(q), q), identity), 1e-6);
  EXPECT_LE(rms_difference(times(q, times(transpose(q), matrix)), matrix), 1e-5);

  const Plain<float> scaled_vectors = on_any_threads([&](Device& device) {
    const Matrix<float> right = device.matrix<float>(kCols, kCols);
    const Buffer<float> values = device.buffer<float>(kCols);
    device.launch(RightSvd{*Padded<float>(device, matrix), *values, *right});
    const std::vector<float> sigma = device.download(*values);
    Plain<float> vectors = to_plain(device, *right);
    for (Index at = 0; at < kCols * kCols; ++at) vectors.values[at] *= sigma[at % kCols];
    return vectors;
  });
  const Plain<double> gram = times(transpose(matrix), matrix);
  EXPECT_LE(rms_difference(times(transpose(scaled_vectors), scaled_vectors), gram), 1e-5 * rms(gram));
}

}  // namespace
}  // namespace rpca::test

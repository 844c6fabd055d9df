// The tuned passes against the portable ones, on shapes that reach each way of dividing a tile.

#include "kernels/portable/alm.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/plain_matrix.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(TunedAlm);

constexpr float kThreshold = 20;

struct Shape {
  Index rows;
  Index cols;
  Index rank;
};

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << shape.rows << " x " << shape.cols << ", rank " << shape.rank;
}

Plain<float> spread(Index rows, Index cols, double mean, double deviation, std::mt19937& random) {
  Plain<float> result = gaussian<float>(rows, cols, random);
  for (float& value : result.values) value = static_cast<float>(mean + deviation * value);
  return result;
}

/// Some entries lie within the threshold of L and some beyond it. Float data has missing entries too.
template <class T>
Plain<T> random_data(const Shape& shape, std::mt19937& random) {
  Plain<T> data(shape.rows, shape.cols);
  for (T& value : data.values) {
    value = static_cast<T>(random() % 50);
    if constexpr (std::is_floating_point_v<T>) value = random() % 9 == 0 ? NAN : value;
  }
  return data;
}

class RandomStep {
 public:
  RandomStep(Device& device, Index cols, Index rank, std::mt19937& random)
      : to_scores_(device, spread(cols, rank, 0, 0.8 / std::sqrt(cols), random)),
        basis_(device, spread(cols, rank, 0, 0.8 / std::sqrt(rank + 1), random)) {}

  AlmStep operator*() const { return {*to_scores_, *basis_, 0.6F, kThreshold}; }

 private:
  Padded<float> to_scores_;
  Padded<float> basis_;
};

template <class Operation>
void run(Device& device, const Operation& operation, bool is_tuned) {
  if (is_tuned) return device.launch(operation);
  operation.run_portable(device);
}

void expect_totals_match(const std::vector<double>& tuned, const std::vector<double>& portable) {
  for (std::size_t k = 0; k < portable.size(); ++k)
    EXPECT_NEAR(tuned[k], portable[k], 1e-3 * portable[k]) << k;
}

template <class T>
void expect_sweeps_match(Device& device, const Shape& shape) {
  SCOPED_TRACE(shape);
  std::mt19937 random(shape.rows);
  const Padded<T> data(device, random_data<T>(shape, random));
  const Plain<float> before = spread(shape.rows, shape.cols, 10, 15, random);
  const RandomStep step(device, shape.cols, shape.rank, random);
  Plain<float> states[2];
  std::vector<double> totals[2];
  const Padded<double> gram(device, Plain<double>(shape.cols, shape.cols));
  for (const bool is_tuned : {false, true}) {
    const Padded<float> state(device, before);
    const Padded<double> sums(device, Plain<double>(kAlmTotals, 1, 1));
    device.upload(Plain<double>(shape.cols, shape.cols, 7).values, *gram);
    run(device, AlmSweep<T>{*data, *state, *step, shape.rank, *gram, (*sums).col(0)}, is_tuned);
    states[is_tuned] = to_plain(device, *state);
    totals[is_tuned] = device.download(*sums);
  }
  // A twin may round the clipped part to 16 bits.
  EXPECT_LE(rms_difference(states[1], states[0]), kThreshold / 60000);
  expect_totals_match(totals[1], totals[0]);

  // Its Gram matrix must then be that of the state that it stored, to far more than 16 bits.
  const Plain<double> found = to_plain(device, *gram);
  Plain<double> expected = times(transpose(states[1]), states[1]);
  for (Index col = 0; col < shape.cols; ++col) {
    for (Index row = 0; row < shape.cols; ++row) expected(row, col) = row < col ? 7 : expected(row, col) + 7;
  }
  // But the CPU rounds the terms of a tall 8-bit matrix, each to about a part in 5,000.
  const bool is_rounded =
      device.name() == "cpu" && std::is_same_v<T, std::uint8_t> && shape.rows >= 16 * shape.cols;
  EXPECT_LE(rms_difference(found, expected), (is_rounded ? 2e-4 : 1e-6) * rms(expected));
}

TEST_P(TunedAlm, SweepMatchesThePortableOne) {
  for (const Shape& shape : {Shape{1, 1, 1},
                             {67, 5, 0},
                             {131, 17, 9},
                             {259, 77, 77},
                             {70, 401, 139},
                             {66'001, 3, 2},
                             {1536, 50, 13}}) {
    expect_sweeps_match<std::uint8_t>(device(), shape);
  }
  expect_sweeps_match<std::uint16_t>(device(), {193, 31, 4});
  expect_sweeps_match<float>(device(), {193, 131, 25});
  expect_sweeps_match<float>(device(), {21, 801, 3});
}

template <class T>
void expect_replays_match(Device& device, const Shape& shape, bool has_state_and_sparse) {
  SCOPED_TRACE(shape);
  std::mt19937 random(shape.cols);
  const Padded<T> data(device, random_data<T>(shape, random));
  const Padded<float> state(device, spread(shape.rows, shape.cols, 10, 15, random));
  std::vector<RandomStep> owners;
  std::vector<AlmStep> steps;
  for (const Index rank : {Index{1}, Index{0}, shape.rank, (shape.rank + 1) / 2}) {
    steps.push_back(*owners.emplace_back(device, shape.cols, rank, random));
  }
  Plain<float> low_ranks[2];
  Plain<float> sparses[2];
  std::vector<double> totals[2];
  for (const bool is_tuned : {false, true}) {
    const Padded<float> low_rank(device, Plain<float>(shape.rows, shape.cols, NAN));
    const Padded<float> sparse(device, Plain<float>(shape.rows, shape.cols, -1));
    const Padded<double> sums(device, Plain<double>(kAlmTotals + steps.back().rank(), 1, 1));
    AlmReplay<T> replay{*data, {}, steps, *low_rank, {}, (*sums).col(0)};
    if (has_state_and_sparse) {
      replay.state = *state;
      replay.sparse = *sparse;
    }
    run(device, replay, is_tuned);
    low_ranks[is_tuned] = to_plain(device, *low_rank);
    sparses[is_tuned] = to_plain(device, *sparse);
    totals[is_tuned] = device.download(*sums);
  }
  // The CPU makes the steps before the last in 16-bit integers, for 8-bit data of some rank.
  if (device.name() == "cpu" && std::is_same_v<T, std::uint8_t> && shape.rank >= 8 && shape.cols <= 512) {
    constexpr double kRounding = 0.05;
    EXPECT_LE(rms_difference(low_ranks[1], low_ranks[0]), kRounding);
    // Each total is a norm, so the rounding of its terms bounds its change.
    for (Index k = 0; k < std::ssize(totals[0]); ++k) {
      const auto terms = static_cast<double>(k < kAlmTotals ? shape.rows * shape.cols : shape.rows);
      const double power = k == kAbsoluteRest ? 1 : 0.5;
      EXPECT_NEAR(std::pow(totals[1][k] / terms, power), std::pow(totals[0][k] / terms, power), kRounding)
          << k;
    }
    return;
  }
  EXPECT_LE(rms_difference(low_ranks[1], low_ranks[0]), 1e-5 * rms(low_ranks[0]));
  // An entry right at the threshold may count as an outlier on one side only.
  Index differing = 0;
  for (std::size_t k = 0; k < sparses[0].values.size(); ++k) {
    differing += std::abs(sparses[1].values[k] - sparses[0].values[k]) < 1e-3 ? 0 : 1;
  }
  EXPECT_LE(differing, shape.rows * shape.cols / 10000);
  expect_totals_match(totals[1], totals[0]);
}

TEST_P(TunedAlm, ReplayMatchesThePortableOne) {
  // The last shape is too wide for any GPU's shared memory.
  for (const Shape& shape :
       {Shape{1, 1, 1}, {131, 17, 9}, {259, 77, 77}, {70, 401, 290}, {35, 1501, 11}, {9, 4001, 2}}) {
    expect_replays_match<std::uint8_t>(device(), shape, shape.cols != 77);
  }
  expect_replays_match<std::uint16_t>(device(), {193, 31, 4}, false);
  expect_replays_match<std::uint16_t>(device(), {259, 77, 77}, true);
  expect_replays_match<float>(device(), {193, 131, 25}, true);
}

}  // namespace
}  // namespace rpca::test

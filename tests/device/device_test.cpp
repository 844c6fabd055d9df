// What every back end owes its callers: copies, launches of any extent, and streams on other threads.

#include "tests/support/device_test.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "kernels/portable/background_kernels.hpp"
#include "kernels/portable/elementwise.hpp"
#include "kernels/portable/matrix_kernels.hpp"
#include "tests/support/plain_matrix.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(Devices);

Plain<std::uint8_t> random_bytes(Index rows, Index cols) {
  std::minstd_rand random(rows);
  Plain<std::uint8_t> result(rows, cols);
  for (std::uint8_t& value : result.values) value = static_cast<std::uint8_t>(random() >> 8);
  return result;
}

TEST_P(Devices, CopiesSurviveAnyPitchAndSize) {
  // Runs longer than a staging buffer, more runs than fit one, and pitches above the emulator's limit.
  for (const auto& [rows, cols] : {std::pair<Index, Index>{1, 1}, {1, 700}, {9'000'001, 2}, {30'011, 601}}) {
    const Plain<std::uint8_t> expected = random_bytes(rows, cols);
    const Padded<std::uint8_t> first(device(), expected);
    const Matrix<std::uint8_t> second = device().matrix<std::uint8_t>(rows + 1, cols);
    device().copy(*first, second->row_range(1, rows));
    EXPECT_TRUE(device().download(second->row_range(1, rows)) == expected.values) << rows << " x " << cols;
  }
}

TEST_P(Devices, TasksSideBySideKeepTheirScratchApart) {
  constexpr Index kTasks = 40;
  constexpr Index kRows = 100'000;
  const Matrix<AnchorSet> results = device().matrix<AnchorSet>(kRows, kTasks);
  device().for_each(kTasks, [&](Device& own, Index task) {
    const Matrix<AnchorSet> scratch = own.matrix<AnchorSet>(kRows, 1, kScratch);
    own.launch(Fill<AnchorSet>{*scratch, static_cast<AnchorSet>(task)});
    own.copy(*scratch, results->col_range(task, 1));
  });
  for (Index task = 0; task < kTasks; ++task)
    EXPECT_EQ(std::ranges::count(device().download(results->col(task)), task), kRows);
}

template <class T>
void expect_transposed(Device& device, Index rows, Index cols) {
  std::minstd_rand random(rows);
  Plain<T> matrix(rows, cols);
  for (T& value : matrix.values) value = static_cast<T>(random() >> 8);
  const Padded<T> from(device, matrix);
  const Padded<T> to(device, Plain<T>(cols, rows));
  device.launch(Transpose<T>{*from, *to});
  EXPECT_TRUE(device.download(*to) == transpose(matrix).values) << rows << " x " << cols;
}

TEST_P(Devices, TransposesTakeAnyShape) {
  for (const auto& [rows, cols] : {std::pair{1, 40}, {3, 5}, {16, 16}, {17, 131}, {301, 259}}) {
    expect_transposed<std::uint8_t>(device(), rows, cols);
    expect_transposed<std::uint16_t>(device(), rows, cols);
    expect_transposed<float>(device(), rows, cols);
  }
}

TEST_P(Devices, ClearLeavesThePaddingAlone) {
  for (const Index rows : {5, 1'100'000}) {
    const Padded<std::uint8_t> matrix(device(), Plain<std::uint8_t>(rows, 3, 9));
    device().clear((*matrix).block(1, 1, rows - 2, 2));
    const std::vector<std::uint8_t> found = device().download(*matrix);
    EXPECT_EQ(std::accumulate(found.begin(), found.end(), Index{0}), 9 * (rows + 4));
    EXPECT_EQ(found[rows + 1], 0);
  }
}

TEST_P(Devices, HostMemoryMayBeReusedAsSoonAsAnUploadReturns) {
  constexpr Index kRows = 700'000;
  const Matrix<std::int32_t> matrix = device().matrix<std::int32_t>(kRows, 7);
  std::vector<std::int32_t> column(kRows);
  for (int col = 0; col < 7; ++col) {
    std::fill(column.begin(), column.end(), col);
    device().upload(column, matrix->col(col));
  }
  EXPECT_EQ(device().download(matrix->row_range(17, 1)), (std::vector<std::int32_t>{0, 1, 2, 3, 4, 5, 6}));
}

TEST_P(Devices, LaunchesCoverThinAndEmptyExtents) {
  // The last is more blocks than a grid may have in y.
  for (const auto& [rows, cols] :
       {std::pair<Index, Index>{0, 3}, {3, 0}, {1, 999}, {999, 1}, {3, 77}, {129, 65'539}}) {
    const Plain<std::uint8_t> bytes = random_bytes(rows, cols);
    const Padded<std::uint8_t> from(device(), bytes);
    const Matrix<float> to = device().matrix<float>(rows, cols);
    device().launch(ToFloat<std::uint8_t>{*from, *to});
    EXPECT_TRUE(device().download(*to) == bytes.as<float>().values) << rows << " x " << cols;
  }
}

TEST_P(Devices, AnyThreadMayUseADeviceOrItsFork) {
  const std::unique_ptr<Device> fork = device().fork();
  Buffer<std::int32_t> values;
  std::thread([&] {
    values = fork->buffer<std::int32_t>(3);
    fork->upload(std::vector<std::int32_t>{4, 5, 6}, *values);
    fork->synchronize();
  }).join();
  std::thread([&] { device().launch(ExclusiveScan{*values}); }).join();
  std::thread([&] { EXPECT_EQ(device().download(*values), (std::vector<std::int32_t>{0, 4, 9})); }).join();
}

TEST_P(Devices, AnImpossibleAllocationIsOutOfMemory) {
  EXPECT_THROW(device().buffer<char>(Index{1} << 50), OutOfMemory);
  EXPECT_GT(device().free_memory(), 0);
}

}  // namespace
}  // namespace rpca::test

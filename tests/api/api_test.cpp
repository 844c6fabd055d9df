// What only a C++ caller meets. tests/python takes the same library through many more inputs.

#include <gmock/gmock.h>

#include <sys/wait.h>

#include <algorithm>
#include <random>
#include <utility>

#include "host/rpca/row_sample.hpp"
#include "rpca/rpca.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/scratch_folder.hpp"

namespace rpca {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t kRows = 90;
constexpr std::int64_t kCols = 40;
constexpr const char* kSmallCamera = "simulated:trial1/cam1:width=96:height=72:frames=30";

/// A matrix of rank 1, and the same with outliers.
struct Planted {
  std::vector<double> low_rank;
  std::vector<double> data;

  explicit Planted(Order order) : low_rank(kRows * kCols), data(kRows * kCols) {
    std::mt19937 random(1);
    for (std::int64_t row = 0; row < kRows; ++row) {
      for (std::int64_t col = 0; col < kCols; ++col) {
        const std::int64_t at = order == Order::kC ? row * kCols + col : row + col * kRows;
        low_rank[at] = 1e3 * (2 + std::sin(row)) * (2 + std::cos(col));
        data[at] = low_rank[at] + (random() % 30 == 0 ? 5e3 : 0);
      }
    }
  }
};

DEVICE_SUITE(Api);

TEST_P(Api, DecomposesAMatrixWhereItLies) {
  for (const Order order : {Order::kC, Order::kFortran}) {
    const Planted planted(order);
    const Array matrix = to_device({planted.data.data(), {kRows, kCols}, order}, GetParam());
    const Decomposition parts = decompose(matrix, {}, {.device = GetParam()});
    EXPECT_EQ(parts.low_rank.gpu.has_value(), GetParam() == "cuda");
    EXPECT_EQ(parts.summary.rank, 1);
    const Array low_rank = to_device(parts.low_rank, "cpu");
    const std::span<const double> values = low_rank.values<double>();
    EXPECT_THAT(std::vector(values.begin(), values.end()),
                testing::Pointwise(testing::DoubleNear(0.1), planted.low_rank));
  }
}

/// Whole numbers of rank 1, up to 100 times `unit`, with outliers.
template <class T>
void expect_whole_numbers_recovered(const std::string& device, int unit) {
  std::vector<float> truth(kRows * kCols);
  std::vector<T> data(truth.size());
  for (std::int64_t at = 0; at < kRows * kCols; ++at) {
    truth[at] = static_cast<float>(unit * (6 + at / kCols % 5) * (6 + at % 5));
    data[at] = static_cast<T>(at % 31 == 0 ? 0 : truth[at]);
  }
  const Decomposition parts =
      decompose(to_device({data.data(), {kRows, kCols}}, device), {}, {.device = device});
  const Array low_rank = to_device(parts.low_rank, "cpu");
  const std::span<const float> values = low_rank.values<float>();
  EXPECT_THAT(std::vector(values.begin(), values.end()),
              testing::Pointwise(testing::FloatNear(0.1F * static_cast<float>(unit)), truth));
}

TEST_P(Api, DecomposesEveryNarrowTypeWhereItLies) {
  expect_whole_numbers_recovered<std::uint8_t>(GetParam(), 1);
  expect_whole_numbers_recovered<std::uint16_t>(GetParam(), 300);
  expect_whole_numbers_recovered<float>(GetParam(), 7000);
}

TEST_P(Api, SolvesTheCallersMemoryInPlace) {
  Planted planted(Order::kC);
  std::vector<float> sparse(planted.data.size());
  const Array matrix(planted.data.data(), {kRows, kCols});
  decompose_into(matrix, matrix, {sparse.data(), {kRows, kCols}}, {}, {.device = GetParam()});
  EXPECT_THAT(planted.data, testing::Pointwise(testing::DoubleNear(0.1), planted.low_rank));
  EXPECT_NEAR(std::ranges::max(sparse), 5e3, 0.1);
}

TEST(ApiArrays, ThatCannotBeUsedAreRefused) {
  const std::vector<float> fixed(6, 1);
  std::vector<float> free(6);
  const Array matrix(fixed.data(), {2, 3});
  const auto refused = [](const char* text) { return ThrowsMessage<InputError>(HasSubstr(text)); };
  EXPECT_THAT([&] { decompose_into(matrix, matrix, {free.data(), {2, 3}}); }, refused("writable"));
  EXPECT_THAT([&] { decompose({fixed.data(), {-2, -3}}); }, refused("no array has the shape"));
  EXPECT_THAT([&] { decompose({static_cast<float*>(nullptr), {2, 3}}); }, refused("no memory"));
  EXPECT_THAT([&] { matrix.values<double>(); }, refused("another type"));
}

TEST(ApiJobs, TakeEveryKindOfSetting) {
  const test::ScratchFolder folder;
  const Results results = separate(kSmallCamera,
                                   {{"save", {"mask", "background"}},
                                    {"method", "svd"},
                                    {"separation.rank", 2},
                                    {"separation.colour", false},
                                    {"video.scale", 0.5},
                                    {"video.crop", {0, 0, 80, 60}},
                                    {"output", folder / "a, b"}},
                                   {.device = "cpu", .threads = 1});
  EXPECT_EQ(results.folder(), folder / "a, b");
  EXPECT_THAT(results.array("background").shape, testing::ElementsAre(30, 30, 40));
  EXPECT_THAT(test::read_file(results.file("config.yaml")),
              testing::AllOf(HasSubstr("rank: 2"), HasSubstr("colour: false"), HasSubstr("threads: 1")));
  EXPECT_THAT(results.summary(), HasSubstr(R"("method": "svd")"));
}

TEST(ApiJobs, WriteAMatrixAgainWhenItsSampleMisled) {
  constexpr std::int64_t kTall = 9001;
  constexpr std::int64_t kWide = 12;
  std::mt19937 random(1);
  std::vector<std::uint8_t> entries(kTall * kWide);
  for (std::uint8_t& entry : entries) entry = 100 + random() % 40;
  for (const Index row : spread_rows(kTall, 4096)) std::fill_n(&entries[row * kWide], kWide, 120);
  const Array matrix(entries.data(), {kTall, kWide});
  const Decomposition parts = decompose(matrix, {.accuracy = Accuracy::kFast}, {.device = "cpu"});
  ASSERT_GT(parts.summary.sampled_rows, 4096);
  const Array written = run("decompose", matrix, {{"accuracy", "fast"}}, {.device = "cpu"}).array("sparse");
  EXPECT_TRUE(std::ranges::equal(written.values<float>(), parts.sparse.values<float>()));
}

TEST(ApiJobs, LeaveNoTemporaryFilesAndArraysThatLast) {
  std::optional<Results> results = separate(kSmallCamera, {}, {.device = "cpu"});
  const std::filesystem::path folder = results->folder();
  const Array mask = results->array("mask");
  results.reset();
  EXPECT_FALSE(std::filesystem::exists(folder.parent_path()));
  EXPECT_EQ(std::ranges::max(mask.values<std::uint8_t>()), 255);
}

TEST(ApiJobs, TakeTheTextsOfATableAsTheyAre) {
  using Texts = std::vector<std::string>;
  const Table points{
      {{"frame", Texts{"0", "1", "2"}}, {"x", Texts{"-1.5", "-1.5", "+1.5"}}, {"y", Texts(3, "-2")}}};
  for (const char* name : {"-a", "b, \"c\"", "007"}) {
    const Table labelled{
        {{"frame", Texts{"0"}}, {"particle", Texts{name}}, {"x", Texts{"-1.5"}}, {"y", Texts{"-2"}}}};
    const Table tracks = link(points, {{"init", labelled}}, {.device = "cpu"}).table("tracks");
    EXPECT_EQ(tracks.column<std::string>("particle").at(0), name);
    EXPECT_EQ(tracks.column<double>("x").at(0), -1.5);
    EXPECT_EQ(tracks.column<std::int64_t>("frame").at(0), 0);
  }
}

TEST(ApiJobs, OneExceptionEndsEveryRunOfABatch) {
  struct Enough {};
  const test::ScratchFolder folder;
  const auto config =
      folder.write("job.yaml", std::string("job: separate\noutput: out\nworkers: 2\ninput: ") + kSmallCamera +
                                   "\nbatch: {sweep: {separation.min_area: [1, 2, 3, 4]}}");
  int notes = 0;
  const auto cancel_once = [&](const std::string&) {
    if (++notes == 1) throw Enough();
  };
  EXPECT_THROW(run_config(config, {}, {.device = "cpu", .on_note = cancel_once}), Enough);
  EXPECT_EQ(notes, 1);
  EXPECT_FALSE(std::filesystem::exists(folder / "out/min_area=4"));
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a child process is left";
}

TEST(ApiJobs, AreCancelledByAnExceptionAtAnyReport) {
  struct Enough {};
  for (const char* job : {"separate", "track"}) {
    for (const double share : {0.0, 0.3, 0.7}) {
      const auto cancel = [&](double done) {
        if (done >= share) throw Enough();
      };
      EXPECT_THROW(run(job, kSmallCamera, {}, {.device = "cpu", .threads = 3, .on_progress = cancel}), Enough)
          << job << " at " << share;
    }
  }
}

}  // namespace
}  // namespace rpca

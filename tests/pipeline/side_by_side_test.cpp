#include "host/pipeline/side_by_side.hpp"

#include <gmock/gmock.h>

#include <latch>

#include "host/device/open_device.hpp"

namespace rpca::test {
namespace {

constexpr Index kJobBytes = 1000;

class SideBySide : public testing::Test {
 protected:
  std::unique_ptr<Device> device_ = open_device("cpu", 2);
  std::vector<double> reports_;
  JobContext context_{{*device_, 2, kJobBytes},
                      {.progress = [this](double done) { reports_.push_back(done); }}};
};

TEST_F(SideBySide, PartsShareTheMemoryAndReportAsOneJob) {
  std::latch both(2);
  run_side_by_side(context_, 2, kJobBytes / 2, [&](JobContext& own, Index part, const Progress& progress) {
    both.arrive_and_wait();
    EXPECT_EQ(own.memory_cap(), kJobBytes / 2);
    own.warn("part " + std::to_string(part));
    own.add_time("work", 21);
    for (const double done : {0.5, 1.0}) progress.report(done);
  });
  EXPECT_THAT(reports_, testing::ElementsAre(0.25, 0.5, 0.75, 1));
  EXPECT_THAT(context_.warnings(), testing::UnorderedElementsAre("part 0", "part 1"));
  EXPECT_THAT(context_.finish_summary(), testing::HasSubstr("\"work\": 42"));
}

TEST_F(SideBySide, PartsTakeTurnsWhenMemoryIsShort) {
  std::vector<Index> caps;
  run_side_by_side(context_, 3, kJobBytes / 2 + 1,
                   [&](JobContext& own, Index, const Progress&) { caps.push_back(own.memory_cap()); });
  EXPECT_EQ(caps, std::vector<Index>(3, kJobBytes));
}

TEST_F(SideBySide, AFailureEndsTheOthersAndIsTheOneReported) {
  const auto part = [](JobContext&, Index index, const Progress& progress) {
    if (index == 1) throw InputError("damaged");
    while (true) progress.report(0);
  };
  EXPECT_THAT([&] { run_side_by_side(context_, 2, 0, part); },
              testing::ThrowsMessage<InputError>(testing::StrEq("damaged")));
}

}  // namespace
}  // namespace rpca::test

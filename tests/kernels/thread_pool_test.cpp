#include "kernels/core/thread_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <latch>

namespace rpca::test {
namespace {

TEST(ThreadPool, RunsEveryNestedTaskOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    constexpr Index kSide = 17;
    std::vector<int> visits(kSide * kSide * kSide);
    pool.run(kSide, [&](Index a) {
      pool.run(kSide,
               [&](Index b) { pool.run(kSide, [&](Index c) { ++visits[(a * kSide + b) * kSide + c]; }); });
    });
    EXPECT_EQ(std::ranges::count(visits, 1), std::ssize(visits)) << threads;
  }
}

TEST(ThreadPool, AThreadThatHasNoTaskLeftHelpsTheOthers) {
  for (const Index busy : {0, 1}) {
    ThreadPool pool(2);
    std::latch outer(2);
    std::latch inner(2);
    std::array<std::thread::id, 2> helpers;
    pool.run(2, [&](Index task) {
      outer.arrive_and_wait();
      if (task != busy) return;
      pool.run(2, [&](Index part) {
        helpers[part] = std::this_thread::get_id();
        inner.arrive_and_wait();
      });
    });
    EXPECT_NE(helpers[0], helpers[1]);
  }
}

TEST(ThreadPool, RethrowsWhatALoopWouldHaveThrown) {
  ThreadPool pool(2);
  std::latch later_one_failed(1);
  try {
    pool.run(100, [&](Index task) {
      if (task == 0) later_one_failed.wait();
      if (task == 1) later_one_failed.count_down();
      throw Error(std::to_string(task));
    });
    FAIL() << "nothing was thrown";
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "0");
  }
}

}  // namespace
}  // namespace rpca::test

#include <gtest/gtest.h>

#include <random>

#include "fuzzing.hpp"
#include "tests/support/scratch_folder.hpp"

namespace rpca::fuzz {
namespace {

struct Target {
  /// Of its folder of seeds.
  const char* name;
  bool (*try_input)(std::string_view);
};

using Seeds = testing::TestWithParam<Target>;

// A seed that its parser refuses would keep the fuzzer from all that lies behind the refusal.
TEST_P(Seeds, AreAcceptedAndDamageIsNoFault) {
  constexpr int kDamagedCopies = 20;
  int seeds = 0;
  for (const auto& seed :
       std::filesystem::directory_iterator(std::filesystem::path(RPCA_SEEDS) / GetParam().name)) {
    ++seeds;
    const std::string whole = test::read_file(seed);
    EXPECT_TRUE(GetParam().try_input(whole)) << seed;
    std::mt19937 random(1);
    for (int copy = 0; copy < kDamagedCopies; ++copy) {
      std::string damaged = whole;
      const char letter = whole[random() % whole.size()];
      damaged[random() % whole.size()] = letter;
      if (copy % 2 == 1) damaged.resize(random() % whole.size());
      EXPECT_NO_THROW(GetParam().try_input(damaged)) << seed << ", copy " << copy;
    }
  }
  EXPECT_GT(seeds, 0);
}

INSTANTIATE_TEST_SUITE_P(, Seeds,
                         testing::Values(Target{"arrays", try_arrays}, Target{"config", try_config},
                                         Target{"models", try_models}, Target{"tables", try_tables}),
                         [](const auto& instance) { return instance.param.name; });

}  // namespace
}  // namespace rpca::fuzz

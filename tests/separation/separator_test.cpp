#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "host/device/open_device.hpp"
#include "kernels/portable/object_filter.hpp"
#include "painted_video.hpp"
#include "tests/support/device_test.hpp"

namespace rpca::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using Painter = std::function<double(double x, double y, Index frame)>;
using Video = PaintedVideo<std::uint8_t>;

constexpr Index kWidth = 83;
constexpr Index kHeight = 61;

DEVICE_SUITE(Separator);

double scene(double x, double y) {
  return 110 + 25 * std::sin(0.9 * x + 2 * std::sin(0.23 * y)) +
         25 * std::sin(0.7 * y + 3 * std::cos(0.17 * x));
}

bool in_disc(double x, double y, double centre_x, double centre_y) {
  return std::hypot(x - centre_x, y - centre_y) < 7;
}

/// A disc that goes round and round.
bool in_mover(double x, double y, Index frame) {
  const double angle = 0.37 * static_cast<double>(frame);
  return in_disc(x, y, 41 + 28 * std::cos(angle), 30 + 18 * std::sin(angle));
}

Video paint(Index frames, const Painter& painter, double noise = 2, Index width = kWidth,
            Index height = kHeight) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  Video video{{width, height, frames}};
  video.luma.fill([&](Index x, Index y, Index frame) {
    const double value = painter(static_cast<double>(x), static_cast<double>(y), frame);
    return std::lround(std::clamp(value + noise * normal(random), 0.0, 255.0));
  });
  return video;
}

Video mover_over(Index frames, const Painter& background) {
  return paint(frames,
               [&](double x, double y, Index k) { return in_mover(x, y, k) ? 245 : background(x, y, k); });
}

Video mover(Index frames) {
  return mover_over(frames, [](double x, double y, Index /*frame*/) { return scene(x, y); });
}

template <class Shape>
double score(const PlainFrames<std::uint8_t>& mask, const Shape& shape, Index first = 0, Index count = -1) {
  const auto at_pixel = [&](Index x, Index y, Index k) {
    return shape(static_cast<double>(x), static_cast<double>(y), k);
  };
  return f_measure(mask, at_pixel, first, count < 0 ? mask.count : first + count);
}

Index frames_below(const PlainFrames<std::uint8_t>& mask, double least) {
  Index count = 0;
  for (Index frame = 0; frame < mask.count; ++frame)
    count += score(mask, in_mover, frame, 1) >= least ? 0 : 1;
  return count;
}

TEST_P(Separator, FindsAMoverAndTheSceneBehindIt) {
  const auto [mask, background, summary] = separate_painted(device(), mover(40));
  EXPECT_GE(score(mask, in_mover), 0.97);
  double worst = 0;
  for (Index pixel = 0; pixel < kWidth * kHeight; ++pixel) {
    const auto [y, x] = std::div(pixel, kWidth);
    worst = std::max(worst,
                     std::abs(background(x, y, 7) - scene(static_cast<double>(x), static_cast<double>(y))));
  }
  EXPECT_LE(worst, 5);
  EXPECT_EQ(summary.scenes.size(), 1);
  EXPECT_EQ(summary.chosen.stabilise, false);
  EXPECT_THAT(summary.warnings, testing::IsEmpty());
}

TEST_P(Separator, AnObjectThatRestsMostOfTheTimeStaysAndLeavesNoGhost) {
  const auto rester = [](double x, double y, Index frame) {
    return in_disc(x, y, 8 + 5 * static_cast<double>(std::min<Index>(frame, 12)), 30);
  };
  for (const double level : {10.0, 240.0}) {
    const Video video =
        paint(48, [&](double x, double y, Index k) { return rester(x, y, k) ? level : scene(x, y); });
    EXPECT_GE(score(separate_painted(device(), video).mask, rester), 0.96) << level;
  }
}

TEST_P(Separator, FollowsFlickerAndLightThatChangesSlowly) {
  const Video video = mover_over(60, [](double x, double y, Index frame) {
    const auto time = static_cast<double>(frame);
    return scene(x, y) * (1 + 0.006 * time * (x / kWidth - 0.5)) + 20 * std::sin(1.5 * time);
  });
  EXPECT_EQ(frames_below(separate_painted(device(), video).mask, 0.9), 0);
}

TEST_P(Separator, ACutOrALightSwitchedOnSpoilsNoFrame) {
  const Painter after[] = {
      [](double x, double y, Index /*frame*/) { return 210 - scene(y + 9, x); },
      [](double x, double y, Index /*frame*/) { return 0.3 * scene(x, y); },
      [](double x, double y, Index /*frame*/) { return scene(x, y) * (0.6 + 0.6 * x / kWidth); },
      [](double x, double y, Index /*frame*/) {
        return scene(x, y) + 45 * std::exp(-(x * x + y * y) / 1500);
      }};
  for (const Painter& other : after) {
    const Video video =
        mover_over(50, [&](double x, double y, Index k) { return k < 27 ? scene(x, y) : other(x, y, k); });
    EXPECT_EQ(frames_below(separate_painted(device(), video).mask, 0.85), 0) << &other - after;
  }
}

TEST(SeparatorOnCpu, AShortShotInALongVideoGetsItsOwnBackground) {
  const Video video = mover_over(900, [](double x, double y, Index frame) {
    return frame == 700 ? 255 : frame >= 350 && frame < 385 ? 210 - scene(y + 9, x) : scene(x, y);
  });
  const auto [mask, background, summary] = separate_painted(*open_device("cpu"), video);
  EXPECT_EQ(frames_below(mask, 0.9), 1);
  EXPECT_THAT(summary.warnings, Contains(HasSubstr("1 of 900 frames")));
}

TEST_P(Separator, EachPixelHasItsOwnNoiseLevel) {
  std::mt19937 random(2);
  const Video video = mover_over(48, [&](double x, double y, Index /*frame*/) {
    return scene(x, y) + (y > 36 ? std::normal_distribution<double>(0, 16)(random) : 0);
  });
  EXPECT_GE(score(separate_painted(device(), video).mask, in_mover), 0.93);
}

TEST_P(Separator, TellsAShadowFromItsObject) {
  const Video video = mover_over(40, [](double x, double y, Index frame) {
    return scene(x, y) * (in_mover(x + 11, y, frame) ? 0.55 : 1);
  });
  EXPECT_GE(score(separate_painted(device(), video).mask, in_mover), 0.88);
  EXPECT_LE(score(separate_painted(device(), video, {.drop_shadows = false}).mask, in_mover), 0.75);
}

TEST_P(Separator, ColourShowsWhatGrayHides) {
  Video video = paint(30, [](double /*x*/, double /*y*/, Index /*frame*/) { return 120; });
  video.chroma = {chroma_size(kWidth), chroma_size(kHeight), 30};
  video.chroma.fill([](Index x, Index y, Index frame) {
    return in_mover(2 * static_cast<double>(x) + 0.5, 2 * static_cast<double>(y) + 0.5, frame) ? 160 : 128;
  });
  EXPECT_GE(score(separate_painted(device(), video).mask, in_mover), 0.9);
  EXPECT_EQ(std::ranges::max(separate_painted(device(), video, {.colour = false}).mask.values), 0);
}

TEST_P(Separator, SteadiesAShakingCameraAndReportsInItsPixels) {
  const auto shaken = [](double x, double y, Index frame) {
    const auto time = static_cast<double>(frame);
    const double u = x + 2.5 * std::sin(1.7 * time);
    const double v = y + 2 * std::cos(2.3 * time);
    return in_mover(x, y, frame) ? 245 : scene(0.5 * u + 3 * std::sin(0.05 * v), 0.5 * v + 0.002 * u * u);
  };
  const auto [mask, background, summary] = separate_painted(device(), paint(24, shaken, 1, 160, 120));
  EXPECT_TRUE(summary.is_stabilised);
  EXPECT_GE(score(mask, in_mover), 0.93);
}

TEST_P(Separator, FindsAFaintObjectInDeepImages) {
  PaintedVideo<std::uint16_t> video{{kWidth, kHeight, 30}};
  std::mt19937 random(3);
  video.luma.fill([&](Index x, Index y, Index frame) {
    return 30000 + random() % 9 + (in_mover(static_cast<double>(x), static_cast<double>(y), frame) ? 60 : 0);
  });
  EXPECT_GE(score(separate_painted(device(), video).mask, in_mover), 0.97);
  EXPECT_GE(score(separate_painted(device(), video, {.method = Method::kSvd, .rank = 1}).mask, in_mover),
            0.9);
}

TEST_P(Separator, ThePlainMethodsFindTheMover) {
  const Video video = mover(45);
  const auto score_of = [&](const SeparationOptions& options) {
    return score(separate_painted(device(), video, options).mask, in_mover);
  };
  EXPECT_GE(score_of({.method = Method::kPcp, .window = 30}), 0.9);
  EXPECT_GE(score_of({.method = Method::kSvd, .rank = 1}), 0.9);
  EXPECT_GE(score_of({.method = Method::kPca, .rank = 0, .svd = SvdSolver::kRandomized}), 0.9);
  // Differences of frames show each place twice.
  EXPECT_NEAR(score_of({.method = Method::kNaive}), 0.55, 0.12);
}

/// The same footage in 16-bit samples, with or without (neutral) chroma.
struct Storage {
  int gain;
  int offset;
  bool has_colour;

  PaintedVideo<std::uint16_t> store(const Video& video) const {
    PaintedVideo<std::uint16_t> deep{{video.luma.width, video.luma.height, video.luma.count}};
    deep.luma.fill([&](Index x, Index y, Index k) { return offset + gain * video.luma(x, y, k); });
    if (has_colour)
      deep.chroma = {chroma_size(video.luma.width), chroma_size(video.luma.height), video.luma.count, 32768};
    return deep;
  }
};

const Storage kStorages[] = {
    {1, 0, false}, {257, 0, false}, {16, 30000, false}, {16, 0, true}, {257, 0, true}};
const SeparationOptions kEveryMethod[] = {{.method = Method::kAlm},
                                          {.method = Method::kPcp},
                                          {.method = Method::kSvd, .rank = 1},
                                          {.method = Method::kPca, .rank = 0},
                                          {.method = Method::kNaive}};

TEST(SeparatorOnCpu, MasksDoNotDependOnHowSamplesAreStored) {
  const std::unique_ptr<Device> cpu = open_device("cpu");
  const Video video = mover(24);
  for (const SeparationOptions& options : kEveryMethod) {
    const auto plain = separate_painted(*cpu, video, options).mask;
    const auto in_plain = [&](Index x, Index y, Index k) { return plain(x, y, k) != 0; };
    for (const Storage& storage : kStorages) {
      const auto mask = separate_painted(*cpu, storage.store(video), options).mask;
      EXPECT_GE(f_measure(mask, in_plain, 0, mask.count), 0.99)
          << to_string(options.method) << ", storage " << &storage - kStorages;
    }
  }
}

TEST(SeparatorOnCpu, AGlowOnALargeOffsetIsNotTakenForALamp) {
  const Video video = paint(
      24,
      [](double x, double y, Index frame) {
        return 0.5 * scene(x, y) - 25 + (in_mover(x, y, frame) ? 150 : 0);
      },
      1);
  for (const int offset : {0, 32768}) {
    const auto mask = separate_painted(*open_device("cpu"), Storage{16, offset, false}.store(video)).mask;
    EXPECT_GE(score(mask, in_mover), 0.95) << offset;
  }
}

TEST(SeparatorOnCpu, MereNoiseIsNotForegroundAtAnyDepth) {
  const std::unique_ptr<Device> cpu = open_device("cpu");
  for (const double noise : {2.0, 8.0}) {
    // So plain a scene says nothing of the depth by its range.
    const Video video = paint(
        24, [](double x, double /*y*/, Index /*frame*/) { return 100 + x / 10; }, noise);
    for (const SeparationOptions& options : kEveryMethod) {
      SCOPED_TRACE(testing::Message() << to_string(options.method) << ", noise " << noise);
      EXPECT_EQ(std::ranges::max(separate_painted(*cpu, video, options).mask.values), 0);
      for (const Storage& storage : kStorages) {
        EXPECT_EQ(std::ranges::max(separate_painted(*cpu, storage.store(video), options).mask.values), 0)
            << "storage " << &storage - kStorages;
      }
    }
  }
}

TEST_P(Separator, VeryShortAndVerySmallClipsGiveAResult) {
  const auto fast = [](double x, double y, Index frame) { return in_mover(x, y, 5 * frame); };
  const Video three =
      paint(3, [&](double x, double y, Index k) { return fast(x, y, k) ? 245 : scene(x, y); });
  EXPECT_GE(score(separate_painted(device(), three).mask, fast), 0.95);
  for (const Method method : {Method::kAlm, Method::kPcp, Method::kSvd, Method::kPca, Method::kNaive}) {
    const auto [mask, background, summary] = separate_painted(device(), mover(1), {.method = method});
    EXPECT_EQ(std::ranges::max(mask.values), 0);
    EXPECT_THAT(summary.warnings, Contains(HasSubstr("fewer than 3 frames")));
    const Video black{{3, 2, 9}};
    EXPECT_EQ(std::ranges::max(separate_painted(device(), black, {.method = method}).mask.values), 0);
  }
}

TEST_P(Separator, ARegionLimitsTheMask) {
  const auto mask = separate_painted(device(), mover(30), {.region = {0, 0, 40, kHeight}}).mask;
  EXPECT_GE(score(mask, [](double x, double y, Index k) { return x < 40 && in_mover(x, y, k); }), 0.97);
}

TEST(SeparatorOnCpu, MemoryAndThreadsDoNotChangeTheResult) {
  const Video video = mover(70);
  const auto roomy = separate_painted(*open_device("cpu", 3), video);
  const auto tight =
      separate_painted(*open_device("cpu", 1), video, roomy.summary.chosen, {.memory_cap = 97 << 20});
  EXPECT_EQ(tight.mask.values, roomy.mask.values);
  EXPECT_EQ(tight.background.values, roomy.background.values);
  // A decoder for each of these threads would not fit.
  const SeparationRun many_cores{.threads = 500, .memory_cap = 128 << 20};
  EXPECT_EQ(separate_painted(*open_device("cpu"), video, {}, many_cores).mask.values, roomy.mask.values);
  EXPECT_THROW(separate_painted(*open_device("cpu"), video, {}, {.memory_cap = 1 << 20}), InputError);
}

TEST_P(Separator, TheObjectFilterAgreesWithItsPortableTwin) {
  std::mt19937 random(4);
  PlainFrames<std::uint8_t> evidence(37, 29, 3);
  evidence.fill(
      [&](Index /*x*/, Index /*y*/, Index /*frame*/) { return random() % 4 == 0 ? random() % 120 : 0; });
  PlainFrames<std::uint8_t> masks = evidence;
  for (std::uint8_t& value : masks.values) value = value > 0 ? 255 : 0;
  const PaddedFrames weights(device(), evidence);
  const PaddedFrames tuned(device(), masks);
  const PaddedFrames portable(device(), masks);
  device().launch(KeepObjects{*tuned, {*weights, 3}, 100});
  KeepObjects{*portable, {*weights, 3}, 100}.run_portable(device());
  EXPECT_EQ(tuned.download().values, portable.download().values);
  EXPECT_NE(tuned.download().values, masks.values);
  EXPECT_EQ(std::ranges::max(tuned.download().values), 255);
}

}  // namespace
}  // namespace rpca::test

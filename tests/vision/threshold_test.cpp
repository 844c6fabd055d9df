#include "host/vision/threshold.hpp"

#include <algorithm>
#include <random>
#include <set>
#include <span>

#include "kernels/portable/threshold.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/plain_frames.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(Threshold);

/// The split with least variance within the classes, which is another statement of Otsu's criterion.
template <class T>
int tightest_split(std::span<const T> pixels) {
  std::pair<double, int> best{INFINITY, 0};
  for (const int level : std::set<int>(pixels.begin(), pixels.end())) {
    double scatter = 0;
    for (const bool upper : {false, true}) {
      double count = 0;
      double sum = 0;
      for (const double value : pixels) {
        if ((value > level) != upper) continue;
        ++count;
        sum += value;
        scatter += value * value;
      }
      if (count > 0) scatter -= sum * sum / count;
    }
    best = std::min(best, {scatter, level});
  }
  return best.second;
}

template <class T>
void expect_otsu(Device& device) {
  std::mt19937 random(2);
  constexpr Index kTop = kLevels<T> - 1;
  const auto frames = PlainFrames<T>(19, 13, 4).fill([&](Index x, Index /*y*/, Index frame) {
    return x < 2 + frame ? kTop - random() % (kTop / 2) : random() % (kTop / (2 + 9 * frame));
  });
  const PaddedFrames<T> input(device, frames);
  const std::span<const T> pixels(frames.values);
  const std::vector<int> thresholds = otsu_per_frame<T>(device, *input);
  const Index size = frames.width * frames.height;
  for (Index frame = 0; frame < frames.count; ++frame) {
    EXPECT_EQ(thresholds[frame], tightest_split(pixels.subspan(frame * size, size)));
  }
  const auto histogram = device.matrix<LevelCount>(kLevels<T>, 1);
  const auto of_all = device.buffer<int>(1);
  device.clear(*histogram);
  device.launch(CountLevels<T>{(*input).matrix(), *histogram});
  device.launch(SplitHistograms{*histogram, *of_all});
  EXPECT_EQ(device.download(*of_all).front(), tightest_split(pixels));

  const auto masks = PaddedFrames<std::uint8_t>::shaped_like(device, frames);
  mask_above<T>(device, *input, thresholds, *masks);
  PlainFrames<std::uint8_t> expected = masks.download();
  expected.fill(
      [&](Index x, Index y, Index frame) { return frames(x, y, frame) > thresholds[frame] ? 255 : 0; });
  EXPECT_EQ(masks.download().values, expected.values);
}

TEST_P(Threshold, OtsuMinimisesTheVarianceWithinClasses) {
  expect_otsu<std::uint8_t>(device());
  expect_otsu<std::uint16_t>(device());
}

TEST_P(Threshold, AConstantFrameHasNoForeground) {
  const std::vector<int> levels{0, 9, 255};
  const PaddedFrames<std::uint8_t> input(
      device(),
      PlainFrames<std::uint8_t>(5, 3, 3).fill([&](Index, Index, Index frame) { return levels[frame]; }));
  EXPECT_EQ(otsu_per_frame<std::uint8_t>(device(), *input), levels);
}

TEST_P(Threshold, PortableHistogramsCountEveryPixel) {
  std::mt19937 random(3);
  const auto frames = PlainFrames<std::uint8_t>(101, 87, 2).fill([&](Index, Index, Index frame) {
    return frame == 0 ? 7 : random() % 20;
  });
  const PaddedFrames<std::uint8_t> input(device(), frames);
  for (const Index count : {1, 2}) {
    const auto histograms = device().matrix<LevelCount>(256, count);
    device().clear(*histograms);
    CountLevels<std::uint8_t>{(*input).matrix(), *histograms}.run_portable(device());
    std::vector<LevelCount> expected(256 * count);
    for (Index index = 0; index < std::ssize(frames.values); ++index) {
      ++expected[index / (frames.width * frames.height) % count * 256 + frames.values[index]];
    }
    EXPECT_EQ(device().download(*histograms), expected);
  }
}

}  // namespace
}  // namespace rpca::test

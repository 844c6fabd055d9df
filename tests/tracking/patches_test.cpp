#include <algorithm>
#include <random>

#include "host/tracking/footage.hpp"
#include "host/tracking/plain_locator.hpp"
#include "kernels/portable/background_kernels.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/plain_frames.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(Patches);
DEVICE_SUITE(PlainLocators);

using Byte = std::uint8_t;

TEST_P(Patches, InterpolateARampExactlyAndRepeatTheEdge) {
  PlainFrames<std::uint16_t> ramp(31, 20, 2);
  ramp.fill([](Index x, Index y, Index frame) { return 1000 * frame + 7 * x + 40 * y; });
  const PaddedFrames frames(device(), ramp);
  const GrayFrames view = FramesView<const std::uint16_t>(*frames);
  const std::vector<float> patch = download_patch(device(), view, {1, {15.3, 9.6}}, {11, 3, 1.5});
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 11; ++column) {
      EXPECT_NEAR(patch[row * 11 + column],
                  1000 + 7 * (15.3 + 1.5 * (column - 5)) + 40 * (9.6 + 1.5 * (row - 1)), 0.01);
    }
  }
  EXPECT_FLOAT_EQ(download_patch(device(), view, {0, {50, 50}}, {1, 1, 1}).front(), ramp(30, 19, 0));
}

template <class T>
void expect_tuned_cuts_match(Device& device, int brightest) {
  std::mt19937 random(3);
  const auto between = [&](double low, double high) {
    return static_cast<float>(std::uniform_real_distribution(low, high)(random));
  };
  for (int trial = 0; trial < 30; ++trial) {
    const auto size = [&](int most) { return static_cast<Index>(1 + random() % most); };
    PlainFrames<T> pictures(size(trial < 10 ? 3 : 60), size(trial < 10 ? 3 : 60), 2);
    pictures.fill([&](Index, Index, Index) { return random() % brightest; });
    const PaddedFrames frames(device, pictures);
    std::vector<appearance::PatchPlace> places;
    for (const int frame : {1, 0, 1}) {
      places.push_back({frame,
                        between(-9, 20),
                        between(-9, 20),
                        between(0.5, 2),
                        between(-0.2, 0.2),
                        between(-0.2, 0.2),
                        between(0.5, 2),
                        {between(0.8, 1.2), between(-5, 5)}});
    }
    const auto on_device = device.buffer<appearance::PatchPlace>(3);
    device.upload(places, *on_device);
    const PlainFrames<float> blank(size(70), size(30), 3);
    const PaddedFrames tuned(device, blank);
    const PaddedFrames portable(device, blank);
    appearance::SampleCells<T> cells{*frames, *on_device, 1 + trial % 3, trial % 2 == 0, *portable};
    device.launch(cells);
    cells.patches = *tuned;
    device.launch(appearance::CutPatches<T>{cells});
    const std::vector<float> expected = portable.download().values;
    const std::vector<float> found = tuned.download().values;
    for (std::size_t cell = 0; cell < found.size(); ++cell)
      ASSERT_NEAR(found[cell], expected[cell], 1e-4 * brightest) << "trial " << trial << ", cell " << cell;
  }
}

TEST_P(Patches, TheTunedCutMatchesThePortableOne) {
  expect_tuned_cuts_match<Byte>(device(), 256);
  expect_tuned_cuts_match<std::uint16_t>(device(), 65536);
  expect_tuned_cuts_match<float>(device(), 1000);
}

TEST_P(Patches, TheMaskedMedianIsThatOfSorting) {
  constexpr Index kPixels = 75;
  constexpr Index kFrames = 35;
  std::mt19937 random(2);
  PlainFrames<Byte> levels(kPixels, 1, kFrames);
  PlainFrames<Byte> usable(kPixels, 1, kFrames);
  levels.fill([&](Index, Index, Index) { return 10 + random() % 246; });
  usable.fill([&](Index x, Index, Index) { return static_cast<Index>(random() % kPixels) < x ? 255 : 0; });
  const auto lighting = device().buffer<Lighting>(kFrames);
  const auto median = device().frames<float>(kPixels, 1, 1);
  const auto sets = device().frames<AnchorSet>(kPixels, 1, 1);
  device().upload(std::vector<Lighting>(kFrames, {{2}, 10}), *lighting);
  const PaddedFrames frames(device(), levels);
  const PaddedFrames masks(device(), usable);
  device().launch(Fill<AnchorSet>{sets->matrix(), ~AnchorSet{0}});
  device().launch(DropAnchors{*masks, 0, 0, *sets});
  device().launch(MedianPlate<Byte>{*frames, {*sets, 1}, *lighting, true, 0, *median, {}, 3});

  const std::vector<float> found = device().download(median->matrix());
  for (Index x = 0; x < kPixels; ++x) {
    std::vector<double> all;
    std::vector<double> kept;
    for (Index frame = 0; frame < kFrames; ++frame) {
      all.push_back(levels(x, 0, frame));
      if (usable(x, 0, frame) != 0) kept.push_back(all.back());
    }
    if (kept.size() < 3) kept = all;
    std::ranges::sort(kept);
    EXPECT_NEAR(found[x], (kept[(kept.size() - 1) / 2] - 10) / 2, 0.5) << x;
  }
}

/// A dark 3x3 object with a darker corner walks right from (5, 10). From frame 4 on, a larger bright one
/// stands at (32, 22). Frame 9 is empty.
std::vector<ImagePoint> locate(Device& device, const TrackOptions& options) {
  const PlainFrames<Byte> wall(40, 30, 10, 120);
  PlainFrames<Byte> input = wall;
  input.fill([](Index x, Index y, Index frame) {
    if (frame == 9) return 120;
    if (x == 6 + frame && y == 11) return 29;
    if (std::abs(x - 5 - frame) <= 1 && std::abs(y - 10) <= 1) return 30;
    return frame >= 4 && std::abs(x - 32) <= 2 && std::abs(y - 22) <= 2 ? 210 : 120;
  });
  PlainFrames<Byte> masks = wall;
  masks.fill([&](Index x, Index y, Index frame) { return input(x, y, frame) == 120 ? 0 : 255; });
  PlainLocator locator(options, 10, {});
  locator.add<Byte>(device, *PaddedFrames(device, input), *PaddedFrames(device, wall),
                    *PaddedFrames(device, masks), std::vector<CameraMotion>(10));
  std::vector<ImagePoint> places;
  for (const std::optional<Fix>& fix : locator.take_trail().fixes) {
    if (fix) places.push_back(fix->centre);
  }
  return places;
}

void expect_at(const std::vector<ImagePoint>& places, std::size_t frame, ImagePoint expected) {
  ASSERT_EQ(places.size(), 9U);
  EXPECT_LT(length(places[frame] - expected), 0.01) << frame;
}

TEST_P(PlainLocators, BlobTakesTheLargest) {
  const std::vector<ImagePoint> places = locate(device(), {.locator = Locator::kBlob});
  expect_at(places, 3, {8, 10});
  expect_at(places, 4, {32, 22});
}

TEST_P(PlainLocators, TheWindowFollowsUntilTheNextSlice) {
  const std::vector<ImagePoint> centroids = locate(device(), {.locator = Locator::kCentroid, .slices = 2});
  expect_at(centroids, 0, {5, 10});
  expect_at(centroids, 4, {9, 10});
  expect_at(centroids, 5, {32, 22});
  expect_at(locate(device(), {.locator = Locator::kPeak, .slices = 1}), 8, {14, 11});
}

}  // namespace
}  // namespace rpca::test

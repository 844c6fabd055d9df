#include "host/video/ingest.hpp"

#include <cmath>
#include <random>

#include "tests/support/device_test.hpp"
#include "tests/video/clips.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(IngestKernels);

Image random_image(std::mt19937& random, Index width, Index height, int largest) {
  Image image{width, height, std::vector<int>(width * height)};
  for (int& sample : image.samples) sample = static_cast<int>(random() % (largest + 1));
  return image;
}

/// Lays images side by side in one plane with padded lines, as a decoder would.
template <class T>
RawPlane interleave(const std::vector<Image>& images, int shift, std::vector<T>& storage) {
  const auto step = static_cast<int>(images.size());
  const Index pitch = images[0].width * step + 5;
  storage.assign(pitch * images[0].height, T{77});
  for (int channel = 0; channel < step; ++channel) {
    for (Index y = 0; y < images[0].height; ++y) {
      for (Index x = 0; x < images[0].width; ++x)
        storage[y * pitch + x * step + channel] = images[channel].at(x, y) << shift;
    }
  }
  return {storage.data(), pitch * kBytes<T>, step};
}

template <class T>
Picture ingest(Device& device, const RawPicture& picture, const VideoInfo& info) {
  const OwnedPlanes<T> target(device, info.width, info.height, 2, true);
  Ingest(device, info).convert(picture, (*target).range(1, 1));
  return download_picture(device, *target, 1);
}

VideoInfo whole(Index width, Index height) {
  return {.display_width = width, .display_height = height, .width = width, .height = height};
}

/// NVDEC's layouts: NV12, P010 and P016 with interleaved chroma, and 4:4:4 in three planes.
template <class T>
void expect_limited_range_surface(Device& device, int depth, bool is_444) {
  std::mt19937 random(depth);
  const int largest = (1 << depth) - 1;
  const double unit = 1 << (depth - 8);
  const Image y = random_image(random, 37, 5, largest);
  const Image cb = random_image(random, is_444 ? 37 : 19, is_444 ? 5 : 3, largest);
  const Image cr = random_image(random, cb.width, cb.height, largest);

  RawPicture picture{
      37, 5, ColourModel::kYcbcr, depth, 8 * int{sizeof(T)} - depth, true, is_444 ? 0 : 1, is_444 ? 0 : 1};
  std::array<std::vector<T>, 3> storage;
  picture.planes = {interleave({y}, picture.shift, storage[0]),
                    interleave(is_444 ? std::vector{cb} : std::vector{cb, cr}, picture.shift, storage[1]),
                    interleave({cr}, picture.shift, storage[2])};
  picture.channels = {{{0, 0}, {1, 0}, is_444 ? RawChannel{2, 0} : RawChannel{1, 1}}};
  const Picture result = ingest<T>(device, picture, whole(37, 5));

  for (std::size_t index = 0; index < y.samples.size(); ++index) {
    const double expected = std::clamp((y.samples[index] / unit - 16) / 219, 0.0, 1.0) * largest;
    ASSERT_NEAR(result[0].samples[index], expected, 0.51);
  }
  const auto full = [&](int sample) {
    return std::clamp<double>((sample / unit - 128) / 224 * largest + 128 * unit, 0, largest);
  };
  for (const auto& [stored, got] : {std::pair(cb, result[1]), {cr, result[2]}}) {
    for (Index x = 0; x < 18; ++x) {
      const double mean = !is_444 ? full(stored.at(x, 1))
                                  : (full(stored.at(2 * x, 2)) + full(stored.at(2 * x + 1, 2)) +
                                     full(stored.at(2 * x, 3)) + full(stored.at(2 * x + 1, 3))) /
                                        4;
      ASSERT_NEAR(got.at(x, 1), mean, is_444 ? 1.01 : 0.51);
    }
    EXPECT_NEAR(got.at(18, 2), full(stored.samples.back()), 0.51);
  }
}

TEST_P(IngestKernels, ExpandEverySurfaceLayoutOfNvdec) {
  for (const bool is_444 : {false, true}) {
    expect_limited_range_surface<std::uint8_t>(device(), 8, is_444);
    for (const int depth : {10, 12}) expect_limited_range_surface<std::uint16_t>(device(), depth, is_444);
  }
}

template <class T>
void expect_gray_levels_of_rgb(Device& device) {
  constexpr int kDepth = std::numeric_limits<T>::digits;
  std::mt19937 random(2);
  const Image gray = random_image(random, 41, 6, std::numeric_limits<T>::max());
  for (const int step : {3, 4}) {
    std::vector<T> storage;
    RawPicture picture{41, 6, ColourModel::kRgb, kDepth};
    picture.planes[0] = interleave(std::vector(step, gray), 0, storage);
    picture.channels = {{{0, step - 1}, {0, step - 2}, {0, step - 3}}};
    const Picture result = ingest<T>(device, picture, whole(41, 6));
    EXPECT_EQ(result[0].samples, gray.samples);
    EXPECT_THAT(result[2].samples, testing::Each(1 << (kDepth - 1)));
  }
}

TEST_P(IngestKernels, KeepEveryGrayLevelOfRgb) {
  expect_gray_levels_of_rgb<std::uint8_t>(device());
  expect_gray_levels_of_rgb<std::uint16_t>(device());
}

Image turned(const Image& stored, const Orientation& turn) {
  Image shown{turn.transposes ? stored.height : stored.width, turn.transposes ? stored.width : stored.height,
              stored.samples};
  for (Index y = 0; y < stored.height; ++y) {
    for (Index x = 0; x < stored.width; ++x) {
      const auto [across, down] = turn.transposes ? std::pair(y, x) : std::pair(x, y);
      shown.samples[(turn.flips_y ? shown.height - 1 - down : down) * shown.width +
                    (turn.flips_x ? shown.width - 1 - across : across)] = stored.at(x, y);
    }
  }
  return shown;
}

/// Splits each pixel into as many parts as there are outputs, so that every output covers whole parts.
double area_mean(const Image& shown, const std::array<Index, 4>& crop, const Image& output, Index x,
                 Index y) {
  double sum = 0;
  for (Index down = y * crop[3]; down < (y + 1) * crop[3]; ++down) {
    for (Index across = x * crop[2]; across < (x + 1) * crop[2]; ++across) {
      sum += shown.at(crop[0] + across / output.width, crop[1] + down / output.height);
    }
  }
  return sum / static_cast<double>(crop[2] * crop[3]);
}

template <class T>
void expect_area_averages(Device& device, int depth) {
  std::mt19937 random(3);
  const auto up_to = [&](Index most) { return static_cast<Index>(1 + random() % most); };
  for (int round = 0; round < 48; ++round) {
    const Image stored = random_image(random, up_to(30), up_to(30), (1 << depth) - 1);
    std::vector<T> storage;
    RawPicture picture{stored.width, stored.height, ColourModel::kGray, depth};
    picture.planes[0] = interleave({stored}, 0, storage);
    picture.orientation = {(round & 1) != 0, (round & 2) != 0, (round & 4) != 0};
    const Image shown = turned(stored, picture.orientation);

    std::array<Index, 4> crop = {0, 0, up_to(shown.width), up_to(shown.height)};
    crop[0] = up_to(shown.width - crop[2] + 1) - 1;
    crop[1] = up_to(shown.height - crop[3] + 1) - 1;
    VideoInfo info = whole(shown.width, shown.height);
    info.width = round < 8 ? crop[2] : up_to(round < 28 ? 3 : 20);
    info.height = round < 8 ? crop[3] : up_to(round < 28 ? 3 : 20);
    const auto ratio = [](Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); };
    info.to_input = {ratio(crop[0], 1), ratio(crop[1], 1), ratio(crop[2], info.width),
                     ratio(crop[3], info.height)};

    const Picture result = ingest<T>(device, picture, info);
    for (Index index = 0; index < info.width * info.height; ++index) {
      ASSERT_NEAR(result[0].samples[index],
                  area_mean(shown, crop, result[0], index % info.width, index / info.width), 0.501)
          << "round " << round;
    }
    EXPECT_THAT(result[1].samples, testing::Each(1 << (depth - 1)));
  }
}

TEST_P(IngestKernels, TurnCropAndScaleAsAnAreaAverage) {
  expect_area_averages<std::uint8_t>(device(), 8);
  expect_area_averages<std::uint16_t>(device(), 10);
}

}  // namespace
}  // namespace rpca::test

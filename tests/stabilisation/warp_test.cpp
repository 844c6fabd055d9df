#include "host/stabilisation/warp.hpp"

#include <algorithm>
#include <random>

#include "kernels/portable/warp.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/plain_frames.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(Warping);

using Bytes = PlainFrames<std::uint8_t>;

/// No motion, a whole shift, one that leaves the frame, then ever wilder ones.
std::vector<CameraMotion> some_motions(std::mt19937& random) {
  std::vector<CameraMotion> motions{{}, {{1, 0, 3, 0, 1, -2}}, {{1, 0, -500, 0, 1, 0}}};
  std::uniform_real_distribution<double> unit(-1, 1);
  for (const double size : {0.001, 0.01, 0.03, 0.1, 0.4}) {
    const auto draw = [&] { return size * unit(random); };
    motions.push_back({{1 + draw(), draw(), 5 * unit(random), draw(), 1 + draw(), 3 * unit(random)}});
  }
  return motions;
}

template <class T>
PlainFrames<T> noise(Index width, Index height, Index count, std::mt19937& random) {
  return PlainFrames<T>(width, height, count).fill([&](Index, Index, Index) { return random(); });
}

template <class T>
double bilinear(const PlainFrames<T>& frames, ImagePoint point, Index frame) {
  double sum = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const Index x = std::lround(std::floor(point.x)) + corner % 2;
    const Index y = std::lround(std::floor(point.y)) + corner / 2;
    sum += (1 - std::abs(point.x - static_cast<double>(x))) *
           (1 - std::abs(point.y - static_cast<double>(y))) *
           frames(clamped<Index>(x, 0, frames.width - 1), clamped<Index>(y, 0, frames.height - 1), frame);
  }
  return sum;
}

ImagePoint point_at(Index x, Index y) { return {static_cast<double>(x), static_cast<double>(y)}; }

template <class T, class Expected>
double largest_error(const PlainFrames<T>& frames, const Expected& expected) {
  PlainFrames<double> errors(frames.width, frames.height, frames.count);
  errors.fill(
      [&](Index x, Index y, Index frame) { return std::abs(frames(x, y, frame) - expected(x, y, frame)); });
  return std::ranges::max(errors.values);
}

/// Half a level of rounding, and a little for the weights' own.
constexpr double kRounding = 0.7;

template <class T>
void expect_steady_view(Device& device, Index width, Index height) {
  std::mt19937 random(1);
  const std::vector<CameraMotion> motions = some_motions(random);
  const auto frames = noise<T>(width, height, std::ssize(motions), random);
  const auto steady = PaddedFrames<T>::shaped_like(device, frames);
  const auto covered = PaddedFrames<std::uint8_t>::shaped_like(device, frames);
  warp_to_steady<T>(device, *PaddedFrames<T>(device, frames), motions, PlaneKind::kLuma, *steady, *covered);
  const auto is_covered = [&](Index x, Index y, Index frame) {
    const ImagePoint source = motions[frame].to_input(point_at(x, y));
    return frames.contains(std::lround(source.x), std::lround(source.y));
  };
  EXPECT_EQ(largest_error(covered.download(),
                          [&](Index x, Index y, Index frame) { return is_covered(x, y, frame) ? 255 : 0; }),
            0);
  EXPECT_LE(largest_error(steady.download(),
                          [&](Index x, Index y, Index frame) {
                            return bilinear(frames, motions[frame].to_input(point_at(x, y)), frame);
                          }),
            kRounding)
      << width << "x" << height;
}

TEST_P(Warping, TheSteadyViewIsBilinearAndRepeatsTheEdge) {
  for (const auto& [width, height] : {std::pair{1, 1}, {5, 131}, {101, 19}}) {
    expect_steady_view<std::uint8_t>(device(), width, height);
    expect_steady_view<std::uint16_t>(device(), width, height);
  }
}

TEST_P(Warping, ChromaReturnsToTheInputWithItsLuma) {
  std::mt19937 random(2);
  const std::vector<CameraMotion> motions = some_motions(random);
  const Bytes steady = noise<std::uint8_t>(47, 21, std::ssize(motions), random);
  const auto result = PaddedFrames<std::uint8_t>::shaped_like(device(), steady);
  warp_to_input<std::uint8_t>(device(), *PaddedFrames<std::uint8_t>(device(), steady), motions,
                              PlaneKind::kChroma, *result);
  EXPECT_LE(
      largest_error(result.download(),
                    [&](Index x, Index y, Index frame) {
                      const ImagePoint corner = point_at(2 * x, 2 * y);
                      const ImagePoint luma = motions[frame].to_steady({corner.x + 0.5, corner.y + 0.5});
                      return bilinear(steady, {(luma.x - 0.5) / 2, (luma.y - 0.5) / 2}, frame);
                    }),
      kRounding);
}

TEST_P(Warping, TheTunedWarpMatchesThePortableOne) {
  std::mt19937 random(4);
  const Bytes frames = noise<std::uint8_t>(90, 30, 1, random);
  const PaddedFrames<std::uint8_t> input(device(), frames);
  const auto maps = device().buffer<SourceMap>(1);
  constexpr Index kOne = SourceMap::kOne;
  device().upload<SourceMap>({{kOne + kOne / 70, kOne / 30, -kOne / 3, -kOne / 40, kOne, kOne / 7}}, *maps);
  const auto tuned = PaddedFrames<std::uint8_t>::shaped_like(device(), frames);
  const auto portable = PaddedFrames<std::uint8_t>::shaped_like(device(), frames);
  device().launch(Warp<std::uint8_t>{{*input, *maps, *tuned, {}}});
  Warp<std::uint8_t>{{*input, *maps, *portable, {}}}.run_portable(device());
  EXPECT_LE(largest_error(tuned.download(), portable.download()), 1);
}

TEST(CameraMotion, MapsPointsBothWays) {
  const CameraMotion motion{{2, 1, 5, -1, 3, 7}};
  EXPECT_DOUBLE_EQ(motion.to_input({1, 2}).x, 9);
  EXPECT_DOUBLE_EQ(motion.to_input({1, 2}).y, 12);
  EXPECT_NEAR(motion.to_steady({9, 12}).x, 1, 1e-12);
  EXPECT_NEAR(motion.to_steady({9, 12}).y, 2, 1e-12);
}

}  // namespace
}  // namespace rpca::test

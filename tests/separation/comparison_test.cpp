#include "kernels/portable/comparison.hpp"

#include <algorithm>
#include <random>

#include "tests/support/device_test.hpp"
#include "tests/support/plain_frames.hpp"

namespace rpca::test {
namespace {

DEVICE_SUITE(Comparisons);

constexpr Index kComparedFrames = 3;

/// Random frames and a random model, whose background leaves the range of levels at both ends.
struct RandomPlane {
  PlainFrames<std::uint8_t> frames;
  PlainFrames<float> modes;
  PlainFrames<float> sensitivity;
  PaddedFrames<std::uint8_t> frames_there;
  PaddedFrames<float> modes_there;
  PaddedFrames<float> sensitivity_there;
  PaddedFrames<std::uint8_t> background;

  RandomPlane(Device& device, Index width, Index height, std::mt19937& random)
      : frames(drawn<std::uint8_t>({width, height, kComparedFrames}, 0, 256, random)),
        modes(drawn<float>({width, height, kBackgroundModes}, -100, 200, random)),
        sensitivity(drawn<float>({width, height, 1}, 0.01, 0.2, random)),
        frames_there(device, frames),
        modes_there(device, modes),
        sensitivity_there(device, sensitivity),
        background(PaddedFrames<std::uint8_t>::shaped_like(device, frames)) {}

  template <class T>
  static PlainFrames<T> drawn(PlainFrames<T> blank, double low, double high, std::mt19937& random) {
    return blank.fill([&](Index, Index, Index) { return std::uniform_real_distribution(low, high)(random); });
  }

  ModelledPlane<std::uint8_t> operator*() const {
    return {*frames_there, *modes_there, *sensitivity_there, *background};
  }
};

/// Each sample must be the nearest level to `expected`, but for the rounding of floats.
template <class Expected>
void expect_rounded(const PlainFrames<std::uint8_t>& found, const Expected& expected) {
  PlainFrames<double> errors(found.width, found.height, found.count);
  errors.fill([&](Index x, Index y, Index frame) {
    return std::abs(found(x, y, frame) - clamped<double>(expected(x, y, frame), 0, 255));
  });
  EXPECT_LT(std::ranges::max(errors.values), 0.501) << found.width << " x " << found.height;
}

TEST_P(Comparisons, BackgroundAndEvidenceFollowTheirFormulas) {
  const std::vector<Lighting> lights{
      {{1, 0, 0, 0}, 0}, {{0.9F, 0.3F, -0.2F, 0.1F}, 7}, {{0.2F, -1, 0.5F, 0.4F}, -9}};
  const auto lighting = device().buffer<Lighting>(kComparedFrames);
  device().upload(lights, *lighting);
  std::mt19937 random(4);
  for (const auto& [width, height] : {std::pair{1, 1}, {9, 7}, {64, 2}, {171, 101}}) {
    const RandomPlane luma(device(), width, height, random);
    const RandomPlane cb(device(), width, height, random);
    const RandomPlane cr(device(), width, height, random);
    const auto of_luma = PaddedFrames<std::uint8_t>::shaped_like(device(), luma.frames);
    const auto of_chroma = PaddedFrames<std::uint8_t>::shaped_like(device(), luma.frames);
    device().launch(CompareLuma<std::uint8_t>{*luma, *lighting, 255, 0.6F, *of_luma});
    device().launch(CompareChroma<std::uint8_t>{*cb, *cr, *lighting, 255, 128, *of_chroma});

    for (const RandomPlane* plane : {&luma, &cb, &cr}) {
      expect_rounded(plane->background.download(), [&](Index x, Index y, Index frame) {
        double level = plane == &luma ? lights[frame].offset : 128;
        for (int i = 0; i < kBackgroundModes; ++i) level += plane->modes(x, y, i) * lights[frame].of_mode[i];
        return level;
      });
    }
    const auto gray = luma.background.download();
    const auto blue = cb.background.download();
    const auto red = cr.background.download();
    const auto change = [](const RandomPlane& plane, const auto& background, Index x, Index y, Index frame) {
      return kEvidenceUnit * (plane.frames(x, y, frame) - background(x, y, frame)) *
             double{plane.sensitivity(x, y, 0)};
    };
    expect_rounded(of_luma.download(), [&](Index x, Index y, Index frame) {
      const double signed_change = change(luma, gray, x, y, frame);
      const bool may_be_shadow = signed_change < 0 && 5 * luma.frames(x, y, frame) > 3 * gray(x, y, frame);
      return std::abs(signed_change) * (may_be_shadow ? 0.6 : 1);
    });
    expect_rounded(of_chroma.download(), [&](Index x, Index y, Index frame) {
      return std::hypot(change(cb, blue, x, y, frame), change(cr, red, x, y, frame));
    });
  }
}

TEST_P(Comparisons, AShadowIsRelitAndAPlainObjectIsNot) {
  constexpr Index kWidth = 301;
  constexpr Index kHeight = 21;
  std::mt19937 random(5);
  const auto wall = RandomPlane::drawn<std::uint16_t>({kWidth, kHeight, 2}, 40000, 60000, random);
  PlainFrames<std::uint16_t> seen = wall;
  seen.fill([&](Index x, Index y, Index frame) { return frame == 0 ? 0.6 * wall(x, y, 0) : 30000; });
  PlainFrames<std::uint8_t> evidence(kWidth, kHeight, 2);
  evidence.fill([](Index x, Index, Index) { return x % 6 == 2 ? 0 : 255; });
  const PaddedFrames relit(device(), PlainFrames<std::uint8_t>(ceil_div(kWidth, 2), ceil_div(kHeight, 2), 2));
  device().launch(
      FindRelitCells<std::uint16_t>{{*PaddedFrames(device(), seen), *PaddedFrames(device(), wall)},
                                    *PaddedFrames(device(), evidence),
                                    1,
                                    *relit});
  PlainFrames<std::uint8_t> expected = relit.download();
  expected.fill([](Index x, Index, Index frame) { return frame == 0 && x % 3 != 1 ? 255 : 0; });
  EXPECT_EQ(relit.download().values, expected.values);
}

}  // namespace
}  // namespace rpca::test

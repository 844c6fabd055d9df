#include "host/faces/opencv/haar_scan.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/faces/opencv/haar_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rpca::faces::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// A vector goes on while any of its windows does, so wider ones would gain little.
using Reals = hn::CappedTag<float, 8>;
using Sums = hn::Rebind<std::uint32_t, Reals>;
using Scanner = HaarScanner;
/// For each window of a line: the inverse of its contrast, or 0 once it has failed.
using Gains = std::array<float, Scanner::kBand>;

HWY_INLINE hn::Vec<Reals> weighted_sum(const std::uint32_t* sums, const Scanner::Test& test, int rect) {
  const auto at = [&](int corner) { return hn::LoadU(Sums(), sums + test.corners[rect][corner]); };
  const auto sum =
      hn::BitCast(hn::RebindToSigned<Sums>(), hn::Add(hn::Sub(at(0), at(1)), hn::Sub(at(3), at(2))));
  return hn::Mul(hn::ConvertTo(Reals(), sum), hn::Set(Reals(), test.weights[rect]));
}

HWY_INLINE hn::Mask<Reals> is_met(const std::uint32_t* sums, const Scanner::Test& test,
                                  hn::Vec<Reals> gains) {
  auto value = hn::Add(weighted_sum(sums, test, 0), weighted_sum(sums, test, 1));
  if (test.weights[2] != 0) value = hn::Add(value, weighted_sum(sums, test, 2));
  return hn::Lt(hn::Mul(value, gains), hn::Set(Reals(), test.threshold));
}

/// Takes `count` windows of a line through the stages [first, end).
void run_stages(const std::uint32_t* sums, const Scanner::Stage* first, const Scanner::Stage* end, int count,
                Gains& line) {
  const Reals reals;
  for (int window = 0; window < count; window += static_cast<int>(hn::Lanes(reals))) {
    auto gains = hn::LoadU(reals, &line[window]);
    for (const auto* stage = first; stage != end && !hn::AllTrue(reals, hn::Eq(gains, hn::Zero(reals)));
         ++stage) {
      auto total = hn::Zero(reals);
      for (const auto& [tests, votes] : stage->trees) {
        const auto second = is_met(sums + window, tests[1], gains);
        total = hn::Add(
            total,
            hn::IfThenElse(is_met(sums + window, tests[0], gains),
                           hn::IfThenElse(second, hn::Set(reals, votes[1][1]), hn::Set(reals, votes[1][0])),
                           hn::IfThenElse(second, hn::Set(reals, votes[0][1]), hn::Set(reals, votes[0][0]))));
      }
      gains = hn::IfThenZeroElse(hn::Lt(total, hn::Set(reals, stage->threshold)), gains);
    }
    hn::StoreU(gains, reals, &line[window]);
  }
}

/// The sums of a band's pixels, and of their squares, above and to the left of each corner. They may wrap
/// around.
struct Integrals {
  std::vector<std::uint32_t> sums;
  std::vector<std::uint32_t> squares;

  template <int Step>
  void fill(const Scanner::Layout& layout, const std::uint8_t* pixels, std::ptrdiff_t pitch, int width,
            int height) {
    const std::ptrdiff_t stride = layout.stride();
    const int part = layout.part;
    for (int y = 0; y < height; ++y, pixels += pitch) {
      std::uint32_t* sum_line = &sums[(y + 1) * stride];
      std::uint32_t* square_line = &squares[(y + 1) * stride];
      std::uint32_t sum = 0;
      std::uint32_t square = 0;
      for (int x = 1; x <= width; ++x) {
        const std::uint32_t pixel = pixels[x - 1];
        const int at = x % Step * part + x / Step;
        sum_line[at] = sum_line[at - stride] + (sum += pixel);
        square_line[at] = square_line[at - stride] + (square += pixel * pixel);
      }
    }
  }

  Gains gains(const Scanner::Layout& layout, std::ptrdiff_t line, int count) const {
    constexpr double kLeastDeviation = 10;
    const double area = (layout.window - 2) * (layout.window - 2);
    const Scanner::Corners corners = layout.inside;
    const auto inside = [&](const std::uint32_t* at) -> double {
      return static_cast<int>(at[corners[0]] - at[corners[1]] - at[corners[2]] + at[corners[3]]);
    };
    Gains result{};
    for (int window = 0; window < count; ++window) {
      const double sum = inside(&sums[line + window]);
      const double contrast = std::sqrt(area * inside(&squares[line + window]) - sum * sum);
      result[window] = contrast > kLeastDeviation * area ? static_cast<float>(1 / contrast) : 0.0F;
    }
    return result;
  }
};

std::vector<HaarHit> scan_for_target(const Scanner::Layout& layout, const std::uint8_t* pixels, int width,
                                     int height) {
  const int step = layout.step;
  const int across = (width - layout.window) / step + 1;
  const auto size = static_cast<std::size_t>(height + 1) * layout.stride();
  Integrals integrals{std::vector<std::uint32_t>(size), std::vector<std::uint32_t>(size)};
  const Scanner::Stage* stages = layout.stages.data();
  std::vector<char> skips_next(height);
  std::vector<HaarHit> hits;
  for (int first = 0; first < across; first += Scanner::kBand) {
    const int count = std::min(Scanner::kBand, across - first);
    const int left = first * step;
    (integrals.*(step == 1 ? &Integrals::fill<1> : &Integrals::fill<2>))(
        layout, pixels + left, width, (count - 1) * step + layout.window, height);
    for (int top = 0; top + layout.window <= height; top += step) {
      const std::ptrdiff_t line = std::ptrdiff_t{top} * layout.stride();
      const Gains before = integrals.gains(layout, line, count);
      Gains gains = before;
      run_stages(&integrals.sums[line], stages, stages + 1, count, gains);
      bool skips = skips_next[top] != 0;
      for (int window = 0; window < count; ++window) {
        const bool has_failed = gains[window] < before[window];
        gains[window] *= static_cast<float>(!skips);
        skips = !skips && has_failed;
      }
      skips_next[top] = skips ? 1 : 0;
      run_stages(&integrals.sums[line], stages + 1, stages + layout.stages.size(), count, gains);
      for (int window = 0; window < count; ++window) {
        if (gains[window] > 0) hits.push_back({left + window * step, top});
      }
    }
  }
  return hits;
}

}  // namespace rpca::faces::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rpca::faces {

HWY_EXPORT(scan_for_target);

HaarScanner::HaarScanner(const std::vector<HaarStage>& stages, int window, int step)
    : layout_{window, step, kBand + window / step + 1} {
  const auto corners_of = [&](const HaarRect& rect) -> Corners {
    const int right = rect.left + rect.width;
    const int bottom = rect.top + rect.height;
    return {layout_.offset(rect.left, rect.top), layout_.offset(right, rect.top),
            layout_.offset(rect.left, bottom), layout_.offset(right, bottom)};
  };
  const auto laid_out = [&](const HaarTest& test) -> Test {
    const auto& [a, b, c] = test.rects;
    return {{corners_of(a), corners_of(b), corners_of(c)}, {a.weight, b.weight, c.weight}, test.threshold};
  };
  layout_.inside = corners_of({1, 1, window - 2, window - 2});
  for (const HaarStage& stage : stages) {
    layout_.stages.push_back({{}, stage.threshold});
    for (const HaarTree& tree : stage.trees) {
      const std::array early{tree.early_vote, tree.early_vote};
      const std::array late{tree.vote_above, tree.vote_below};
      layout_.stages.back().trees.push_back(
          {{laid_out(tree.tests[0]), laid_out(tree.tests[1])},
           {tree.goes_on_below ? early : late, tree.goes_on_below ? late : early}});
    }
  }
}

std::vector<HaarHit> HaarScanner::scan(const std::uint8_t* pixels, int width, int height) const {
  if (std::min(width, height) < layout_.window) return {};
  std::vector<HaarHit> hits = HWY_DYNAMIC_DISPATCH(scan_for_target)(layout_, pixels, width, height);
  std::ranges::sort(hits, {}, [](const HaarHit& hit) { return std::tuple(hit.top, hit.left); });
  return hits;
}

}  // namespace rpca::faces
#endif

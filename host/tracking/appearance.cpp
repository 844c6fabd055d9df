#include "host/tracking/appearance.hpp"

#include <algorithm>

namespace rpca {
namespace {

using appearance::Cell;
using appearance::kShifts;

constexpr Index kBlankRows = appearance::ScoreShifts::kRows - 1;
constexpr double kNoisesToStandOut = 3;

PatchShape shape_around(const Region& box, double cells_across) {
  constexpr double kMargin = 0.2;
  constexpr double kLeastMarginCells = 2.5;
  // A long, thin object gets no more cells along it than this many times `cells_across`.
  constexpr double kLongest = 3;
  const double pitch =
      std::max({1.0, box.size() / cells_across, std::max(box.width, box.height) / (kLongest * cells_across)});
  const double margin = std::max(kMargin * box.size() / pitch, kLeastMarginCells);
  return {std::llround(box.width / pitch + 2 * margin), std::llround(box.height / pitch + 2 * margin), pitch};
}

/// Where a parabola through three scores peaks, from the middle one.
double peak_offset(double before, double middle, double after) {
  const double bend = 2 * middle - before - after;
  return bend > 0 ? clamped((after - before) / (2 * bend), -0.5, 0.5) : 0;
}

/// The best of a window's scores, leaving out its rim. The centre is in cells from the window's.
Match best_shift(const float* scores) {
  const auto score = [&](int x, int y) { return scores[y * kShifts + x]; };
  int best_x = kShifts / 2;
  int best_y = kShifts / 2;
  for (int y = 1; y + 1 < kShifts; ++y) {
    for (int x = 1; x + 1 < kShifts; ++x) {
      if (score(x, y) <= score(best_x, best_y)) continue;
      best_x = x;
      best_y = y;
    }
  }
  const double best = score(best_x, best_y);
  const ImagePoint peak{best_x + peak_offset(score(best_x - 1, best_y), best, score(best_x + 1, best_y)),
                        best_y + peak_offset(score(best_x, best_y - 1), best, score(best_x, best_y + 1))};
  return {peak - middle_of(kShifts, kShifts), best};
}

Index windows_along(double side, double window_side) {
  return std::max<Index>(1, static_cast<Index>(std::ceil(side / window_side)));
}

}  // namespace

Appearance::Appearance(const Footage& footage, std::span<const Spot> spots, const Region& box,
                       double cells_across)
    : shape_(shape_around(box, cells_across)),
      cells_(footage.device().frames<float>(shape_.columns, shape_.rows, appearance::kCellFields)),
      surround_(footage.device().frames<float>(shape_.columns, shape_.rows + 2 * kBlankRows, 1)),
      noise_(footage.noise()),
      tolerance_(kNoisesToStandOut * noise_),
      outline_(box.at({})) {
  constexpr double kFaintShare = 0.15;
  const CutPairs patches = footage.cut(spots, shape_);
  std::vector<Cell> cells = learn(footage.device(), patches);
  if (kFaintShare * contrast_ > tolerance_) {
    // Beside a strong object, faint differences are shadows and compression.
    tolerance_ = kFaintShare * contrast_;
    cells = learn(footage.device(), patches);
  }

  // A few sightings say little about how the object varies.
  prepare_search(footage.device(), cells, contrast_ * (0.1 + 0.2 / static_cast<double>(spots.size())));
}

void Appearance::prepare_search(Device& device, const std::vector<Cell>& cells, double leeway) {
  const auto share = [](double part, double total) {
    return static_cast<float>(part / std::max(total, 1.0));
  };
  std::vector<appearance::CoveredCell> covered;
  std::vector<float> surround(surround_->matrix().rows());
  for (Index k = 0; k < std::ssize(cells); ++k) {
    const Cell& cell = cells[k];
    surround[kBlankRows * shape_.columns + k] =
        share(1 - cell.cover, static_cast<double>(cells.size()) - cover_);
    if (cell.cover == 0) continue;
    covered.push_back({checked_int(k + k / shape_.columns * (kShifts - 1)), cell.level, cell.see_through,
                       static_cast<float>(0.25 / (cell.variance + leeway * leeway)),
                       share(cell.cover, cover_)});
  }
  covered_ = device.buffer<appearance::CoveredCell>(std::ssize(covered));
  device.upload(covered, *covered_);
  device.upload(surround, surround_->matrix());
}

std::vector<Cell> Appearance::learn(Device& device, const CutPairs& patches) {
  device.launch(appearance::LearnCells{patches.seen->matrix(), patches.behind->matrix(),
                                       static_cast<float>(tolerance_), cells_->matrix()});
  const std::vector<float> fields = device.download(cells_->matrix());
  std::vector<Cell> cells(cells_->matrix().rows());
  for (std::size_t k = 0; k < cells.size(); ++k) {
    const auto field = [&](std::size_t number) { return fields[number * cells.size() + k]; };
    cells[k] = {field(0), field(1), field(2), field(3), field(4)};
  }
  measure(cells);
  return cells;
}

void Appearance::measure(const std::vector<Cell>& cells) {
  double contrast = 0;
  double deviation = 0;
  ImagePoint sum;
  ImagePoint squares;
  cover_ = 0;
  for (Index row = 0; row < shape_.rows; ++row) {
    for (Index column = 0; column < shape_.columns; ++column) {
      const Cell& cell = cells[row * shape_.columns + column];
      const ImagePoint place{static_cast<double>(column), static_cast<double>(row)};
      cover_ += cell.cover;
      contrast += cell.cover * cell.contrast;
      deviation += cell.cover * std::sqrt(cell.variance);
      sum = sum + cell.cover * place;
      squares = squares + cell.cover * ImagePoint{place.x * place.x, place.y * place.y};
    }
  }
  if (cover_ == 0) {
    contrast_ = tolerance_;
    return;
  }
  contrast_ = contrast / cover_;
  constancy_ = 1 / (1 + 2 * deviation / contrast);
  const ImagePoint mean = (1 / cover_) * sum;
  // Between the factors that give the side of a rectangle (12) and of an ellipse (16).
  constexpr double kSquaredSidePerVariance = 14;
  const auto side = [&](double square, double middle) {
    return shape_.pitch *
           std::sqrt(1 + kSquaredSidePerVariance * std::max(square / cover_ - middle * middle, 0.0));
  };
  outline_ = {shape_.pitch * (mean - middle_of(shape_.columns, shape_.rows)), side(squares.x, mean.x),
              side(squares.y, mean.y)};
}

Index Appearance::windows_for(const Region& region) const {
  return windows_along(region.width, window_side()) * windows_along(region.height, window_side());
}

std::vector<float> Appearance::score_windows(const Footage& footage, std::span<const Spot> windows) const {
  Device& device = footage.device();
  const PatchShape shape{shape_.columns + kShifts - 1, shape_.rows + kShifts - 1, shape_.pitch};
  const CutPairs patches = footage.cut(windows, shape);
  const auto novelty = device.frames<float>(shape.columns, shape.rows, std::ssize(windows), kScratch);
  const auto scores = device.frames<float>(kShifts, kShifts, std::ssize(windows), kScratch);
  device.launch(appearance::RateNovelty{*patches, static_cast<float>(tolerance_), novelty->matrix()});
  const double backdrop_deviation = std::max(kNoisesToStandOut * noise_, tolerance_ / 3);
  device.launch(appearance::ScoreShifts{*covered_, *surround_, *patches, *novelty,
                                        static_cast<float>(backdrop_deviation * backdrop_deviation),
                                        *scores});
  return device.download(scores->matrix());
}

std::vector<Match> Appearance::search(const Footage& footage, std::span<const Search> searches) const {
  std::vector<Spot> windows;
  std::vector<std::size_t> owners;
  for (std::size_t owner = 0; owner < searches.size(); ++owner) {
    const auto& [frame, region] = searches[owner];
    const Index across = windows_along(region.width, window_side());
    const Index down = windows_along(region.height, window_side());
    for (Index row = 0; row < down; ++row) {
      for (Index column = 0; column < across; ++column) {
        // Half a cell puts one shift right on the region's centre.
        const ImagePoint tile =
            ImagePoint{static_cast<double>(column), static_cast<double>(row)} - middle_of(across, down);
        windows.push_back(
            {frame, region.centre + window_side() * tile - shape_.pitch * ImagePoint{0.5, 0.5}});
        owners.push_back(owner);
      }
    }
  }

  constexpr std::size_t kWindowsAtOnce = 64;
  std::vector<Match> best(searches.size(), Match{{}, -1});
  for (std::size_t first = 0; first < windows.size(); first += kWindowsAtOnce) {
    const auto part = std::span(windows).subspan(first, std::min(kWindowsAtOnce, windows.size() - first));
    const std::vector<float> scores = score_windows(footage, part);
    for (std::size_t window = 0; window < part.size(); ++window) {
      const Match match = best_shift(&scores[window * kShifts * kShifts]);
      Match& kept = best[owners[first + window]];
      if (match.score > kept.score) kept = {part[window].centre + shape_.pitch * match.centre, match.score};
    }
  }
  return best;
}

std::vector<ImagePoint> Appearance::steps(const Footage& footage, std::span<const Spot> spots,
                                          double slack) const {
  using appearance::ShiftEquations;
  constexpr double kModelError = 0.03;
  Device& device = footage.device();
  const CutPairs patches = footage.cut(spots, shape_);
  const auto sums = device.matrix<ShiftEquations>(shape_.columns - 2, std::ssize(spots), kScratch);
  device.launch(appearance::SumShiftEquations{
      {*cells_},
      *patches,
      static_cast<float>(noise_ * noise_ + std::pow(kModelError * contrast_, 2)),
      static_cast<float>(slack / shape_.pitch),
      *sums});
  const std::vector<ShiftEquations> parts = device.download(*sums);

  std::vector<ImagePoint> result;
  for (Index spot = 0; spot < std::ssize(spots); ++spot) {
    double xx = 0, xy = 0, yy = 0, x = 0, y = 0;
    for (const ShiftEquations& part : std::span(parts).subspan(spot * sums->rows(), sums->rows())) {
      xx += part.xx;
      xy += part.xy;
      yy += part.yy;
      x += part.x;
      y += part.y;
    }
    // Holds the spot still along a direction that nothing pins down.
    const double damping = 1e-3 * (xx + yy) + 1e-3;
    xx += damping;
    yy += damping;
    result.push_back(shape_.pitch / (xx * yy - xy * xy) * ImagePoint{yy * x - xy * y, xx * y - xy * x});
  }
  return result;
}

void Appearance::refine(const Footage& footage, std::span<Spot> spots, double slack) const {
  constexpr int kMostSteps = 10;
  constexpr double kSettledCells = 0.02;
  constexpr double kLeastSlackCells = 0.3;
  const double least_slack = kLeastSlackCells * shape_.pitch;
  std::vector<Spot*> moving;
  for (Spot& spot : spots) moving.push_back(&spot);
  for (int round = 0; round < kMostSteps && !moving.empty(); ++round) {
    const double now = std::max(std::ldexp(slack, -round), least_slack);
    std::vector<Spot> current;
    current.reserve(moving.size());
    for (const Spot* spot : moving) current.push_back(*spot);
    const std::vector<ImagePoint> shifts = steps(footage, current, now);
    for (std::size_t i = 0; i < moving.size(); ++i) {
      const double distance = length(shifts[i]);
      moving[i]->centre = moving[i]->centre + (distance > 2 * now ? 2 * now / distance : 1) * shifts[i];
      if (now == least_slack && distance < kSettledCells * shape_.pitch) moving[i] = nullptr;
    }
    std::erase(moving, nullptr);
  }
}

std::vector<Look> Appearance::describe(const Footage& footage, std::span<const Spot> spots) const {
  if (spots.empty()) return {};
  Device& device = footage.device();
  const CutPairs patches = footage.cut(spots, shape_);
  const auto zones = device.matrix<float>(appearance::kZones, std::ssize(spots), kScratch);
  device.launch(appearance::DescribeZones{{*cells_}, *patches, *zones});
  const std::vector<float> levels = device.download(*zones);
  std::vector<Look> looks(spots.size());
  for (std::size_t i = 0; i < levels.size(); ++i) {
    looks[i / appearance::kZones][i % appearance::kZones] = levels[i] / static_cast<float>(contrast_);
  }
  return looks;
}

}  // namespace rpca

#include "host/modes/alignment.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace rpca::modes {
namespace {

constexpr Index kLeastSharedSamples = 8;
constexpr double kLeastOverlap = 1.0 / 3;
constexpr double kWorstMisfit = 0.6;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Sums of these over the times that two traces share give every moment that the comparison needs.
enum Term : std::uint8_t { kOne, kOfX, kOfY, kOfXX, kOfXY, kOfYY, kTerms };
using Sums = std::array<double, kTerms>;

std::array<Spectrum, kTerms> term_spectra(const Trace& trace, const TimeGrid& grid, Index length,
                                          ThreadPool& pool) {
  const Dense values = trace.resample(grid);
  const auto middle = [&](Channel channel) {
    return median({values.col(channel).begin(), values.col(channel).end()});
  };
  const double middle_x = middle(kX);
  const double middle_y = middle(kY);
  const double size = std::sqrt(variance(values.col(kX)) + variance(values.col(kY)));
  std::array<Spectrum, kTerms> spectra;
  pool.run(kTerms, [&](Index term) {
    Signal signal(grid.count);
    for (Index i = 0; i < grid.count; ++i) {
      const double x = (values(i, kX) - middle_x) / size;
      const double y = (values(i, kY) - middle_y) / size;
      if (!std::isnan(x)) signal[i] = Sums{1, x, y, x * x, x * y, y * y}[term];
    }
    spectra[term] = fourier(std::move(signal), length);
  });
  return spectra;
}

/// The covariance of one camera's positions, along its principal axes.
struct Spread {
  std::array<double, 2> mean;
  std::array<std::array<double, 2>, 2> axes;
  std::array<double, 2> variances;
  double total;

  explicit Spread(const Sums& sums) : mean{sums[kOfX] / sums[kOne], sums[kOfY] / sums[kOne]} {
    // A direction with less of the motion than this is mostly tracking error, and must not be magnified.
    constexpr double kLeastShare = 0.01;
    const double xx = sums[kOfXX] / sums[kOne] - mean[0] * mean[0];
    const double xy = sums[kOfXY] / sums[kOne] - mean[0] * mean[1];
    const double yy = sums[kOfYY] / sums[kOne] - mean[1] * mean[1];
    const double angle = std::atan2(2 * xy, xx - yy) / 2;
    const double difference = std::hypot(2 * xy, xx - yy);
    total = xx + yy;
    axes = {{{std::cos(angle), std::sin(angle)}, {-std::sin(angle), std::cos(angle)}}};
    variances = {(total + difference) / 2, std::max((total - difference) / 2, kLeastShare * total)};
  }
};

/// How badly two traces agree at one lag, each way from 0 to 1.
struct Misfit {
  /// Left by the best linear map. It weighs directions by their motion, so it ranks lags far apart.
  double linear = kInfinity;
  /// Left by turning, mirroring and zooming alone.
  double rigid = kInfinity;
  /// The product of one minus each squared canonical correlation. Two views of motion in space share just one
  /// direction, and only this measure is not pulled off the true lag by the rest.
  double canonical = kInfinity;
  /// One minus the larger of those squares: left along the direction that agrees best.
  double one_direction = kInfinity;
  double overlap = 0;
};

Misfit compare(const Sums& of_a, const Sums& of_b, const std::array<double, 4>& products) {
  const Spread a(of_a);
  const Spread b(of_b);
  constexpr double kAtRest = 1e-6;
  if (!(a.total > kAtRest && b.total > kAtRest)) return {};
  std::array<double, 4> cross{};
  std::array<double, 4> white{};
  double of_a_explained = 0;
  double of_b_explained = 0;
  double cross_squares = 0;
  double white_squares = 0;
  for (int k = 0; k < 4; ++k) {
    for (int m = 0; m < 4; ++m) {
      cross[k] += a.axes[k / 2][m / 2] * b.axes[k % 2][m % 2] *
                  (products[m] / of_a[kOne] - a.mean[m / 2] * b.mean[m % 2]);
    }
    white[k] = cross[k] / std::sqrt(a.variances[k / 2] * b.variances[k % 2]);
    of_a_explained += cross[k] * cross[k] / b.variances[k % 2] / a.total;
    of_b_explained += cross[k] * cross[k] / a.variances[k / 2] / b.total;
    cross_squares += cross[k] * cross[k];
    white_squares += white[k] * white[k];
  }
  const auto determinant = [](const std::array<double, 4>& m) { return m[0] * m[3] - m[1] * m[2]; };
  const double white_area = std::pow(determinant(white), 2);
  return {1 - std::max(of_a_explained, of_b_explained),
          1 - (cross_squares + 2 * std::abs(determinant(cross))) / (a.total * b.total),
          1 - white_squares + white_area,
          1 - (white_squares + std::sqrt(std::max(white_squares * white_squares - 4 * white_area, 0.0))) / 2};
}

/// The most that counts as equal to a misfit. Lags differ by this much just because each compares other
/// stretches.
double tolerated(double misfit) { return misfit + std::min(misfit, (1 - misfit) / 2) + 0.002; }

struct Choice {
  /// The run of lags about the chosen one that fit as well as the best.
  Index first = 0;
  Index last = 0;
  double misfit = kInfinity;
  bool has_rivals = false;
};

/// The misfit at every lag, from cross-correlations by FFT.
class LagScan {
 public:
  using Measure = double Misfit::*;

  LagScan(const Trace& a, const Trace& b, ThreadPool& pool) {
    constexpr double kFineSteps = 1 << 16;
    const double interval = std::max(a.sample_interval(), b.sample_interval());
    const double longest = std::max(a.last_time() - a.first_time(), b.last_time() - b.first_time());
    step_ = std::clamp(longest / kFineSteps, interval / 4, interval);
    const TimeGrid grid_a = a.grid(step_);
    const TimeGrid grid_b = b.grid(step_);
    first_lag_ = grid_b.start - grid_a.at(grid_a.count - 1);
    shorter_ = std::min(grid_a.count, grid_b.count);
    misfits_.resize(grid_a.count + grid_b.count - 1);

    const auto length = static_cast<Index>(std::bit_ceil(misfits_.size() + 3));
    std::array<Spectrum, kTerms> of_a;
    std::array<Spectrum, kTerms> of_b;
    run_together(
        pool, [&] { of_a = term_spectra(a, grid_a, length, pool); },
        [&] { of_b = term_spectra(b, grid_b, length, pool); });
    const auto correlate = [&](Index term_a, Index term_b) {
      Spectrum product = of_b[term_b];
      for (std::size_t k = 0; k < product.size(); ++k) product[k] *= std::conj(of_a[term_a][k]);
      Signal sums = inverse_fourier(product);
      std::rotate(sums.begin(), sums.end() - (grid_a.count - 1), sums.end());
      return sums;
    };
    std::array<Signal, kTerms> sums_a;
    std::array<Signal, kTerms> sums_b;
    std::array<Signal, 4> products;
    run_together(
        pool, [&] { pool.run(kTerms, [&](Index term) { sums_a[term] = correlate(term, kOne); }); },
        [&] { pool.run(kTerms, [&](Index term) { sums_b[term] = correlate(kOne, term); }); },
        [&] { pool.run(4, [&](Index k) { products[k] = correlate(kOfX + k / 2, kOfX + k % 2); }); });

    constexpr Index kLagsPerTask = 2048;
    const double most = std::ranges::max(sums_a[kOne]);
    for_each_run(pool, std::ssize(misfits_), kLagsPerTask, [&](Index first, Index end) {
      for (Index i = first; i < end; ++i) {
        if (sums_a[kOne][i] < std::max(kLeastOverlap * most, kLeastSharedSamples * interval / step_))
          continue;
        misfits_[i] = compare(entries(sums_a, i), entries(sums_b, i), entries(products, i));
        misfits_[i].overlap = sums_a[kOne][i] / most;
      }
    });
  }

  /// The smallest lag of those that fit about as well as the best.
  Choice choose(Measure measure) const {
    std::vector<Index> dips;
    for (Index i = 0; i < std::ssize(misfits_); ++i) {
      const double here = at(i, measure);
      if (here <= kWorstMisfit && here <= at(i - 1, measure) && here <= at(i + 1, measure)) dips.push_back(i);
    }
    if (dips.empty()) return {};
    // Short stretches agree by chance more easily.
    const auto doubt = [&](Index i) { return bottom(i, measure).misfit / misfits_[i].overlap; };
    const Index best = std::ranges::min(dips, {}, doubt);
    // Cameras see a swing in depth at different phases, which a wrong lag may nearly undo or leave out. So
    // unless the best has two directions that both fit down to the noise, one that fits as well keeps a lag
    // in the running.
    const double noise = one_direction_near(best);
    const bool has_two_directions = misfits_[best].canonical < misfits_[best].one_direction / 2;
    const bool is_exact =
        measure == &Misfit::rigid || (has_two_directions && bottom(best, measure).misfit <= 4 * noise + 1e-4);
    std::erase_if(dips, [&](Index i) {
      return bottom(i, measure).misfit > tolerated(std::min(doubt(best), kWorstMisfit)) &&
             (is_exact || one_direction_near(i) > tolerated(noise));
    });

    const Index nearest =
        std::ranges::min(dips, {}, [&](Index i) { return std::abs(bottom(i, measure).seconds); });
    Choice choice{nearest, nearest, bottom(nearest, measure).misfit};
    const double limit = tolerated(choice.misfit);
    while (at(choice.first - 1, measure) <= limit) --choice.first;
    while (at(choice.last + 1, measure) <= limit) ++choice.last;
    choice.has_rivals = dips.front() < choice.first || dips.back() > choice.last;
    return choice;
  }

  /// Whether the motion fits over so wide a run of lags that it tells none, as a circle or a straight run
  /// does.
  bool is_flat(const Choice& choice) const { return choice.last - choice.first > shorter_ / 4; }

  double best_lag(const Choice& choice, Measure measure) const {
    Index best = choice.first;
    for (Index i = choice.first - 1; i <= choice.last + 1; ++i) {
      if (at(i, measure) < at(best, measure)) best = i;
    }
    return bottom(best, measure).seconds;
  }

  double smallest_lag(const Choice& choice) const {
    return std::clamp(0.0, lag(choice.first), lag(choice.last));
  }

 private:
  struct Bottom {
    double seconds;
    double misfit;
  };

  template <std::size_t Count>
  static std::array<double, Count> entries(const std::array<Signal, Count>& signals, Index index) {
    std::array<double, Count> values{};
    std::ranges::transform(signals, values.begin(), [&](const Signal& signal) { return signal[index]; });
    return values;
  }

  double lag(Index index) const { return first_lag_ + step_ * static_cast<double>(index); }
  double at(Index index, Measure measure) const {
    if (index < 0 || index >= std::ssize(misfits_)) return kInfinity;
    return misfits_[index].*measure;
  }
  double one_direction_near(Index index) const {
    constexpr Measure kMeasure = &Misfit::one_direction;
    for (const Index side : {-1, 1}) {
      while (at(index + side, kMeasure) < at(index, kMeasure)) index += side;
    }
    return bottom(index, kMeasure).misfit;
  }
  /// Of the parabola through a dip and its neighbours.
  Bottom bottom(Index index, Measure measure) const {
    const double here = at(index, measure);
    const double left = at(index - 1, measure) - here;
    const double right = at(index + 1, measure) - here;
    if (!std::isnormal(left + right) || left < 0 || right < 0) return {lag(index), std::max(here, 0.0)};
    const double shift = (left - right) / (2 * (left + right));
    return {lag(index) + shift * step_, std::max(here - shift * (left - right) / 4, 0.0)};
  }

  double step_;
  double first_lag_;
  Index shorter_;
  std::vector<Misfit> misfits_;
};

}  // namespace

Alignment align(const Trace& reference, const Trace& other, ThreadPool& pool) {
  if (std::min(reference.size(), other.size()) < kLeastSharedSamples) return {};
  const LagScan scan(reference, other, pool);
  const Choice linear = scan.choose(&Misfit::linear);
  if (linear.misfit > kWorstMisfit) return {};
  if (!scan.is_flat(linear)) {
    return {scan.best_lag(linear, &Misfit::canonical),
            linear.has_rivals ? LagSource::kAmbiguous : LagSource::kFound, 1 - linear.misfit};
  }
  // A linear map turns an ellipse or a parabola into any later part of itself. A rigid one cannot.
  const Choice rigid = scan.choose(&Misfit::rigid);
  const bool tells_nothing = rigid.misfit > kWorstMisfit || scan.is_flat(rigid);
  return {tells_nothing ? scan.smallest_lag(linear) : scan.best_lag(rigid, &Misfit::rigid),
          LagSource::kAmbiguous, 1 - linear.misfit};
}

const char* to_string(LagSource source) {
  constexpr std::array kNames{"reference", "given", "found", "ambiguous", "unmatched", "left_out"};
  return kNames.at(static_cast<std::size_t>(source));
}

}  // namespace rpca::modes

#include "host/modes/damped_cosine.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

namespace rpca::modes {
namespace {

using Complex = std::complex<double>;

constexpr double kTurn = 2 * std::numbers::pi;
constexpr Index kMostWaves = 3;
constexpr Index kLineTerms = 2;
constexpr Index kWaveTerms = 4;
constexpr Index kLeastSamples = 12;
/// Any smooth bend looks like one cycle of some cosine.
constexpr double kLeastCycles = 1.5;
constexpr double kTinyRidge = 1e-12;

/// The real part of weight * exp((i 2 pi cycles - decay) u), where u runs from 0 to 1 over the record.
struct Wave {
  Complex weight;
  double cycles = 0;
  double decay = 0;

  Complex factor_per_sample(double samples) const {
    return std::exp(Complex(-decay, kTurn * cycles) / samples);
  }
  /// The cycles before it has fallen to a twentieth.
  double visible_cycles() const { return cycles * 3 / std::max(std::abs(decay), 3.0); }
};

struct Model {
  double offset = 0;
  double slope = 0;
  std::vector<Wave> waves;

  Model moved(std::span<const double> step) const {
    Model next{offset + step[0], slope + step[1], waves};
    step = step.subspan(kLineTerms);
    for (Wave& wave : next.waves) {
      wave = {wave.weight + Complex(step[0], step[1]), wave.cycles + step[2], wave.decay + step[3]};
      step = step.subspan(kWaveTerms);
    }
    return next;
  }
};

double sum_of_squares(const Signal& signal) {
  return std::transform_reduce(signal.begin(), signal.end(), 0.0, std::plus<>(),
                               [](double value) { return std::isnan(value) ? 0 : value * value; });
}

double count_present(const Signal& signal) {
  return static_cast<double>(std::ranges::count_if(signal, [](double value) { return !std::isnan(value); }));
}

/// A spectrum, read in cycles per record.
class Powers {
 public:
  explicit Powers(const Signal& signal)
      : powers_(power_spectrum(signal)),
        per_cycle_(2 * static_cast<double>(powers_.size() - 1) / static_cast<double>(signal.size())) {}

  std::span<const double> between(double low, double high) const {
    const auto place = [&](double cycles) {
      return std::clamp<Index>(std::llround(cycles * per_cycle_), 0, std::ssize(powers_));
    };
    return std::span(powers_).subspan(place(low), std::max<Index>(place(high) - place(low), 0));
  }
  double peak() const {
    const auto first = powers_.begin() + std::llround(per_cycle_);
    return static_cast<double>(std::max_element(first, powers_.end() - 1) - powers_.begin()) / per_cycle_;
  }
  double overall_level() const { return median(powers_) / std::numbers::ln2; }
  /// The noise at `cycles`, from medians on either side, which pass over other peaks.
  double level_beside(double cycles) const {
    const auto level = [&](double low, double high) {
      const std::span<const double> band = between(low, high);
      return median({band.begin(), band.end()}) / std::numbers::ln2;
    };
    const double reach = std::max(cycles / 2, 3.0);
    const double below = level(std::max(cycles - reach, 0.75), cycles - 1);
    const double above = level(cycles + 1, cycles + reach);
    return std::sqrt(std::fmax(below, above) * std::fmin(below, above));
  }

 private:
  std::vector<double> powers_;
  double per_cycle_;
};

/// The part of a signal that is fitted.
class Record {
 public:
  Record(const Signal& signal, const std::vector<Signal>& causes, Index first)
      : values_(signal.begin() + first, signal.end()),
        samples_(static_cast<double>(values_.size())),
        present_(count_present(values_)) {
    for (const Signal& whole : causes) {
      Signal cause(values_.size());
      std::transform(values_.begin(), values_.end(), whole.begin() + first, cause.begin(), zero_if_missing);
      remove_causes(cause);
      const double length = std::sqrt(sum_of_squares(cause));
      if (length == 0) continue;
      for (double& value : cause) value /= length;
      causes_.push_back(std::move(cause));
    }
  }

  double samples() const { return samples_; }
  double present() const { return present_; }

  Signal curve(const Model& model) const {
    Signal curve(values_.size());
    for (Index i = 0; i < std::ssize(curve); ++i) curve[i] = model.offset + model.slope * place(i);
    for (const Wave& wave : model.waves) {
      const Complex factor = wave.factor_per_sample(samples_);
      Complex value = wave.weight;
      for (double& sum : curve) {
        sum += value.real();
        value *= factor;
      }
    }
    return curve;
  }

  Signal residual(const Model& model) const {
    Signal rest = curve(model);
    std::ranges::transform(values_, rest, rest.begin(), std::minus<>());
    remove_causes(rest);
    return rest;
  }

  Signal fitted(const Model& model) const {
    Signal values = residual(model);
    std::ranges::transform(values_, values, values.begin(), std::minus<>());
    return values;
  }

  double energy(const Wave& wave) const {
    Signal alone = curve({.waves = {wave}});
    std::ranges::transform(values_, alone, alone.begin(), zero_if_missing);
    remove_causes(alone);
    return sum_of_squares(alone);
  }

  /// The Gram matrix of the derivatives by each term, followed by the residual.
  Dense normal_equations(const Model& model) const {
    const Signal rest = residual(model);
    Dense columns(std::ssize(rest), kLineTerms + kWaveTerms * std::ssize(model.waves) + 1);
    for (Index i = 0; i < columns.rows; ++i) {
      if (std::isnan(rest[i])) continue;
      columns(i, 0) = 1;
      columns(i, 1) = place(i);
      columns(i, columns.cols - 1) = rest[i];
    }
    Index first = kLineTerms;
    for (const Wave& wave : model.waves) {
      const Complex factor = wave.factor_per_sample(samples_);
      Complex unit = 1;
      for (Index i = 0; i < columns.rows; ++i, unit *= factor) {
        if (std::isnan(rest[i])) continue;
        const Complex ramp = wave.weight * unit * place(i);
        columns(i, first) = unit.real();
        columns(i, first + 1) = -unit.imag();
        columns(i, first + 2) = -kTurn * ramp.imag();
        columns(i, first + 3) = -ramp.real();
      }
      first += kWaveTerms;
    }
    for (Index col = 0; col + 1 < columns.cols; ++col) remove_causes({&columns(0, col), rest.size()});
    return gram(columns);
  }

  /// Levenberg and Marquardt's method.
  Model refined(Model model) const {
    constexpr int kMostSteps = 40;
    double ridge = 1e-6;
    for (int step = 0; step < kMostSteps; ++step) {
      const Dense normal = normal_equations(model);
      const Index terms = normal.rows - 1;
      const double before = normal(terms, terms);
      double after = before;
      while (after >= before && ridge < 1e4) {
        const Dense change =
            ridge_inverse(normal.block(0, 0, terms, terms), ridge) * normal.block(0, terms, terms, 1);
        const Model next = model.moved(change.values);
        after = is_in_range(next) ? sum_of_squares(residual(next)) : before;
        if (after >= before) {
          ridge *= 10;
        } else {
          model = next;
        }
      }
      if (before - after <= 1e-6 * before) break;
      ridge = std::max(ridge / 10, kTinyRidge);
    }
    return model;
  }

  /// A first guess at the strongest wave in a residual.
  Wave strongest_wave(const Signal& rest, const Powers& powers) const {
    const double cycles = powers.peak();
    Wave best{0, cycles, 0};
    double most = 0;
    for (Wave wave = best; wave.decay < 4 * cycles; wave.decay = 3 * wave.decay + 2) {
      const Complex factor = wave.factor_per_sample(samples_);
      Complex unit = 1;
      Complex sum = 0;
      double norm = 0;
      for (const double value : rest) {
        if (!std::isnan(value)) {
          sum += value * std::conj(unit);
          norm += std::norm(unit);
        }
        unit *= factor;
      }
      if (!(std::norm(sum) / norm > most)) continue;
      most = std::norm(sum) / norm;
      best = {2.0 * sum / norm, cycles, wave.decay};
    }
    return best;
  }

 private:
  static double zero_if_missing(double given, double value) { return std::isnan(given) ? 0 : value; }
  void remove_causes(std::span<double> signal) const {
    for (const Signal& cause : causes_) {
      double share = 0;
      for (std::size_t i = 0; i < cause.size(); ++i)
        share += zero_if_missing(signal[i], signal[i] * cause[i]);
      for (std::size_t i = 0; i < cause.size(); ++i) signal[i] -= share * cause[i];
    }
  }
  double place(Index index) const { return static_cast<double>(index) / samples_; }
  bool is_in_range(const Model& model) const {
    constexpr double kMostGrowth = 30;
    return std::ranges::all_of(model.waves, [&](const Wave& wave) {
      return wave.cycles > 0 && wave.cycles < samples_ / 2 && wave.decay > -kMostGrowth;
    });
  }

  Signal values_;
  double samples_;
  double present_;
  /// Orthonormal over the values that are present.
  std::vector<Signal> causes_;
};

/// An F-test of a wave against the noise beside it. Noise may end just above the wave's frequency, so only
/// about one independent value for each of its cycles bears witness, and the other waves use some up.
bool stands_out(const Record& record, const Model& model, const Wave& wave, const Powers& noise) {
  constexpr double kOdds = 2e5;
  constexpr double kUsedByAWave = 0.85;
  const double cycles = wave.visible_cycles() * record.present() / record.samples();
  const bool is_resolved = std::ranges::all_of(model.waves, [&](const Wave& other) {
    return &other == &wave || std::abs(other.cycles - wave.cycles) > 1;
  });
  if (cycles < kLeastCycles || !is_resolved) return false;
  const double witnesses = cycles - kUsedByAWave * static_cast<double>(model.waves.size() - 1);
  const double power = record.energy(wave) / 2;
  // The few values beside it may be low by chance, and a long record offers many frequencies to try.
  if (witnesses <= 0 || power <= noise.overall_level() * std::log(kOdds * record.present())) return false;
  return power > noise.level_beside(wave.cycles) * witnesses * (std::pow(kOdds, 1 / witnesses) - 1);
}

/// Tracking errors and a wandering frequency are not white. What moves an estimate is the noise close to the
/// wave's own frequency, of which the fit has absorbed a part.
double noise_near(const Wave& wave, const Powers& noise) {
  const double width = wave.cycles / wave.visible_cycles();
  const auto level = [&](double reach) {
    const std::span<const double> band =
        noise.between(wave.cycles - reach * width, wave.cycles + reach * width);
    // A wave's four terms take up two of the 2 * reach complex values in the band.
    return std::reduce(band.begin(), band.end()) / static_cast<double>(band.size()) / (1 - 1 / reach);
  };
  return std::max(level(1.5), level(4));
}

/// Drops the waves that do not stand out. They then count as noise, which the rest must stand out from.
/// `noise` is that of the model's residual.
Model without_noise(const Record& record, Model model, Powers noise) {
  while (true) {
    Model kept{model.offset, model.slope};
    std::ranges::copy_if(model.waves, std::back_inserter(kept.waves),
                         [&](const Wave& wave) { return stands_out(record, model, wave, noise); });
    if (kept.waves.size() == model.waves.size()) return model;
    model = record.refined(kept);
    if (model.waves.empty()) return model;
    noise = Powers(record.residual(model));
  }
}

/// `grid` starts with the record.
CosineFit describe(const Record& record, const Model& model, const TimeGrid& grid) {
  const Powers noise(record.residual(model));
  const Dense normal = record.normal_equations(model);
  const Index terms = normal.rows - 1;
  const Dense inverse = ridge_inverse(normal.block(0, 0, terms, terms), kTinyRidge);
  const double white = normal(terms, terms) / (record.present() - static_cast<double>(terms));
  const double seconds = record.samples() * grid.step;

  double total_energy = normal(terms, terms);
  for (const Wave& wave : model.waves) total_energy += record.energy(wave);

  CosineFit fit{.curve = record.fitted(model)};
  for (Index k = 0; k < std::ssize(model.waves); ++k) {
    const Wave& wave = model.waves[k];
    const Index i = kLineTerms + kWaveTerms * k;
    const double level = std::max(white, noise_near(wave, noise));
    const Complex along = wave.weight / std::abs(wave.weight);
    const double radial = along.real() * along.real() * inverse(i, i) +
                          2 * along.real() * along.imag() * inverse(i, i + 1) +
                          along.imag() * along.imag() * inverse(i + 1, i + 1);
    const double energy = record.energy(wave);
    fit.cosines.push_back(
        {.frequency_hz = {wave.cycles / seconds, std::sqrt(level * inverse(i + 2, i + 2)) / seconds},
         .damping = {wave.decay / seconds, std::sqrt(level * inverse(i + 3, i + 3)) / seconds},
         .amplitude = {std::abs(wave.weight), std::sqrt(level * radial)},
         .phase = std::arg(wave.weight),
         .start = grid.start,
         .mean_square = energy / record.present(),
         .explained = energy / total_energy});
  }
  std::ranges::sort(fit.cosines, std::greater<>(), &DampedCosine::mean_square);
  return fit;
}

/// The first sample to fit. An object is often held still before its release, which no cosine describes.
Index release_index(const Signal& signal) {
  const auto first = std::ranges::find_if(signal, [](double value) { return !std::isnan(value); });
  const double reach = 0.3 * std::sqrt(variance(signal));
  const auto moved =
      std::find_if(first, signal.end(), [&](double value) { return std::abs(value - *first) > reach; });
  const double period = static_cast<double>(signal.size()) / Powers(signal).peak();
  return (static_cast<double>(moved - first) > period / 4 ? moved : first) - signal.begin();
}

}  // namespace

CosineFit fit_damped_cosines(const Signal& signal, const TimeGrid& grid, const std::vector<Signal>& causes) {
  if (count_present(signal) < kLeastSamples || variance(signal) == 0) return {};
  const Index first = release_index(signal);
  const Record record(signal, causes, first);
  if (record.present() < kLeastSamples) return {};

  Model model = record.refined({});
  Signal rest = record.residual(model);
  Powers powers(rest);
  const double total_energy = sum_of_squares(rest);
  Model best;
  for (Index waves = 1; waves <= kMostWaves && static_cast<double>(kLeastSamples * waves) <= record.present();
       ++waves) {
    const Wave guess = record.strongest_wave(rest, powers);
    // So weak a wave cannot bias the others.
    if (record.energy(guess) <= 1e-4 * total_energy) break;
    model.waves.push_back(guess);
    model = record.refined(model);
    rest = record.residual(model);
    powers = Powers(rest);
    Model kept = without_noise(record, model, powers);
    if (kept.waves.size() > best.waves.size()) best = std::move(kept);
  }
  if (best.waves.empty()) return {};
  CosineFit fit = describe(record, best, {grid.at(first), grid.step});
  fit.curve.insert(fit.curve.begin(), first, kUnknown);
  return fit;
}

std::vector<double> power_spectrum(Signal signal) {
  const double present = count_present(signal);
  const double mean = std::transform_reduce(signal.begin(), signal.end(), 0.0, std::plus<>(),
                                            [](double value) { return std::isnan(value) ? 0 : value; }) /
                      present;
  for (double& value : signal) value = std::isnan(value) ? 0 : value - mean;
  const auto length = static_cast<Index>(std::bit_ceil(4 * signal.size()));
  const Spectrum spectrum = fourier(std::move(signal), length);
  std::vector<double> powers(spectrum.size());
  std::ranges::transform(spectrum, powers.begin(), [&](Complex value) { return std::norm(value) / present; });
  return powers;
}

}  // namespace rpca::modes

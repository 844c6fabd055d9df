#include "host/modes/find_modes.hpp"

#include <algorithm>
#include <cmath>

#include "host/modes/components.hpp"

namespace rpca::modes {
namespace {

/// A mode with this share of the energy is significant unless it is noise. With the second, if it oscillates.
constexpr double kLargeEnergy = 0.05;
constexpr double kSmallEnergy = 0.005;
/// Rounding and tracking errors can repeat with the motion. A weak oscillation must pass them: in pixels,
/// RMS.
constexpr double kTrackingError = 0.35;

bool is_white_noise(const Signal& signal) {
  constexpr std::size_t kEnoughToTell = 12;
  if (signal.size() < kEnoughToTell) return false;
  Signal steps(signal.size() - 1);
  std::transform(signal.begin() + 1, signal.end(), signal.begin(), steps.begin(), std::minus<>());
  // Steps of white noise have twice its variance.
  return variance(steps) > variance(signal);
}

bool is_same_frequency(double a, double b, const TimeGrid& times) {
  return std::abs(a - b) * times.step * static_cast<double>(times.count) < 0.3;
}

class ModeFinder {
 public:
  ModeFinder(const AlignedTracks& tracks, ThreadPool& pool) : tracks_(tracks), pool_(pool) {}

  void fill(Motion& motion) {
    Dense positions = tracks_.positions;
    fill_from_other_columns(positions);
    const std::vector<Component> principal = principal_components(positions);
    for (const Component& component : principal) total_ += component.variance;
    if (!(total_ > 0)) return;

    std::vector<double> frequencies;
    motion.pca = describe_all(principal, frequencies);
    std::vector<Component> leading;
    for (std::size_t k = 0; k < principal.size(); ++k) {
      if (motion.pca[k].is_significant) leading.push_back(principal[k]);
    }
    std::optional<Mode> spin;
    std::vector<double> of_independent;
    run_together(
        pool_, [&] { motion.ica = describe_all(independent_components(leading), of_independent); },
        [&] { motion.dmd = describe_dynamics(leading, frequencies); }, [&] { spin = find_spin(motion.pca); });
    if (spin) motion.pca.push_back(*spin);
  }

 private:
  /// Adds to `frequencies` that of every cosine which stands out in some mode.
  std::vector<Mode> describe_all(const std::vector<Component>& components,
                                 std::vector<double>& frequencies) const {
    std::vector<Mode> modes(components.size());
    std::vector<CosineFit> fits(components.size());
    pool_.run(std::ssize(components), [&](Index k) {
      modes[k] = scaled_mode(components[k]);
      fits[k] = cosines_of(modes[k]);
    });
    for (std::size_t k = 0; k < modes.size(); ++k) {
      for (const DampedCosine& cosine : fits[k].cosines) frequencies.push_back(cosine.frequency_hz.value);
      judge(modes[k], std::move(fits[k]), std::span(modes).first(k));
    }
    return modes;
  }

  Mode scaled_mode(const Component& component) const {
    Mode mode{.energy = component.variance / total_, .signal = component.signal, .shape = component.shape};
    double gain = 0;
    for (std::size_t i = 0; i < mode.shape.size(); i += 2)
      gain = std::max(gain, std::hypot(mode.shape[i], mode.shape[i + 1]));
    for (double& value : mode.signal) value *= gain;
    for (double& value : mode.shape) value /= gain;
    return mode;
  }

  /// The weakest modes are mostly tracking error, in which some slight cosine often stands out.
  static double least_explained(const Mode& mode) { return mode.energy < kSmallEnergy ? 0.5 : 0.1; }

  CosineFit cosines_of(const Mode& mode) const {
    const double spread = variance(mode.signal);
    if (!(mode.energy >= kSmallEnergy || std::sqrt(spread) > kTrackingError * tracks_.pixel)) return {};
    CosineFit fit = fit_damped_cosines(mode.signal, tracks_.times);
    std::erase_if(fit.cosines, [&](const DampedCosine& cosine) {
      return mode.energy * cosine.mean_square < kSmallEnergy * spread &&
             std::sqrt(cosine.mean_square) < kTrackingError * tracks_.pixel;
    });
    if (fit.cosines.empty() || fit.cosines.front().explained < least_explained(mode)) return {};
    return fit;
  }

  void judge(Mode& mode, CosineFit fit, std::span<const Mode> stronger) const {
    if (!fit.cosines.empty()) {
      // PCA mixes two motions of like energy. Each of its modes then names another of them.
      const auto own = std::ranges::find_if(fit.cosines, [&](const DampedCosine& cosine) {
        return cosine.explained > 2 * least_explained(mode) && !repeats(cosine, stronger, 1);
      });
      mode.cosine = own == fit.cosines.end() ? fit.cosines.front() : *own;
      mode.fitted = std::move(fit.curve);
    }
    const bool is_new = mode.is_periodic() && !repeats(mode.cosine, stronger, 3);
    mode.is_significant = mode.energy >= kLargeEnergy ? mode.is_periodic() || !is_white_noise(mode.signal)
                                                      : mode.energy >= kSmallEnergy && is_new;
  }

  /// Whether the frequency is that of a large mode, or a multiple of it up to `harmonics`.
  bool repeats(const DampedCosine& cosine, std::span<const Mode> modes, int harmonics) const {
    return std::ranges::any_of(modes, [&](const Mode& mode) {
      const double base = mode.cosine.frequency_hz.value;
      const double multiple = std::clamp<double>(std::round(cosine.frequency_hz.value / base), 1, harmonics);
      return mode.energy >= kLargeEnergy &&
             is_same_frequency(cosine.frequency_hz.value, multiple * base, tracks_.times);
    });
  }

  /// DMD gives frequencies for any data, so only those that a fit bears out are kept.
  std::vector<Mode> describe_dynamics(const std::vector<Component>& leading,
                                      const std::vector<double>& frequencies) const {
    if (leading.empty() || frequencies.empty()) return {};
    const TimeGrid& times = tracks_.times;
    const Index window =
        std::min<Index>(times.count / 3, std::llround(2 / std::ranges::min(frequencies) / times.step));
    double energy = 0;
    for (const Component& component : leading) energy += component.variance / total_;
    std::vector<Mode> modes;
    std::vector<double> unclaimed = frequencies;
    for (const DynamicMode& found : dynamic_modes(leading, window)) {
      const double hertz = found.cycles_per_step / times.step;
      const auto is_near = [&](double other) {
        return is_same_frequency(hertz, other, times) || std::abs(hertz / other - 1) < 0.02;
      };
      if (std::erase_if(unclaimed, is_near) == 0) continue;
      modes.push_back({.energy = energy * found.share,
                       .is_significant = energy * found.share >= kSmallEnergy,
                       .cosine = {.frequency_hz = {hertz}, .damping = {found.decay_per_step / times.step}}});
    }
    return modes;
  }

  /// Each camera sees the spin at its own phase, so each is fitted alone, and most of them must agree. What
  /// passes behind the object repeats with its motion, and is not spin.
  std::optional<Mode> find_spin(const std::vector<Mode>& modes) const {
    constexpr double kLeastExplained = 0.3;
    std::vector<Signal> motions;
    for (const Mode& mode : modes) {
      if (mode.energy >= kLargeEnergy) motions.push_back(mode.signal);
    }
    std::vector<Mode> views;
    Index signals = 0;
    std::vector<CosineFit> fits(tracks_.spins.size());
    pool_.run(std::ssize(fits), [&](Index camera) {
      fits[camera] = fit_damped_cosines(tracks_.spins[camera], tracks_.times, motions);
    });
    for (std::size_t camera = 0; camera < fits.size(); ++camera) {
      const Signal& signal = tracks_.spins[camera];
      CosineFit& fit = fits[camera];
      signals += variance(signal) > 0 ? 1 : 0;
      const auto own = std::ranges::find_if(fit.cosines, [&](const DampedCosine& cosine) {
        return cosine.explained > kLeastExplained && !repeats(cosine, modes, 4);
      });
      if (own == fit.cosines.end()) continue;
      views.push_back({.is_spin = true,
                       .is_significant = true,
                       .cosine = *own,
                       .signal = signal,
                       .fitted = std::move(fit.curve)});
    }
    std::ranges::sort(views, {}, [](const Mode& view) { return view.cosine.frequency_hz.error; });
    for (const Mode& view : views) {
      const auto agrees = [&](const Mode& other) {
        return is_same_frequency(view.cosine.frequency_hz.value, other.cosine.frequency_hz.value,
                                 tracks_.times);
      };
      if (2 * std::ranges::count_if(views, agrees) >= signals) return view;
    }
    return std::nullopt;
  }

  const AlignedTracks& tracks_;
  ThreadPool& pool_;
  double total_ = 0;
};

}  // namespace

void find_modes(const AlignedTracks& tracks, Motion& motion, ThreadPool& pool) {
  ModeFinder(tracks, pool).fill(motion);
}

bool shows_motion(const Trace& trace_in_pixels) {
  // RMS, in pixels. In between, only a regular vibration can be told from a tracker's own wandering.
  constexpr double kSurelyStill = 0.05;
  constexpr double kSurelyMoving = 1;
  if (trace_in_pixels.size() < 2) return false;
  const TimeGrid times = trace_in_pixels.grid(trace_in_pixels.sample_interval());
  const Component main =
      principal_components(trace_in_pixels.resample(times).block(0, 0, times.count, 2)).front();
  const double size = std::sqrt(main.variance);
  if (!(size > kSurelyStill)) return false;
  return (size > kSurelyMoving && !is_white_noise(main.signal)) ||
         !fit_damped_cosines(main.signal, times).cosines.empty();
}

Index Motion::significant_modes() const { return std::ranges::count_if(pca, &Mode::is_significant); }

}  // namespace rpca::modes

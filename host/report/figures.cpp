#include "host/report/figures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace rpca {
namespace {

using modes::Mode;
using modes::Motion;

constexpr int kFullWidth = 960;
constexpr int kEnergyWidth = 520;
constexpr int kHeight = 290;
constexpr int kSpinColour = 4;
constexpr int kInk = 6;

/// NaN where the object is lost.
std::vector<double> column(const CameraTrack& camera, double TrackSample::*member) {
  std::vector<double> values;
  values.reserve(camera.samples.size());
  for (const TrackSample& sample : camera.samples)
    values.push_back(sample.status == SampleStatus::kLost ? kUnknown : sample.*member);
  return values;
}

std::vector<double> minus(std::vector<double> values, double offset) {
  for (double& value : values) value -= offset;
  return values;
}

std::vector<double> centred(const std::vector<double>& values) {
  return minus(values, modes::median(values));
}

std::vector<double> times_of(const Motion& motion) {
  std::vector<double> times(motion.times.count);
  for (Index i = 0; i < motion.times.count; ++i) times[i] = motion.times.at(i);
  return times;
}

Plot time_plot(std::string title, std::string y_label) {
  return {.title = std::move(title),
          .x_label = "Time (s)",
          .y_label = std::move(y_label),
          .width = kFullWidth,
          .height = kHeight};
}

std::string displacement(const Motion& motion) { return "Displacement (" + motion.unit + ")"; }

}  // namespace

std::string mode_name(const Mode& mode, std::size_t index) {
  return mode.is_spin ? "Spin" : fmt::format("Mode {}", index + 1);
}

Plot trace_plot(const CameraTrack& camera) {
  Plot plot = time_plot("Position", "From the median (px)");
  plot.width = kFullWidth * 2 / 3;
  const std::vector<double> times = column(camera, &TrackSample::time);
  plot.series = {{"x", times, centred(column(camera, &TrackSample::steady_x))},
                 {"y", times, centred(column(camera, &TrackSample::steady_y))}};
  return plot;
}

Plot path_plot(const CameraTrack& camera) {
  return {.title = "Path",
          .x_label = "x (px)",
          .y_label = "y (px)",
          .series = {{.x = column(camera, &TrackSample::steady_x),
                      .y = column(camera, &TrackSample::steady_y),
                      .colour = 2}},
          .y_down = true,
          .equal_scales = true,
          .width = kFullWidth / 3,
          .height = kHeight};
}

Plot alignment_plot(const std::vector<CameraTrack>& cameras, const Motion& motion) {
  Plot plot = time_plot("The strongest motion in each camera, aligned", "Standard deviations");
  const std::vector<double>& shape = motion.pca.front().shape;
  std::optional<double> first_lag;
  for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
    const modes::CameraResult& result = motion.cameras[camera];
    if (result.source == modes::LagSource::kLeftOut) continue;
    first_lag = first_lag.value_or(result.lag_seconds);
    std::vector<double> along = column(cameras[camera], &TrackSample::steady_x);
    const std::size_t x = 2 * plot.series.size();
    for (std::size_t i = 0; i < along.size(); ++i)
      along[i] = along[i] * shape[x] + cameras[camera].samples[i].steady_y * shape[x + 1];
    const double size = std::sqrt(modes::variance(along));
    for (double& value : along) value /= size;
    const double lag = std::isnan(result.lag_seconds) ? 0 : result.lag_seconds - *first_lag;
    plot.series.push_back({fmt::format("Camera {}", camera),
                           minus(column(cameras[camera], &TrackSample::time), lag), centred(along)});
  }
  return plot;
}

Plot energy_plot(const Motion& motion) {
  PlotSeries bars{.mark = PlotMark::kBars};
  for (const Mode& mode : motion.pca) {
    if (mode.is_spin) continue;
    bars.x.push_back(static_cast<double>(bars.x.size() + 1));
    bars.y.push_back(100 * mode.energy);
  }
  return {.title = "Energy",
          .x_label = "Mode",
          .y_label = "Share (%)",
          .series = {bars},
          .width = kEnergyWidth,
          .height = kHeight};
}

Plot spectrum_plot(const Motion& motion) {
  Plot plot{.title = "Spectrum",
            .x_label = "Frequency (Hz)",
            .y_label = "Amplitude (" + motion.unit + ")",
            .width = kFullWidth - kEnergyWidth,
            .height = kHeight};
  const auto count = static_cast<double>(motion.times.count);
  double highest = 12 / (count * motion.times.step);
  for (const Mode& mode : motion.pca) {
    if (mode.is_significant) highest = std::fmax(highest, 2.5 * mode.cosine.frequency_hz.value);
  }
  for (std::size_t index = 0; index < motion.pca.size(); ++index) {
    const Mode& mode = motion.pca[index];
    if (mode.is_spin || (index > 0 && !mode.is_significant)) continue;
    const std::vector<double> powers = modes::power_spectrum(mode.signal);
    PlotSeries series{.name = mode_name(mode, index), .colour = static_cast<int>(index)};
    for (std::size_t k = 0; k < powers.size(); ++k) {
      const double hertz =
          static_cast<double>(k) / static_cast<double>(powers.size() - 1) / (2 * motion.times.step);
      if (hertz > highest) break;
      series.x.push_back(hertz);
      series.y.push_back(2 * std::sqrt(powers[k] / count));
    }
    plot.series.push_back(std::move(series));
  }
  return plot;
}

Plot mode_plot(const Motion& motion, std::size_t index) {
  const Mode& mode = motion.pca.at(index);
  Plot plot = time_plot(mode_name(mode, index), mode.is_spin ? "Spin signal" : displacement(motion));
  plot.series.push_back({"Measured", times_of(motion), mode.signal, PlotMark::kLine,
                         mode.is_spin ? kSpinColour : static_cast<int>(index)});
  if (mode.is_periodic())
    plot.series.push_back({"Fitted", times_of(motion), mode.fitted, PlotMark::kDashes, kInk});
  return plot;
}

Plot independent_plot(const Motion& motion) {
  Plot plot = time_plot("Independent components", displacement(motion));
  for (const Mode& mode : motion.ica)
    plot.series.push_back({fmt::format("ICA {}", plot.series.size() + 1), times_of(motion), mode.signal});
  return plot;
}

}  // namespace rpca

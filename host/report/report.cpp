#include "host/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/report/figures.hpp"
#include "host/report/html.hpp"
#include "host/report/snapshots.hpp"

namespace rpca {
namespace {

using html::box;
using html::element;
using modes::Mode;
using Rows = std::vector<std::vector<std::string>>;

constexpr std::string_view kModesNote =
    "* Significant. The modes are the principal components of the aligned tracks. Each is fitted with "
    "amplitude × exp(−damping × t) × cos(2π × frequency × t + phase), and ± is one standard error. The "
    "amplitude is that at the start, in the camera that sees the most of it. “Explains” is the cosine's "
    "share of the mode's variance about a straight line. A dash means that no oscillation stands out.";
constexpr std::string_view kOtherMethodsNote =
    "PCA forces its modes to stand at right angles, and so can mix two motions. Dynamic mode decomposition "
    "separates the significant modes by frequency, and independent component analysis by their statistics.";
constexpr std::string_view kCamerasNote =
    "Frame k of the first camera shows the same moment as frame k + lag of another. Agreement is the share "
    "of one camera's motion that the other's explains. Outliers are counted only by robust cleaning.";

std::string note(std::string_view text) { return box("note", element("p", text)); }

std::string counted(Index count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

const char* lag_remark(modes::LagSource source) {
  switch (source) {
    case modes::LagSource::kAmbiguous:
      return "smallest of several";
    case modes::LagSource::kUnmatched:
      return "unknown";
    case modes::LagSource::kLeftOut:
      return "left out";
    default:
      return to_string(source);
  }
}

class Writer {
 public:
  Writer(const std::vector<CameraTrack>& cameras, const modes::Motion& motion)
      : cameras_(cameras), motion_(motion) {}

  Report write(const RunNotes& notes) {
    std::string body = element("p", findings());
    if (!notes.warnings.empty()) {
      std::string items;
      for (const std::string& warning : notes.warnings) items += element("li", warning);
      body += box("warnings", element("h3", "Warnings") + "<ul>\n" + items + "</ul>\n");
    }
    if (!motion_.pca.empty()) body += principal_section();
    if (!motion_.ica.empty()) body += other_methods_section();
    body += alignment_section();
    for (std::size_t camera = 0; camera < cameras_.size(); ++camera) body += camera_section(camera);
    body +=
        element("h2", "Settings") + element("pre", notes.settings) + note("Made by " + notes.program + '.');
    return {html::page("Motion report", body), std::move(plots_)};
  }

 private:
  std::string plot(const std::string& name, const Plot& drawing) {
    return plots_[name + ".svg"] = to_svg(drawing);
  }

  std::string findings() const {
    if (motion_.pca.empty()) return "No camera shows any motion.";
    const auto left_out =
        std::ranges::count(motion_.cameras, modes::LagSource::kLeftOut, &modes::CameraResult::source);
    const Mode& first = motion_.pca.front();
    return fmt::format(
        "Over {} s, seen by {}, the motion has {}. The strongest holds {} of the energy, and {}.{}",
        html::estimate({motion_.times.step * static_cast<double>(motion_.times.count)}),
        counted(std::ssize(cameras_) - left_out, "camera"),
        counted(motion_.significant_modes(), "significant mode"), html::percent(first.energy),
        first.is_periodic()
            ? fmt::format("oscillates at {} Hz, a period of {:.2f} frames",
                          html::estimate(first.cosine.frequency_hz), motion_.period_frames(first))
            : "shows no regular oscillation",
        motion_.pca.back().is_spin
            ? " The object spins at " + html::estimate(motion_.pca.back().cosine.frequency_hz) + " Hz."
            : "");
  }

  Rows table_head(const char* first) const {
    return {{first, "Energy", "Frequency (Hz)", "Period (frames)", "Damping (1/s)",
             "Amplitude (" + motion_.unit + ")", "Explains"}};
  }

  std::vector<std::string> table_row(const std::string& name, const Mode& mode) const {
    const modes::DampedCosine& cosine = mode.cosine;
    const double period = motion_.period_frames(mode);
    return {name,
            html::percent(mode.is_spin ? kUnknown : mode.energy),
            html::estimate(cosine.frequency_hz),
            html::estimate({period, period * cosine.frequency_hz.error / cosine.frequency_hz.value}),
            html::estimate(cosine.damping),
            html::estimate(mode.is_spin ? modes::Estimate() : cosine.amplitude),
            html::percent(cosine.explained)};
  }

  std::string principal_section() {
    Rows rows = table_head("PCA");
    std::string plots;
    for (std::size_t index = 0; index < motion_.pca.size(); ++index) {
      const Mode& mode = motion_.pca[index];
      rows.push_back(table_row(mode_name(mode, index) + (mode.is_significant ? " *" : ""), mode));
      if (index == 0 || mode.is_significant)
        plots += box("plots", plot(mode.is_spin ? "spin" : fmt::format("mode_{}", index + 1),
                                   mode_plot(motion_, index)));
    }
    return element("h2", "Modes") + html::table(rows) + note(kModesNote) +
           box("plots", plot("energy", energy_plot(motion_)) + plot("spectrum", spectrum_plot(motion_))) +
           plots;
  }

  std::string other_methods_section() {
    Rows rows = table_head("Method");
    for (const auto& [method, modes] : {std::pair{"DMD", &motion_.dmd}, {"ICA", &motion_.ica}}) {
      for (std::size_t index = 0; index < modes->size(); ++index)
        rows.push_back(table_row(fmt::format("{} {}", method, index + 1), (*modes)[index]));
    }
    return element("h2", "DMD and ICA") + html::table(rows) + note(kOtherMethodsNote) +
           (motion_.ica.size() > 1 ? box("plots", plot("ica", independent_plot(motion_))) : "");
  }

  std::string alignment_section() {
    Rows rows{{"Camera", "Frames", "Measured", "Outliers", "Frames a second", "Lag (frames)", "Lag (s)",
               "Agreement", "Alignment"}};
    Index moving = 0;
    for (std::size_t camera = 0; camera < cameras_.size(); ++camera) {
      const modes::CameraResult& result = motion_.cameras[camera];
      const std::vector<TrackSample>& samples = cameras_[camera].samples;
      moving += result.source == modes::LagSource::kLeftOut ? 0 : 1;
      rows.push_back(
          {std::to_string(camera), std::to_string(samples.size()),
           std::to_string(std::ranges::count(samples, SampleStatus::kMeasured, &TrackSample::status)),
           result.outliers ? std::to_string(*result.outliers) : "–", html::number(result.frame_rate, 2),
           html::number(result.lag, 2), html::number(result.lag_seconds, 3), html::percent(result.agreement),
           lag_remark(result.source)});
    }
    return element("h2", "Cameras") + html::table(rows) + note(kCamerasNote) +
           (moving > 1 && !motion_.pca.empty()
                ? box("plots", plot("alignment", alignment_plot(cameras_, motion_)))
                : "");
  }

  std::string camera_section(std::size_t index) {
    const CameraTrack& camera = cameras_[index];
    const bool has_track =
        std::ranges::count(camera.samples, SampleStatus::kMeasured, &TrackSample::status) > 0;
    return element("h3", fmt::format("Camera {}{}{}", index, camera.name.empty() ? "" : ": ", camera.name)) +
           snapshots_html(camera) +
           (has_track ? box("plots", plot(fmt::format("camera_{}_position", index), trace_plot(camera)) +
                                         plot(fmt::format("camera_{}_path", index), path_plot(camera)))
                      : element("p", "No object was found."));
  }

  const std::vector<CameraTrack>& cameras_;
  const modes::Motion& motion_;
  std::map<std::string, std::string> plots_;
};

}  // namespace

Report make_report(const std::vector<CameraTrack>& cameras, const modes::Motion& motion,
                   const RunNotes& notes) {
  return Writer(cameras, motion).write(notes);
}

}  // namespace rpca

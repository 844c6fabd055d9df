#include "host/pipeline/motion_analysis.hpp"

#include <fmt/core.h>

#include "host/config/config_file.hpp"
#include "host/io/csv_writer.hpp"
#include "host/io/text_blocks.hpp"
#include "host/modes/analysis.hpp"
#include "host/pipeline/run_job.hpp"
#include "host/report/report.hpp"
#include "kernels/core/pool_loops.hpp"

namespace rpca {
namespace {

using modes::Mode;
using modes::Motion;

constexpr const char* kModesName = "modes.csv";
constexpr const char* kSignalsName = "mode_signals.csv";
constexpr const char* kReportName = "report.html";
constexpr const char* kPlotsName = "plots";

const char* kind_of(const Mode& mode) { return mode.is_spin ? "spin" : "position"; }

/// Calls visit(method, number, mode). Modes count from 1, as in the report.
template <class Visit>
void for_each_mode(const Motion& motion, const Visit& visit) {
  for (const auto& [method, list] :
       {std::pair{"pca", &motion.pca}, {"dmd", &motion.dmd}, {"ica", &motion.ica}}) {
    for (std::size_t index = 0; index < list->size(); ++index) visit(method, index + 1, (*list)[index]);
  }
}

void write_modes(const Motion& motion, const std::filesystem::path& path) {
  CsvWriter table(path, {"method", "mode", "kind", "significant", "energy", "period_frames", "frequency_hz",
                         "frequency_hz_error", "damping", "damping_error", "amplitude", "amplitude_error",
                         "unit", "phase", "start_time", "explained"});
  for_each_mode(motion, [&](const char* method, std::size_t number, const Mode& mode) {
    const modes::DampedCosine& cosine = mode.cosine;
    table.row(method, number, kind_of(mode), mode.is_significant ? "true" : "false", mode.energy,
              motion.period_frames(mode), cosine.frequency_hz.value, cosine.frequency_hz.error,
              cosine.damping.value, cosine.damping.error, cosine.amplitude.value, cosine.amplitude.error,
              mode.is_spin ? "" : motion.unit, cosine.phase, cosine.start, cosine.explained);
  });
  table.finish();
}

void write_signals(const Motion& motion, const std::filesystem::path& path, int threads) {
  struct Numbered {
    const char* method;
    std::size_t number;
    const Mode& mode;
  };
  std::vector<Numbered> with_signals;
  for_each_mode(motion, [&](const char* method, std::size_t number, const Mode& mode) {
    if (!mode.signal.empty()) with_signals.push_back({method, number, mode});
  });
  const std::vector<std::string> columns{"method", "mode", "time", "value", "fitted"};
  const Index length = motion.times.count;
  constexpr Index kRowsPerBlock = 4096;
  write_blocks(path, csv_header(columns), std::ssize(with_signals) * length, kRowsPerBlock, threads,
               [&](Index first, Index end) {
                 CsvRows rows(columns.size());
                 for (Index row = first; row < end; ++row) {
                   const auto& [method, number, mode] = with_signals[row / length];
                   const Index i = row % length;
                   rows.row(method, number, motion.times.at(i), mode.signal[i],
                            mode.is_periodic() ? mode.fitted[i] : kUnknown);
                 }
                 return std::move(rows.text());
               });
}

void summarise(const Motion& motion, const Summary& summary) {
  std::vector<double> lags;
  for (const modes::CameraResult& camera : motion.cameras) {
    lags.push_back(camera.lag);
    const Summary entry = summary.append("alignment")
                              .set("source", to_string(camera.source))
                              .set("lag_seconds", camera.lag_seconds)
                              .set("agreement", camera.agreement);
    if (camera.outliers) entry.set("outliers", *camera.outliers);
  }
  summary.set("lags", lags).set("unit", motion.unit).set("significant_modes", motion.significant_modes());
  for (const char* key : {"modes", "dmd_modes", "ica_modes"}) summary.set(key, std::vector<double>());
  for_each_mode(motion, [&](const std::string& method, std::size_t, const Mode& mode) {
    const modes::DampedCosine& cosine = mode.cosine;
    const Summary entry = summary.append(method == "pca" ? "modes" : method + "_modes");
    entry.set("kind", kind_of(mode))
        .set("significant", mode.is_significant)
        .set("energy", mode.energy)
        .set("period_frames", motion.period_frames(mode));
    for (const auto& [key, estimate] : {std::pair{"frequency_hz", cosine.frequency_hz},
                                        {"damping", cosine.damping},
                                        {"amplitude", cosine.amplitude}}) {
      entry.set(key, estimate.value).set(std::string(key) + "_error", estimate.error);
    }
    entry.set("explained", cosine.explained).set("shape", mode.shape);
  });
}

RunNotes run_notes(JobContext& context, Job& job) {
  OptionSet settings;
  job.declare_options(settings);
  return {fmt::format("rpca-gpu {} on {}", program_version(), context.device().name()), context.warnings(),
          to_config_text(job.info().name, settings)};
}

}  // namespace

void prepare_motion_analysis(const JobContext& context, const ModesOptions& options, std::size_t cameras) {
  check_camera_count(options, cameras);
  for (const char* name : {kModesName, kSignalsName, kReportName, kPlotsName}) context.output(name);
}

void run_motion_analysis(JobContext& context, Job& job, const ModesOptions& options,
                         const std::vector<CameraTrack>& cameras) {
  const Motion motion = [&] {
    const auto timer = context.time("modes");
    return modes::analyse(context.device(), cameras, options, context.threads());
  }();
  for (const std::string& warning : motion.warnings) context.warn(warning);
  summarise(motion, context.summary());

  const auto timer = context.time("report");
  write_modes(motion, context.output(kModesName));
  Report report;
  ThreadPool pool(lesser(context.threads(), 2));
  run_together(
      pool, [&] { write_signals(motion, context.output(kSignalsName), context.threads()); },
      [&] { report = make_report(cameras, motion, run_notes(context, job)); });
  write_file(context.output(kReportName), report.html);
  const std::filesystem::path plots = context.output(kPlotsName);
  for (const auto& [name, svg] : report.plots) {
    std::filesystem::create_directory(plots);
    write_file(plots / name, svg);
  }
}

}  // namespace rpca

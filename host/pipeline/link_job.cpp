#include <fmt/core.h>

#include "host/io/csv_writer.hpp"
#include "host/io/track_writer.hpp"
#include "host/linking/link_points.hpp"
#include "host/linking/track_plot.hpp"
#include "host/pipeline/jobs.hpp"
#include "kernels/core/pool_loops.hpp"

namespace rpca {
namespace {

enum class TrackFormat : std::uint8_t { kCsv, kMot, kTrc };

struct Tally {
  Index measured = 0;
  Index predicted = 0;
  Index lost = 0;
  Index unlinked = 0;
  double scores = 0;

  void add(const LinkedPoint& point) {
    ++(point.status == SampleStatus::kMeasured    ? measured
       : point.status == SampleStatus::kPredicted ? predicted
                                                  : lost);
    scores += point.score;
  }
  /// NaN without a track.
  double score() const {
    return std::round(1000 * scores / static_cast<double>(measured + predicted + lost)) / 1000;
  }
};

/// Markers are recognised by their partners, so little holds them when most are gone.
void warn_of_blackout(JobContext& context, const std::vector<Tally>& steps, const Timeline& timeline) {
  constexpr int kLongBlackout = 5;
  int run = 0;
  for (int step = 0; step < timeline.steps; ++step) {
    const bool is_dark = steps[step].measured < steps[step].predicted + steps[step].lost;
    if (!is_dark && run >= kLongBlackout && run < step) {
      context.warn(
          fmt::format("most markers are hidden in frames {} to {}; check the labels after that, and after "
                      "any like run in frames.csv",
                      timeline.frame(step - run), timeline.frame(step - 1)));
      return;
    }
    run = is_dark ? run + 1 : 0;
  }
}

/// Returns the tally of all frames.
Tally write_frames(JobContext& context, const LinkResult& result) {
  const Timeline& timeline = result.tracks.timeline;
  std::vector<Tally> steps(timeline.steps);
  Tally all{.unlinked = std::ssize(result.unlinked)};
  for (const LinkedTrack& track : result.tracks.tracks) {
    for (std::size_t i = 0; i < track.points.size(); ++i) {
      steps[track.first_step + i].add(track.points[i]);
      all.add(track.points[i]);
    }
  }
  for (const Detection& point : result.unlinked)
    ++steps[(point.frame - timeline.first_frame) / timeline.stride].unlinked;
  if (result.as_markers) warn_of_blackout(context, steps, timeline);
  CsvWriter table(context.output("frames.csv"),
                  {"frame", "measured", "predicted", "lost", "unlinked", "score"});
  for (int step = 0; step < timeline.steps; ++step) {
    const Tally& tally = steps[step];
    table.row(timeline.frame(step), tally.measured, tally.predicted, tally.lost, tally.unlinked,
              tally.score());
  }
  table.finish();
  return all;
}

void summarise(const LinkResult& result, const Tally& tally, JobContext& context) {
  const Summary& summary = context.summary();
  summary.set("tracks", result.tracks.tracks.size())
      .set("markers", result.as_markers)
      .set("measured", tally.measured)
      .set("predicted", tally.predicted)
      .set("lost", tally.lost)
      .set("unlinked", tally.unlinked)
      .set("score", tally.score());
  for (const MotionNoise& noise : result.noise) {
    summary.append("noise")
        .set("measurement", std::sqrt(noise.measurement))
        .set("acceleration", std::sqrt(noise.acceleration))
        .set("diffusion", std::sqrt(noise.diffusion));
  }
  context.note(fmt::format("{} tracks: {} points measured, {} predicted, {} lost, {} unlinked",
                           result.tracks.tracks.size(), tally.measured, tally.predicted, tally.lost,
                           tally.unlinked));
  if (tally.unlinked > tally.measured) {
    context.warn(
        "most points are in no track, and are listed in unlinked.csv; check the frame numbers and the "
        "columns");
  }
}

class LinkJob final : public Job {
 public:
  JobInfo info() const override {
    return {.name = "link",
            .description = "Link points, markers or boxes into labelled tracks, through gaps and crossings.",
            .positional = "points",
            .flags = {{"--init", "init"}, {"--assignment", "assignment"}, {"--format", "format"}}};
  }

  void declare_options(OptionSet& options) override {
    options.add("points", points_, "A CSV of frame,x,y[,z], MOTChallenge detections, TRC or C3D.").required();
    options.add("init", init_,
                "One labelled frame: a CSV of frame,particle,x,y[,z], TRC or C3D. With auto, tracks begin "
                "and end by themselves.");
    declare(options, link_);
    options.add("format", format_,
                {{"csv", TrackFormat::kCsv}, {"mot", TrackFormat::kMot}, {"trc", TrackFormat::kTrc}},
                "Writes tracks.csv, tracks.txt for MOTChallenge, or tracks.trc.");
    options.add("rate", rate_, "Frames a second, for tracks.trc. auto takes it from a TRC or C3D input.")
        .above(0);
    options.add("unit", unit_,
                "The unit that tracks.trc names, such as mm. auto takes it from a TRC or C3D input.");
  }

  void run(JobContext& context) override {
    PointFile points;
    std::optional<PointFile> labelled;
    {
      const auto timer = context.time("read");
      points = read_points(points_, PointLabels::kIgnored, context.threads());
      if (init_) labelled = read_points(*init_, PointLabels::kRequired);
    }
    for (const std::string& warning : points.warnings) context.warn(warning);
    const Summary input = context.summary().append("inputs").set("points", points.detections.size());
    Recording recording = points.recording;
    if (format_ == TrackFormat::kTrc)
      complete(recording, labelled ? labelled->recording : Recording(), context);

    LinkResult result;
    {
      const auto timer = context.time("solve");
      result = link_points(std::move(points), labelled, link_, context.threads(), context.progress());
    }
    for (const std::string& warning : result.warnings) context.warn(warning);
    input.set("frames", result.tracks.timeline.steps);

    const auto timer = context.time("write");
    const auto write_others = [&] {
      write_points_csv(context.output("unlinked.csv"), result.tracks.geometry, result.unlinked);
      write_file(context.output("tracks.svg"),
                 to_svg(plot_tracks(result.tracks, points_.filename().string())));
      summarise(result, write_frames(context, result), context);
    };
    ThreadPool pool(lesser(context.threads(), 2));
    run_together(
        pool, [&] { write_tracks(context, result.tracks, recording); }, write_others);
  }

 private:
  void write_tracks(const JobContext& context, const LinkedTracks& tracks, const Recording& recording) const {
    const int threads = context.threads();
    if (format_ == TrackFormat::kCsv) write_tracks_csv(context.output("tracks.csv"), tracks, threads);
    if (format_ == TrackFormat::kMot)
      write_tracks_mot(context.output("tracks.txt"), tracks, recording, threads);
    if (format_ == TrackFormat::kTrc)
      write_tracks_trc(context.output("tracks.trc"), tracks, recording, threads);
  }

  /// A TRC file must state a rate and a unit, which a CSV does not have.
  void complete(Recording& recording, const Recording& labelled, JobContext& context) const {
    if (rate_ || !recording.rate) recording.rate = rate_ ? rate_ : labelled.rate;
    if (unit_ || recording.unit.empty()) recording.unit = unit_.value_or(labelled.unit);
    if (!recording.rate) {
      recording.rate = 100;
      context.warn(
          "the input has no frame rate, so tracks.trc says 100; give the true one with --set rate=N");
    }
    if (recording.unit.empty()) {
      recording.unit = "mm";
      context.warn("the input has no unit, so tracks.trc says mm; give the true one with --set unit=NAME");
    }
  }

  std::filesystem::path points_;
  std::optional<std::filesystem::path> init_;
  LinkOptions link_;
  TrackFormat format_ = TrackFormat::kCsv;
  std::optional<double> rate_;
  std::optional<std::string> unit_;
};

}  // namespace

std::unique_ptr<Job> make_link_job() { return std::make_unique<LinkJob>(); }

}  // namespace rpca

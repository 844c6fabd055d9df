#include "host/modes/tracks_file.hpp"
#include "host/pipeline/jobs.hpp"
#include "host/pipeline/motion_analysis.hpp"

namespace rpca {
namespace {

class ModesJob final : public Job {
 public:
  JobInfo info() const override {
    return {.name = "modes",
            .description = "Align the cameras of a tracks.csv, find the modes of motion, and write a report.",
            .positional = "input",
            .flags = {{"--lags", "modes.lags"}, {"--frame-rate", "frame_rate"}}};
  }

  void declare_options(OptionSet& options) override {
    options
        .add("input", input_, "A table with the columns frame, x and y, such as the tracks.csv of `track`.")
        .required();
    declare(options, reading_);
    options.group("modes", modes_);
  }

  void run(JobContext& context) override {
    const std::vector<CameraTrack> cameras = [&] {
      const auto timer = context.time("read");
      return read_tracks(
          input_, reading_, [&](const std::string& warning) { context.warn(warning); }, context.threads());
    }();
    for (const CameraTrack& camera : cameras) {
      context.summary().append("inputs").set("path", input_.string()).set("frames", camera.samples.size());
    }
    run_motion_analysis(context, *this, modes_, cameras);
  }

 private:
  std::filesystem::path input_;
  TracksFileOptions reading_;
  ModesOptions modes_;
};

}  // namespace

std::unique_ptr<Job> make_modes_job() { return std::make_unique<ModesJob>(); }

}  // namespace rpca

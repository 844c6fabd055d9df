#include "rpca/jobs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/api/session.hpp"
#include "host/api/workspace.hpp"
#include "host/batch/run_batch.hpp"
#include "host/pipeline/jobs.hpp"

namespace rpca {
namespace {

/// A job on its way from a config file and the caller's settings to its results.
class LibraryCall {
 public:
  explicit LibraryCall(const std::string& job) : setup_(job), request_{job, setup_.job->info().positional} {}

  void read_config(const ConfigFile& config) { request_.read_config(config, setup_.job_keys); }

  void set_inputs(const Setting& inputs) {
    if (inputs.items.empty()) return;
    if (request_.input_key.empty())
      throw InputError(fmt::format("the job '{}' takes no input", request_.job));
    set_key(request_.input_key, inputs);
  }

  void set(const std::string& name, const Setting& setting) {
    if (name == "overwrite") {
      OptionSet flags;
      const Option& option = flags.add(name, setup_.options.overwrite, "");
      return option.assign(workspace_.texts_of(setting, option), {});
    }
    const std::vector<JobFlag> flags = setup_.job->info().flags;
    std::string flag = "--" + name;
    std::ranges::replace(flag, '_', '-');
    const auto shorthand = std::ranges::find(flags, flag, &JobFlag::name);
    set_key(shorthand == flags.end() ? name : shorthand->key, setting);
  }

  /// `usual_output` serves if the settings name none. If it is empty too, the results are temporary.
  Results run(const Execution& execution, const std::filesystem::path& usual_output) {
    const BlasThreadsKept blas_threads;
    setup_.apply(request_);
    RunOptions& options = setup_.options;
    override_options(options, execution);
    const bool is_temporary = !options.output && usual_output.empty();
    const std::filesystem::path output =
        is_temporary ? *workspace_.folder() / "results" : options.output.value_or(usual_output);
    options.output = std::filesystem::absolute(output);
    RunListener listener = listener_of(execution);
    listener.warning = [this, warn = listener.warning](const std::string& text) {
      warn(workspace_.plain(text));
    };
    try {
      run_request(request_, setup_, listener);
    } catch (const InputError& error) {
      throw InputError(workspace_.plain(error.what()));
    }
    return Results(*options.output, is_temporary ? workspace_.folder() : nullptr);
  }

 private:
  void set_key(const std::string& key, const Setting& setting) {
    const std::vector<std::string> texts = workspace_.texts_of(setting, setup_.all_keys.at(key));
    request_.from_command_line = in_turn(request_.from_command_line, [key, texts](const OptionSet& keys) {
      const Option& option = keys.at(key);
      // One text may be a list, as on the command line. A path is always itself.
      if (texts.size() == 1 && option.type() != Option::Type::kPath)
        return assign_argument(option, texts.front());
      option.assign(texts, {});
    });
  }

  Workspace workspace_;
  JobSetup setup_;
  Request request_;
};

}  // namespace

Setting::Setting(double number) : Setting(fmt::format("{}", number)) {}

inline namespace v1 {

Results run_config(const std::filesystem::path& config, const Settings& settings,
                   const Execution& execution) {
  const ConfigFile file(config);
  LibraryCall call(file.job(job_names()));
  call.read_config(file);
  for (const auto& [key, setting] : settings) call.set(key, setting);
  return call.run(execution, default_output(config.stem()));
}

Results run(const std::string& job, const Setting& inputs, const Settings& settings,
            const Execution& execution) {
  if (const std::vector<std::string> names = job_names(); std::ranges::count(names, job) == 0) {
    throw InputError(fmt::format("unknown job '{}'; the nearest is '{}'", job, nearest_word(job, names)));
  }
  LibraryCall call(job);
  call.set_inputs(inputs);
  for (const auto& [key, setting] : settings) call.set(key, setting);
  return call.run(execution, {});
}

Results separate(const Setting& video, const Settings& settings, const Execution& execution) {
  Settings as_arrays = settings;
  as_arrays.emplace("format", "npy");
  return run("separate", video, as_arrays, execution);
}

Results track(const Setting& videos, const Settings& settings, const Execution& execution) {
  return run("track", videos, settings, execution);
}

Results link(const Setting& points, const Settings& settings, const Execution& execution) {
  return run("link", points, settings, execution);
}

}  // namespace v1
}  // namespace rpca

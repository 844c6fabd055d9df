#include "host/cli/run_command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "host/batch/batch_folder.hpp"
#include "host/batch/program_report.hpp"
#include "host/batch/run_batch.hpp"
#include "host/batch/slurm.hpp"
#include "host/cli/arguments.hpp"
#include "host/cli/console.hpp"
#include "host/config/config_file.hpp"
#include "host/pipeline/jobs.hpp"
#include "host/pipeline/run_job.hpp"

namespace rpca {
namespace {

std::string choose_job(const Arguments& arguments, const std::optional<ConfigFile>& config) {
  std::string name = arguments.job;
  if (config && (name.empty() || config->has_job())) name = config->job(job_names());
  if (!arguments.job.empty() && name != arguments.job) {
    throw InputError(fmt::format("{} is a config file for '{}', not for '{}': leave the command out",
                                 arguments.config.value_or("").string(), name, arguments.job));
  }
  return name;
}

/// Names the flag in an error.
void with_flag(const std::string& flag, const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", flag, error.what()));
  }
}

/// A merge that is given only a folder takes its settings from there, and its resources from this machine.
Arguments with_config_of_folder(Arguments arguments) {
  const auto output = std::find_if(arguments.assignments.rbegin(), arguments.assignments.rend(),
                                   [](const KeyAssignment& given) { return given.key == "output"; });
  if (output == arguments.assignments.rend())
    throw InputError("name the folder to merge: rpca-gpu merge DIR");
  arguments.config = config_of_run(output->value);
  for (const char* key : {"device", "threads", "memory", "workers"})
    arguments.assignments.insert(arguments.assignments.begin(), {"merge", key, "auto"});
  return arguments;
}

Request make_request(const JobSetup& setup, const Arguments& arguments,
                     const std::optional<ConfigFile>& config) {
  const JobInfo info = setup.job->info();
  Request request{info.name, info.positional};
  if (config) request.read_config(*config, setup.job_keys);
  if (!arguments.each.empty()) request.set_inputs(arguments.each);
  if (!request.entries.empty() && !arguments.positionals.empty()) {
    throw InputError(fmt::format("'{}' is an input beside those of a batch: list them all after --each",
                                 arguments.positionals.front()));
  }
  for (const KeyAssignment& sweep : arguments.sweeps)
    with_flag(sweep.flag, [&] { request.add_sweep(setup.job_keys.at(sweep.key), sweep.value); });
  request.from_command_line = [&arguments, input = info.positional](const OptionSet& keys) {
    if (!arguments.positionals.empty()) keys.at(input).assign(arguments.positionals, {});
    for (const KeyAssignment& given : arguments.assignments)
      with_flag(given.flag, [&] { assign_argument(keys.at(given.key), given.value); });
  };
  return request;
}

std::filesystem::path usual_output(const Arguments& arguments, const Request& request,
                                   const JobSetup& setup) {
  if (arguments.config && arguments.positionals.empty()) return default_output(arguments.config->stem());
  return default_output(run_name(setup.job->info(), setup.job_keys) + (request.is_batch() ? "-batch" : ""));
}

void submit_plan(const Plan& plan, const JobSetup& setup, bool dry_run, const RunListener& listener) {
  const SlurmScript script = make_script(plan, setup.options, setup.spread);
  const std::filesystem::path output = script.log_folder.parent_path();
  // What would fail in every task fails here, and not after the wait in the queue.
  RunOptions options = setup.options;
  options.device = script.device;
  if (plan.is_batch) {
    const BatchFolder checked(output, plan, options);
  } else {
    check_run(*setup.job, options);
  }
  if (setup.options.device == "auto" && script.device == "cpu")
    listener.note("the tasks run on CPUs; for GPUs, set 'slurm.gpus: 1'");
  if (dry_run) {
    std::cout << script.text;
    return;
  }
  const SlurmJobs jobs = submit(script);
  listener.note(fmt::format("job {} has {} task{}, and job {} merges into {}; the logs go to {}", jobs.array,
                            script.tasks, script.tasks == 1 ? "" : "s", jobs.merge, output.string(),
                            script.log_folder.string()));
  std::cout << jobs.array << ' ' << jobs.merge << '\n';
}

void run(Arguments arguments) {
  if (arguments.action == Action::kMerge && !arguments.config) arguments = with_config_of_folder(arguments);
  std::optional<ConfigFile> config;
  if (arguments.config) config.emplace(*arguments.config);
  JobSetup setup(choose_job(arguments, config));
  const Request request = make_request(setup, arguments, config);
  setup.apply(request);
  RunOptions& options = setup.options;
  options.overwrite = arguments.overwrite;
  options.shard = arguments.shard;
  options.is_merge = arguments.action == Action::kMerge;

  Console console(std::cerr, isatty(STDERR_FILENO) != 0);
  const RunListener listener = arguments.quiet ? RunListener() : console.listener();
  const bool is_submitted = arguments.action == Action::kSubmit;
  if (!options.output && (is_submitted || request.is_batch() || setup.job->info().needs_output))
    options.output = usual_output(arguments, request, setup);
  if (is_submitted) {
    submit_plan(make_plan(request, *options.output), setup, arguments.dry_run, listener);
  } else {
    run_request(request, setup, listener);
  }
}

int report(const char* message, int status) {
  std::cerr << kErrorPrefix << message << '\n';
  return status;
}

}  // namespace

int run_command(int argc, const char* const* argv) {
  try {
    if (const std::optional<Arguments> arguments = parse_arguments(argc, argv, all_jobs())) run(*arguments);
    return 0;
  } catch (const InputError& error) {
    return report(error.what(), kExitBadInput);
  } catch (const std::bad_alloc&) {
    return report("out of host memory: close other programs, or use fewer or smaller frames", kExitFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kExitFailure);
  }
}

}  // namespace rpca

#include "host/batch/run_batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <mutex>

#include "host/batch/batch_folder.hpp"
#include "host/batch/process.hpp"
#include "host/batch/program_report.hpp"
#include "host/device/open_device.hpp"
#include "host/loader/load_module.hpp"
#include "host/pipeline/folder_rules.hpp"
#include "kernels/core/thread_pool.hpp"

namespace rpca {
namespace {

/// For each worker, the options that give its runs their part of the machine.
using Workers = std::vector<std::vector<std::string>>;

class Machine {
 public:
  explicit Machine(const RunOptions& options)
      : options_(options),
        gpus_(usable_gpus(options.device)),
        threads_(options.threads.value_or(available_threads())) {
    if (options.memory) memory_ = options.memory->bytes;
    // This also refuses a device that is missing once, and not for each run.
    if (gpus_.empty()) host_memory_ = memory_.value_or(available_memory(*open_device(options.device, 1)));
  }

  Index gpus() const { return std::ssize(gpus_); }

  /// On a CPU, several runs with a few threads each get further than one with many.
  Index usual_workers(Index runs) const {
    constexpr Index kLeastThreads = 4;
    constexpr Index kLeastMemory = Index{4} << 30;
    if (gpus() > 0) return gpus();
    return clamped<Index>(lesser(threads_ / kLeastThreads, host_memory_ / kLeastMemory), 1, runs);
  }

  Workers divide(Index count) const {
    const Index per_device = ceil_div(count, greater<Index>(gpus(), 1));
    const std::optional<Index> memory = gpus() == 0 && count > 1 ? host_memory_ : memory_;
    Workers workers;
    for (Shard part{0, count}; part.index < count; ++part.index) {
      const Index threads = greater<Index>(part.end(threads_) - part.first(threads_), 1);
      std::vector<std::string>& words = workers.emplace_back();
      words = {"--device", gpus() > 0 ? gpus_[part.index % gpus()] : options_.device, "--threads",
               std::to_string(threads)};
      if (memory) words.insert(words.end(), {"--memory", std::to_string(*memory / per_device)});
    }
    return workers;
  }

 private:
  const RunOptions& options_;
  std::vector<std::string> gpus_;
  Index threads_;
  std::optional<Index> memory_;
  Index host_memory_ = 0;
};

class BatchRun {
 public:
  BatchRun(const Plan& plan, const RunOptions& options, const std::filesystem::path& output,
           const RunListener& listener)
      : plan_(plan),
        options_(options),
        listener_(listener),
        machine_(options),
        folder_(output, plan, options),
        failures_(plan.runs.size()) {}

  void run(std::optional<int> given_workers) {
    const Index runs = std::ssize(plan_.runs);
    const Shard shard = options_.shard.value_or(Shard());
    workers_ = given_workers ? *given_workers : machine_.usual_workers(runs);
    RunOptions recorded = options_;
    recorded.output = ".";
    if (!options_.is_merge) folder_.begin(plan_.config(recorded, given_workers));

    // Workers that would have no run take frames of the others'.
    const bool is_divided = !options_.is_merge && shard.is_whole() && plan_.job.can_shard && workers_ > runs;
    if (is_divided) {
      std::vector<BatchTask> shares;
      for (Shard part{0, workers_}; part.index < workers_; ++part.index)
        shares.push_back(tasks_of(part, plan_.runs.size()).front());
      work_through(shares, false);
    }
    work_through(tasks_of(shard, plan_.runs.size()), options_.is_merge || is_divided);
    if (shard.is_whole()) folder_.finish(failures_, summary());
    report(shard.is_whole());
  }

 private:
  void work_through(const std::vector<BatchTask>& tasks, bool are_merges) {
    const Workers workers = machine_.divide(lesser(workers_, std::ssize(tasks)));
    std::atomic<std::size_t> next = workers.size();
    Index ended = 0;
    ThreadPool threads(static_cast<int>(workers.size()));
    threads.run(threads.threads(), [&](Index worker) {
      for (std::size_t k = worker; k < tasks.size(); k = next++) {
        const PlannedRun& run = plan_.runs[tasks[k].run];
        const std::optional<Failure> failure =
            are_merges ? merge(run, workers[worker]) : compute(run, tasks[k].share, workers[worker]);
        tell_listener([&] {
          failures_[tasks[k].run] = failure;
          listener_.note(fmt::format("[{}/{}] {}: {}", ++ended, tasks.size(), run.name,
                                     failure ? "failed: " + failure->message : "done"));
          if (!are_merges) listener_.progress(static_cast<double>(ended) / static_cast<double>(tasks.size()));
        });
      }
    });
  }

  /// The listener cancels the batch by throwing, and every worker then ends with that exception.
  void tell_listener(const std::function<void()>& tell) {
    const std::scoped_lock lock(mutex_);
    if (cancellation_) std::rethrow_exception(cancellation_);
    try {
      tell();
    } catch (...) {
      cancellation_ = std::current_exception();
      throw;
    }
  }

  std::optional<Failure> compute(const PlannedRun& run, Shard share,
                                 const std::vector<std::string>& resources) {
    folder_.record(run, share, std::nullopt);
    std::optional<Failure> failure = launch(run, {program_file(), "--shard", share.text()}, resources);
    folder_.record(run, share, failure);
    return failure;
  }

  /// A shard's own failure says more than that it is missing.
  std::optional<Failure> merge(const PlannedRun& run, const std::vector<std::string>& resources) {
    const std::optional<Failure> failure = launch(run, {program_file(), "merge"}, resources);
    return failure ? folder_.recorded_failure(run).value_or(*failure) : failure;
  }

  std::optional<Failure> launch(const PlannedRun& run, std::vector<std::string> command,
                                const std::vector<std::string>& resources) {
    command.insert(command.end(), {"--config", "/dev/stdin", "-o", folder_.path() / run.name});
    command.insert(command.end(), resources.begin(), resources.end());
    if (options_.checkpoint)
      command.insert(command.end(), {"--checkpoint", fmt::format("{}", *options_.checkpoint)});
    if (options_.overwrite) command.emplace_back("--overwrite");
    std::string error;
    const Ending ending = run_process(command, run.config, [&](const std::string& line) {
      tell_listener([&] { relay(run, line, error); });
    });
    if (ending.status == 0) return std::nullopt;
    if (ending.signal != 0) {
      error = fmt::format("the run ended by signal {} ({}){}", ending.signal, strsignal(ending.signal),
                          ending.signal == SIGKILL ? ": if memory ran out, set a lower --memory" : "");
    }
    return Failure{ending.status == kExitBadInput,
                   error.empty() ? fmt::format("the run ended with status {}", ending.status) : error};
  }

  /// An error is the last that a run prints.
  void relay(const PlannedRun& run, const std::string& line, std::string& error) const {
    if (!error.empty()) {
      error += ' ' + line;
    } else if (line.starts_with(kErrorPrefix)) {
      error = line.substr(kErrorPrefix.size());
    } else if (line.starts_with(kWarningPrefix)) {
      listener_.warning(run.name + ": " + line.substr(kWarningPrefix.size()));
    } else {
      listener_.note(run.name + ": " + line);
    }
  }

  Summary summary() const {
    Summary summary;
    start_summary(summary, plan_.job.name, machine_.gpus() > 0 ? "cuda" : "cpu")
        .set("workers", workers_)
        .set("runs", plan_.runs.size())
        .set("failed", std::ssize(failures_) - std::ranges::count_if(failures_, std::logical_not()))
        .set("inputs", std::vector<std::string>())
        .set("warnings", std::vector<std::string>());
    summary.group("timings").set("solve", 0.0).set("total", clock_.seconds());
    for (std::size_t k = 0; k < failures_.size(); ++k) {
      const std::string& name = plan_.runs[k].name;
      if (!failures_[k]) summary.add_run(name, MappedFile(folder_.path() / name / kSummaryName).bytes());
    }
    return summary;
  }

  void report(bool has_table) const {
    constexpr Index kMostListed = 10;
    const std::string table = (folder_.path() / kBatchTableName).string();
    Index failed = 0;
    bool are_all_bad_inputs = true;
    std::string list;
    for (std::size_t k = 0; k < failures_.size(); ++k) {
      const std::optional<Failure>& failure = failures_[k];
      if (!failure) continue;
      are_all_bad_inputs &= failure->is_bad_input;
      if (++failed <= kMostListed) list += fmt::format("\n  {}: {}", plan_.runs[k].name, failure->message);
    }
    if (failed == 0) {
      if (has_table) listener_.note(fmt::format("every run is done: {}", table));
      return;
    }
    const std::string message = fmt::format("{} of {} runs failed{}:{}", failed, plan_.runs.size(),
                                            has_table ? "; " + table + " lists them" : "", list);
    if (are_all_bad_inputs) throw InputError(message);
    throw Error(message);
  }

  Stopwatch clock_;
  const Plan& plan_;
  const RunOptions& options_;
  const RunListener& listener_;
  Machine machine_;
  BatchFolder folder_;
  Index workers_ = 1;
  /// Guards the listener and what follows.
  std::mutex mutex_;
  std::vector<std::optional<Failure>> failures_;
  std::exception_ptr cancellation_;
};

}  // namespace

std::vector<BatchTask> tasks_of(Shard shard, std::size_t runs) {
  const auto total = static_cast<Index>(runs);
  const Index first = shard.index % total;
  if (shard.count > total)
    return {{static_cast<std::size_t>(first), {shard.index / total, ceil_div(shard.count - first, total)}}};
  std::vector<BatchTask> tasks;
  for (Index run = first; run < total; run += shard.count) tasks.push_back({static_cast<std::size_t>(run)});
  return tasks;
}

void run_request(const Request& request, const JobSetup& setup, const RunListener& listener) {
  if (request.is_batch()) {
    const std::filesystem::path& output = setup.options.output.value();
    BatchRun(make_plan(request, output), setup.options, output, listener).run(setup.spread.workers);
  } else {
    run_job(*setup.job, setup.options, listener);
  }
}

}  // namespace rpca

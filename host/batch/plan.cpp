#include "host/batch/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/batch/run_names.hpp"
#include "host/config/quoted_yaml.hpp"
#include "host/io/path_pattern.hpp"
#include "host/pipeline/folder_rules.hpp"
#include "host/text/natural_order.hpp"
#include "host/text/text.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostRuns = 100'000;

/// What matches nothing stands for itself, and fails as one run.
std::vector<std::string> matches_of(const Option& input, const fs::path& output) {
  const std::string pattern = plain_text(input.value());
  if (input.type() != Option::Type::kPath || !fs::path(pattern).is_absolute()) return {pattern};
  const fs::path own = fs::weakly_canonical(fs::absolute(output));
  std::vector<std::string> matches;
  for (const fs::path& match : matching_paths(pattern, LetterCase::kExact)) {
    std::error_code unreadable;
    const fs::path real = fs::weakly_canonical(match, unreadable);
    const auto [in_own, in_real] = std::ranges::mismatch(own, real);
    // Neither the results nor a folder that holds them.
    if (unreadable || (in_own != own.end() && in_real != real.end())) matches.push_back(match);
  }
  std::ranges::sort(matches, natural_less);
  return matches.empty() ? std::vector{pattern} : matches;
}

std::string yaml_line(const Option& option) { return fmt::format("{}: {}\n", option.key(), option.yaml()); }

/// One of a batch's inputs, before the sweeps.
struct Item {
  SetKeys set_keys;
  std::string name;
  bool is_bare = false;
  std::vector<std::string> inputs;
};

class Planner {
 public:
  Planner(const Request& request, fs::path output)
      : request_(request), output_(std::move(output)), shared_(request.job) {
    set_up(shared_, {});
    plan_.job = shared_.job->info();
    plan_.is_batch = request.is_batch();
  }

  Plan make() {
    write_shared_keys();
    std::vector<Item> items = list_items();
    name_items(items);
    if (!request_.entries.empty()) write_items(items);
    write_sweeps();
    std::size_t count = items.size();
    for (const Sweep& sweep : request_.sweeps) count = lesser(count * sweep.values.size(), kMostRuns + 1);
    if (count > kMostRuns) throw InputError(fmt::format("the batch has over {} runs: divide it", kMostRuns));
    FolderNames names({kConfigName, kSummaryName, kBatchTableName, kSlurmLogsName});
    for (const Item& item : items) {
      for (std::size_t point = 0; point < count / items.size(); ++point) add_run(item, point, names);
    }
    return std::move(plan_);
  }

 private:
  void set_up(JobSetup& setup, const SetKeys& entry) const {
    request_.from_file(setup.all_keys);
    if (entry) entry(setup.job_keys);
    request_.from_command_line(setup.all_keys);
  }

  std::vector<std::string> inputs_of(const JobSetup& setup) const {
    std::vector<std::string> inputs;
    if (plan_.job.positional.empty()) return inputs;
    for (const Option::Scalar& input : setup.job_keys.at(plan_.job.positional).value())
      inputs.push_back(plain_text({input}));
    return inputs;
  }

  void add_items(const BatchEntry& entry, std::vector<Item>& items) const {
    if (!entry.each) return items.push_back({entry.overrides, entry.name});
    const JobSetup probe(request_.job);
    entry.each(probe.job_keys);
    for (const std::string& match : matches_of(probe.job_keys.at(plan_.job.positional), output_)) {
      const auto set_keys = [this, &entry, match](const OptionSet& keys) {
        keys.at(plan_.job.positional).assign({match}, {});
        if (entry.overrides) entry.overrides(keys);
      };
      items.push_back({set_keys, entry.name, !entry.overrides});
    }
  }

  /// An input with overrides takes the place of the same input without.
  std::vector<Item> list_items() const {
    std::vector<Item> items(request_.entries.empty() ? 1 : 0);
    for (const BatchEntry& entry : request_.entries) add_items(entry, items);
    std::set<std::vector<std::string>> listed;
    for (Item& item : items) {
      JobSetup setup(request_.job);
      set_up(setup, item.set_keys);
      item.inputs = inputs_of(setup);
      if (!item.is_bare) listed.insert(item.inputs);
    }
    std::erase_if(items,
                  [&](const Item& item) { return item.is_bare && !listed.insert(item.inputs).second; });
    return items;
  }

  void name_items(std::vector<Item>& items) const {
    if (request_.entries.empty()) return;
    std::vector<fs::path> firsts;
    firsts.reserve(items.size());
    for (const Item& item : items) firsts.emplace_back(item.inputs.empty() ? "" : item.inputs.front());
    const std::vector<std::string> names = names_of_inputs(firsts);
    for (std::size_t k = 0; k < items.size(); ++k) {
      if (items[k].name.empty()) items[k].name = names[k];
    }
  }

  void write_shared_keys() {
    plan_.shared_keys = to_config_text(request_.job, {});
    for (const Option& option : shared_.job_keys.all()) {
      // The entries or the sweeps give it.
      if (option.is_required() && plain_text(option.value()).empty()) continue;
      if (plan_.is_batch && option.key() == kBatchKey) {
        plan_.batch_keys += "  " + yaml_line(option);
      } else {
        plan_.shared_keys += yaml_line(option);
      }
    }
  }

  void write_items(const std::vector<Item>& items) {
    plan_.batch_keys += "  inputs:\n";
    for (const Item& item : items) {
      JobSetup setup(request_.job);
      set_up(setup, item.set_keys);
      plan_.batch_keys += fmt::format("    - name: {}\n", quoted_yaml(item.name));
      for (const Option& option : setup.job_keys.all()) {
        if (option.value() != shared_.job_keys.at(option.key()).value())
          plan_.batch_keys += "      " + yaml_line(option);
      }
    }
  }

  void write_sweeps() {
    if (!request_.sweeps.empty()) plan_.batch_keys += "  sweep:\n";
    const JobSetup probe(request_.job);
    for (const Sweep& sweep : request_.sweeps) {
      std::vector<std::string> values;
      for (const SetKeys& set_value : sweep.values) {
        set_value(probe.job_keys);
        values.push_back(probe.job_keys.at(sweep.key).yaml());
      }
      plan_.batch_keys += fmt::format("    {}: [{}]\n", sweep.key, comma_list(values));
      plan_.swept_keys.push_back(sweep.key);
    }
  }

  /// `point` counts the combinations of swept values, those of the last key fastest.
  void add_run(const Item& item, std::size_t point, FolderNames& names) {
    JobSetup setup(request_.job);
    set_up(setup, item.set_keys);
    for (auto sweep = request_.sweeps.rbegin(); sweep != request_.sweeps.rend(); ++sweep) {
      sweep->values[point % sweep->values.size()](setup.job_keys);
      point /= sweep->values.size();
    }
    setup.job_keys.validate();
    PlannedRun run{item.name, inputs_of(setup), {}, to_config_text(request_.job, setup.job_keys)};
    for (const std::string& key : plan_.swept_keys) {
      const Option::Value& value = run.swept.emplace_back(setup.job_keys.at(key).value());
      run.name += fmt::format("{}{}={}", run.name.empty() ? "" : "_", key.substr(key.rfind('.') + 1),
                              fs::path(plain_text(value)).filename().string());
    }
    run.name = names.claim(run.name);
    plan_.runs.push_back(std::move(run));
  }

  const Request& request_;
  fs::path output_;
  JobSetup shared_;
  Plan plan_;
};

}  // namespace

std::string plain_text(const Option::Value& value) {
  std::string text;
  for (const Option::Scalar& scalar : value) {
    if (&scalar != value.data()) text += ',';
    std::visit(
        [&]<class Held>(const Held& held) {
          if constexpr (std::is_same_v<Held, std::monostate>) {
            text += "auto";
          } else {
            text += fmt::format("{}", held);
          }
        },
        scalar);
  }
  return text;
}

std::string Plan::config(RunOptions options, std::optional<int> workers) const {
  OptionSet keys;
  declare(keys, options);
  if (is_batch) keys.add("workers", workers, "");
  std::string text = shared_keys;
  for (const Option& option : keys.all()) text += yaml_line(option);
  return is_batch ? fmt::format("{}{}:\n{}", text, kBatchKey, batch_keys) : text;
}

Plan make_plan(const Request& request, const fs::path& output) { return Planner(request, output).make(); }

}  // namespace rpca

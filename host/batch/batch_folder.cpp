#include "host/batch/batch_folder.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "host/io/csv_writer.hpp"
#include "host/pipeline/folder_rules.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBatchStateName = ".rpca-batch";
// Within the state.
constexpr const char* kSharedKeysName = "settings";
constexpr const char* kFailuresName = "failures";
constexpr std::string_view kBadInputMark = "bad input\n";

/// Empty for a missing file, and on NFS for one that another shard has just replaced.
std::string text_if_any(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

CsvCell cell_of(const Option::Value& value) {
  if (value.size() == 1) {
    if (const auto* real = std::get_if<double>(value.data())) return *real;
    if (const auto* whole = std::get_if<Index>(value.data())) return *whole;
  }
  return plain_text(value);
}

}  // namespace

BatchFolder::BatchFolder(const fs::path& path, const Plan& plan, const RunOptions& options)
    : lock_(path, options.shard.value_or(Shard())), plan_(plan), state_(lock_.folder() / kBatchStateName) {
  check(options.overwrite);
  if (options.is_merge && !fs::exists(state_))
    throw InputError(
        fmt::format("{}: no shard of this batch has started: run them before the merge", path.string()));
  lock_.require_writable();
}

void BatchFolder::check(bool overwrite) const {
  // Listed first: another shard makes the state before any of these.
  const std::vector<fs::path> names = contents_of(path());
  if (fs::exists(state_)) {
    const std::string held = text_if_any(state_ / kSharedKeysName);
    if (!overwrite && !held.empty() && held != plan_.shared_keys)
      refuse_folder(path(), "the folder holds a batch with other settings");
    return;
  }
  for (const fs::path& name : names) {
    if (name == kConfigName || name == kSummaryName || name == kBatchTableName)
      refuse_to_replace(path() / name, "a batch");
  }
  if (!overwrite && !names.empty()) refuse_folder(path(), kHoldsOtherFiles);
}

void BatchFolder::put(const std::string& name, std::string_view text) const {
  if (text_if_any(path() / name) != text) replace_file(path() / name, text);
}

void BatchFolder::begin(const std::string& config) const {
  fs::create_directories(state_ / kFailuresName);
  fs::remove(path() / kSummaryName);
  put(fs::path(kBatchStateName) / kSharedKeysName, plan_.shared_keys);
  put(kConfigName, config);
}

void BatchFolder::record(const PlannedRun& run, Shard share, const std::optional<Failure>& failure) const {
  const fs::path folder = state_ / kFailuresName / run.name;
  const fs::path file = folder / std::to_string(share.index);
  fs::remove_all(share.is_whole() ? folder : file);
  if (!failure) return;
  fs::create_directory(folder);
  write_file(file, std::string(failure->is_bad_input ? kBadInputMark : "") + failure->message);
}

std::optional<Failure> BatchFolder::recorded_failure(const PlannedRun& run) const {
  std::error_code none;
  const fs::directory_iterator first(state_ / kFailuresName / run.name, none);
  if (first == fs::directory_iterator()) return std::nullopt;
  const MappedFile file(first->path());
  const bool is_bad_input = file.bytes().starts_with(kBadInputMark);
  return Failure{is_bad_input, std::string(file.bytes().substr(is_bad_input ? kBadInputMark.size() : 0))};
}

void BatchFolder::finish(const std::vector<std::optional<Failure>>& failures, const Summary& summary) const {
  std::vector<std::string> columns{"name", "input"};
  columns.insert(columns.end(), plan_.swept_keys.begin(), plan_.swept_keys.end());
  columns.insert(columns.end(), {"status", "message"});
  CsvWriter table(state_ / kBatchTableName, columns);
  for (std::size_t k = 0; k < plan_.runs.size(); ++k) {
    const PlannedRun& run = plan_.runs[k];
    const std::optional<Failure>& failure = failures[k];
    std::vector<CsvCell> cells{run.name, plain_text({run.inputs.begin(), run.inputs.end()})};
    for (const Option::Value& value : run.swept) cells.push_back(cell_of(value));
    cells.emplace_back(failure ? "failed" : "done");
    cells.emplace_back(failure ? failure->message : "");
    table.row_of(cells);
  }
  table.finish();
  fs::rename(state_ / kBatchTableName, path() / kBatchTableName);
  put(kSummaryName, summary.json());
}

}  // namespace rpca

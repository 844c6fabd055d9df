#include "host/pipeline/output_folder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/pipeline/checkpoints.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPartialName = ".rpca-partial";
// Within a run's workspace.
constexpr const char* kOutputsName = "outputs";
constexpr const char* kSavedName = "saved";

bool is_present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

std::vector<fs::path> names_in(const fs::path& folder) {
  std::vector<fs::path> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  return names;
}

bool has_saved_work(const fs::path& checkpoint_folder) {
  return !Checkpoints({checkpoint_folder}).names().empty();
}

/// Every release starts the name of a workspace this way, so that any other can tell its format.
std::string format_prefix() { return fmt::format("{}_", kCheckpointFormatVersion); }

/// A folder that still holds someone's own files receives the new ones beside them.
void move_into_place(const fs::path& from, const fs::path& to) {
  if (!fs::is_directory(from) || !fs::is_directory(to)) return fs::rename(from, to);
  for (const fs::path& name : names_in(from)) move_into_place(from / name, to / name);
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path, std::vector<fs::path> inputs, Shard share)
    : lock_(path, share), share_(share), path_(lock_.folder()), inputs_(std::move(inputs)) {
  std::ranges::sort(inputs_);
  if (std::ranges::binary_search(inputs_, path_)) {
    throw InputError(
        fmt::format("{}: the output folder is also an input; choose another with -o", path.string()));
  }
  earlier_ = read_run_record(path_ / kRecordName);
}

OutputFolder::~OutputFolder() {
  if (run_ && !has_saved_work(checkpoint_folder(*run_))) tidy(*run_);
}

fs::path OutputFolder::workspace(const RunIdentity& run) const {
  return path_ / kPartialName /
         fmt::format("{}{:016x}_{:016x}", format_prefix(), run.given_settings, run.inputs);
}

fs::path OutputFolder::checkpoint_folder(const RunIdentity& run) const { return workspace(run) / kSavedName; }

std::vector<fs::path> OutputFolder::checkpoint_folders(const fs::path& path) {
  std::vector<fs::path> folders;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(path / kPartialName, none)) {
    if (has_saved_work(entry.path() / kSavedName)) folders.push_back(entry.path() / kSavedName);
  }
  return folders;
}

void OutputFolder::tidy(const RunIdentity& run) const {
  if (!share_.is_whole()) return;
  std::error_code ignored;
  fs::remove_all(workspace(run), ignored);
  // Only an empty folder can be removed this way.
  fs::remove(path_ / kPartialName, ignored);
}

std::string OutputFolder::checkpoint_conflict(const RunIdentity& run) const {
  const std::string own = workspace(run).filename();
  for (const fs::path& folder : checkpoint_folders(path_)) {
    const std::string name = folder.parent_path().filename();
    if (name == own) continue;
    if (!name.starts_with(format_prefix())) return "the folder holds an unfinished run of a newer release";
    return name.starts_with(own.substr(0, own.rfind('_')))
               ? "an input has changed since the unfinished run that the folder holds"
               : "the folder holds an unfinished run with other settings, or from another kind of device";
  }
  return {};
}

std::string OutputFolder::conflict(const RunIdentity& run) const {
  if (contents_of(path_).empty()) return {};
  if (!earlier_) return kHoldsOtherFiles;
  const RunIdentity& held = earlier_->identity;
  if (run.given_settings != held.given_settings && run.given_settings != held.resolved_settings) {
    return "the folder holds a run with other settings";
  }
  if (run.inputs != held.inputs) return "an input has changed since the run that the folder holds";
  for (const auto& [name, bytes] : earlier_->files) {
    std::error_code ignored;
    if (name != kConfigName && is_present(path_ / name) && fs::file_size(path_ / name, ignored) != bytes) {
      return fmt::format("{} has changed since it was written", name.string());
    }
  }
  return {};
}

bool OutputFolder::holds_finished(const RunIdentity& run) const {
  return earlier_ && earlier_->files.contains(kSummaryName) && conflict(run).empty() &&
         std::ranges::all_of(earlier_->files,
                             [&](const auto& file) { return fs::exists(path_ / file.first); });
}

void OutputFolder::check(const RunIdentity& run, bool overwrite) const {
  std::string reason = conflict(run);
  if (reason.empty()) reason = checkpoint_conflict(run);
  if (!overwrite && !reason.empty()) refuse_folder(path_, reason);
  check_replaceable(kConfigName);
  check_replaceable(kSummaryName);
  lock_.require_writable();
}

void OutputFolder::begin(const RunIdentity& run, bool overwrite) {
  check(run, overwrite);
  run_ = run;
  staging_ = workspace(run) / kOutputsName;
  // Other shards may be doing the same, so only a whole run clears its own workspace.
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(path_ / kPartialName, error)) {
    if (entry.path() != workspace(run) || (share_.is_whole() && !has_saved_work(checkpoint_folder(run))))
      fs::remove_all(entry.path(), error);
  }
  fs::create_directories(staging_, error);
  if (!error) fs::create_directory(checkpoint_folder(run), error);
  if (error) throw_write_error(path_, error.value());
}

bool OutputFolder::is_input(const fs::path& file) const {
  for (fs::path part = file; part != path_; part = part.parent_path()) {
    if (std::ranges::binary_search(inputs_, part)) return true;
  }
  return false;
}

void OutputFolder::check_replaceable(const fs::path& name) const {
  const fs::path target = path_ / name;
  if (is_input(target)) {
    throw InputError(fmt::format("{}: an output would replace this input; choose another folder with -o",
                                 target.string()));
  }
  if (!is_present(target)) return;
  if (earlier_) {
    // The files within a folder sort directly after its own name.
    const auto ours = earlier_->files.lower_bound(name);
    if (ours != earlier_->files.end() && std::ranges::mismatch(name, ours->first).in1 == name.end() &&
        fs::is_directory(fs::symlink_status(target)) == (ours->first != name)) {
      return;
    }
  }
  refuse_to_replace(target, "rpca-gpu");
}

fs::path OutputFolder::stage(const std::string& name) const {
  check_replaceable(name);
  return staging_ / name;
}

void OutputFolder::remove_earlier(const fs::path& name) const {
  const fs::path file = path_ / name;
  // A link that has taken a folder's place leads to files that are not this run's.
  if (is_input(file) || fs::weakly_canonical(file.parent_path()) != file.parent_path()) return;
  std::error_code not_empty;
  for (fs::path part = file; part != path_ && !not_empty; part = part.parent_path())
    fs::remove(part, not_empty);
}

void OutputFolder::commit(const RunIdentity& run) {
  RunRecord record{run};
  for (const auto& entry : fs::recursive_directory_iterator(staging_)) {
    const fs::path name = entry.path().lexically_relative(staging_);
    check_replaceable(name);
    if (!entry.is_directory()) record.files[name] = entry.file_size();
  }
  write_run_record(workspace(run) / kRecordName, record);
  move_outputs(run, record);
}

bool OutputFolder::resume_commit(const RunIdentity& run) {
  const std::optional<RunRecord> record = read_run_record(workspace(run) / kRecordName);
  if (!share_.is_whole() || !record || !fs::exists(workspace(run) / kOutputsName / kSummaryName))
    return false;
  lock_.require_writable();
  move_outputs(run, *record);
  return true;
}

void OutputFolder::move_outputs(const RunIdentity& run, const RunRecord& record) {
  // Wherever this stops, the record lists every file of ours, and a summary means that all of them are whole.
  if (earlier_) remove_earlier(kSummaryName);
  if (earlier_ && *earlier_ != record) {
    for (const auto& file : earlier_->files) remove_earlier(file.first);
  }
  // The workspace keeps a copy until all has moved, for `resume_commit`.
  const fs::path copy = workspace(run) / "record";
  write_run_record(copy, record);
  fs::rename(copy, path_ / kRecordName);
  const fs::path outputs = workspace(run) / kOutputsName;
  for (const fs::path& name : names_in(outputs)) {
    if (name != kSummaryName) move_into_place(outputs / name, path_ / name);
  }
  fs::rename(outputs / kSummaryName, path_ / kSummaryName);
  tidy(run);
}

}  // namespace rpca

#pragma once

#include <vector>

#include "host/pipeline/folder_lock.hpp"
#include "host/pipeline/folder_rules.hpp"
#include "host/pipeline/run_record.hpp"

namespace rpca {

/// One run's hold on its output folder. Outputs and checkpoints gather in a hidden subfolder that is named
/// after the run, and what the folder held before stays untouched until `commit`.
class OutputFolder {
 public:
  /// Creates and locks the folder. `inputs` are canonical paths, which are never replaced or deleted.
  OutputFolder(const std::filesystem::path& path, std::vector<std::filesystem::path> inputs, Shard share);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  /// Without a commit, leaves things as they were found, but for the work that was saved.
  ~OutputFolder();

  /// Canonical.
  const std::filesystem::path& path() const { return path_; }

  bool holds_finished(const RunIdentity& run) const;
  /// Where the run saves its work. It need not exist.
  std::filesystem::path checkpoint_folder(const RunIdentity& run) const;
  /// Completes a commit of this run that was killed. Returns whether there was one.
  bool resume_commit(const RunIdentity& run);
  /// Removes what a finished run left behind.
  void tidy(const RunIdentity& run) const;
  /// Throws an InputError if the folder holds anything but this run and `overwrite` is false.
  void check(const RunIdentity& run, bool overwrite) const;
  /// Checks, and clears all unfinished work but what this run has saved.
  void begin(const RunIdentity& run, bool overwrite);
  /// The temporary path of the output `name`. Throws an InputError if it would replace a file that it may
  /// not.
  std::filesystem::path stage(const std::string& name) const;
  /// Replaces the earlier run's files with the staged ones, the summary last.
  void commit(const RunIdentity& run);

  /// The checkpoint folders of all unfinished runs in an output folder.
  static std::vector<std::filesystem::path> checkpoint_folders(const std::filesystem::path& path);

 private:
  /// Why the folder holds something other than this run, finished or not. Empty if it does not.
  std::string conflict(const RunIdentity& run) const;
  std::string checkpoint_conflict(const RunIdentity& run) const;
  std::filesystem::path workspace(const RunIdentity& run) const;
  void move_outputs(const RunIdentity& run, const RunRecord& record);
  bool is_input(const std::filesystem::path& file) const;
  void check_replaceable(const std::filesystem::path& name) const;
  void remove_earlier(const std::filesystem::path& name) const;

  FolderLock lock_;
  Shard share_;
  std::filesystem::path path_;
  /// Sorted.
  std::vector<std::filesystem::path> inputs_;
  /// From `begin` on.
  std::optional<RunIdentity> run_;
  std::filesystem::path staging_;
  std::optional<RunRecord> earlier_;
};

}  // namespace rpca

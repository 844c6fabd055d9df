#pragma once

#include <vector>

#include "host/io/file.hpp"
#include "host/pipeline/shard.hpp"

namespace rpca {

/// Keeps other processes, on any machine, from writing the same share of a folder. It ends with its process,
/// however that ends.
class FolderLock {
 public:
  /// Creates the folder. Throws an InputError if another run still holds the share after `patience` seconds:
  /// a killed process keeps its locks until its memory is freed.
  FolderLock(const std::filesystem::path& folder, Shard share, double patience = 1);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  /// Removes the folders that it created, if they are empty.
  ~FolderLock();

  /// Canonical.
  const std::filesystem::path& folder() const { return folder_; }
  /// A folder that can only be read has no lock, and needs none until this is asked.
  void require_writable() const;

 private:
  bool try_lock();

  std::filesystem::path folder_;
  Shard share_;
  /// The folders that did not exist before, innermost first.
  std::vector<std::filesystem::path> created_;
  Descriptor file_;
  int open_error_ = 0;
};

}  // namespace rpca

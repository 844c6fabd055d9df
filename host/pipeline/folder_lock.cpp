#include "host/pipeline/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <thread>

#include "kernels/core/stopwatch.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLockName = ".rpca-lock";

/// Opening, unlike stat, makes an NFS client ask the server.
bool is_still_named(const Descriptor& file, const fs::path& path) {
  const Descriptor named(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat held {};
  struct stat found {};
  return fstat(file.get(), &held) == 0 && fstat(named.get(), &found) == 0 && held.st_ino == found.st_ino;
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder, Shard share, double patience) : share_(share) {
  std::error_code error;
  for (fs::path missing = fs::absolute(folder); missing.has_relative_path() && !fs::exists(missing, error);
       missing = missing.parent_path()) {
    created_.push_back(missing);
  }
  fs::create_directories(folder, error);
  if (error) throw_write_error(folder, error.value());
  folder_ = fs::canonical(folder);

  for (const Stopwatch waited; !try_lock(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    if (waited.seconds() < patience) continue;
    throw InputError(fmt::format(
        "{}: another run is writing here; wait for it, or choose another folder with -o", folder.string()));
  }
}

bool FolderLock::try_lock() {
  // NFS and Lustre share byte-range locks on a file among machines, which they do not do for a folder.
  constexpr Index kLockedBytes = Index{1} << 30;
  const fs::path path = folder_ / kLockName;
  do {
    const int opened = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    open_error_ = opened < 0 ? errno : 0;
    file_ = Descriptor(opened);
    if (opened < 0) return true;
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_start = share_.first(kLockedBytes);
    range.l_len = share_.end(kLockedBytes) - range.l_start;
    // Any other failure means a file system without locks, where a run must still work.
    if (fcntl(opened, F_OFD_SETLK, &range) != 0) return errno != EAGAIN && errno != EACCES;
    // The run before may have removed the file since it was opened.
  } while (!is_still_named(file_, path));
  return true;
}

FolderLock::~FolderLock() {
  std::error_code ignored;
  if (share_.is_whole() && open_error_ == 0) fs::remove(folder_ / kLockName, ignored);
  file_ = Descriptor();
  for (const fs::path& folder : created_) fs::remove(folder, ignored);
}

void FolderLock::require_writable() const {
  if (open_error_ != 0) throw_write_error(folder_, open_error_);
}

}  // namespace rpca

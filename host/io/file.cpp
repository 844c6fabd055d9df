#include "host/io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>
#include <utility>

namespace rpca {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

int Descriptor::release() { return std::exchange(number_, -1); }

MappedFile::MappedFile(const std::filesystem::path& path) {
  const auto unreadable = [&](const char* cause) {
    return InputError(fmt::format("{}: cannot read the file: {}", path.string(), cause));
  };
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) throw unreadable(std::strerror(errno));
  if (!S_ISREG(status.st_mode)) throw unreadable("it is a folder, a pipe or a device; give a plain file");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) return;
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) throw unreadable(std::strerror(errno));
  bytes_ = {static_cast<const char*>(memory), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void MappedFile::release(std::string_view part) const {
  const auto into_page = static_cast<std::size_t>((part.data() - bytes_.data()) % sysconf(_SC_PAGESIZE));
  madvise(const_cast<char*>(part.data()) - into_page, part.size() + into_page, MADV_DONTNEED);
}

OutputFile::OutputFile(std::filesystem::path path, Opening opening)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(),
                       O_WRONLY | O_CREAT | O_CLOEXEC | (opening == Opening::kAnew ? O_TRUNC : 0), 0666)) {
  if (descriptor_.get() < 0) throw_write_error(path_, errno);
}

void OutputFile::reserve(Index bytes) const {
  if (fallocate(descriptor_.get(), 0, 0, bytes) != 0 && errno != EOPNOTSUPP && errno != EINTR) {
    throw_write_error(path_, errno);
  }
}

void OutputFile::write_at(Index offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_.get(), bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) throw_write_error(path_, errno);
    bytes.remove_prefix(static_cast<std::size_t>(written));
    offset += written;
  }
}

void OutputFile::append(std::string_view bytes) {
  write_at(appended_, bytes);
  appended_ += static_cast<Index>(bytes.size());
}

void OutputFile::close() {
  if (::close(descriptor_.release()) != 0) throw_write_error(path_, errno);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.append(bytes);
  file.close();
}

void replace_file(const std::filesystem::path& path, std::string_view bytes,
                  const std::function<void(const std::filesystem::path&)>& before_rename) {
  const std::filesystem::path temporary =
      path.parent_path() / fmt::format(".rpca-{:08x}", std::random_device()());
  try {
    write_file(temporary, bytes);
    if (before_rename) before_rename(temporary);
    if (std::rename(temporary.c_str(), path.c_str()) != 0) throw_write_error(path, errno);
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
}

}  // namespace rpca

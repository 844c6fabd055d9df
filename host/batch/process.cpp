#include "host/batch/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "host/io/file.hpp"

namespace rpca {
namespace {

template <class Result>
Result checked_call(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot run a process");
  return result;
}

/// Unlike a pipe, it takes any amount without a reader.
Descriptor file_in_memory(std::string_view bytes) {
  Descriptor file(checked_call(memfd_create("input", MFD_CLOEXEC)));
  while (!bytes.empty()) bytes.remove_prefix(checked_call(write(file.get(), bytes.data(), bytes.size())));
  checked_call(lseek(file.get(), 0, SEEK_SET));
  return file;
}

void read_lines(const Descriptor& from, const std::function<void(const std::string&)>& take_line) {
  std::array<char, 4096> block{};
  std::string line;
  while (const ssize_t count =
             checked_call(TEMP_FAILURE_RETRY(read(from.get(), block.data(), block.size())))) {
    for (const char letter : std::string_view(block.data(), count)) {
      if (letter == '\n') {
        take_line(std::exchange(line, {}));
      } else {
        line += letter;
      }
    }
  }
  if (!line.empty()) take_line(line);
}

}  // namespace

Ending run_process(const std::vector<std::string>& command, std::string_view input,
                   const std::function<void(const std::string&)>& take_line) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t k = 0; k < command.size(); ++k) words[k] = const_cast<char*>(command[k].c_str());
  const Descriptor given = file_in_memory(input);
  std::array<int, 2> ends{};
  checked_call(pipe2(ends.data(), O_CLOEXEC));
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);

  const pid_t parent = getpid();
  const pid_t child = checked_call(fork());
  if (child == 0) {
    // A batch that is killed must leave no run holding a folder.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(given.get(), STDIN_FILENO);
    dup2(writing.get(), STDOUT_FILENO);
    dup2(writing.get(), STDERR_FILENO);
    if (getppid() == parent) execvp(words[0], words.data());
    _exit(Ending::kNotFound);
  }
  writing = Descriptor();
  int status = 0;
  try {
    read_lines(reading, take_line);
  } catch (...) {
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    throw;
  }
  checked_call(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)));
  return WIFSIGNALED(status) ? Ending{1, WTERMSIG(status)} : Ending{WEXITSTATUS(status)};
}

}  // namespace rpca

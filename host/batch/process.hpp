#pragma once

#include <functional>
#include <string>
#include <vector>

namespace rpca {

struct Ending {
  /// As a shell gives it for a program that does not exist.
  static constexpr int kNotFound = 127;

  int status = 0;
  /// 0 unless a signal ended the process.
  int signal = 0;
};

/// Runs a program from PATH, without a shell, on `input`. It hands on each line that the program prints to
/// either stream. The program is killed if `take_line` throws, or the calling thread ends.
Ending run_process(const std::vector<std::string>& command, std::string_view input,
                   const std::function<void(const std::string&)>& take_line);

}  // namespace rpca

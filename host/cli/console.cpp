#include "host/cli/console.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ostream>

#include "host/batch/program_report.hpp"
#include "kernels/core/stopwatch.hpp"

namespace rpca {
namespace {

std::string clock_time(double seconds) {
  const Index whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

RunListener Console::listener() {
  return {[this, watch = Stopwatch()](double fraction) { show_progress(fraction, watch.seconds()); },
          [this](const std::string& note) { show_line(note); },
          [this](const std::string& warning) { show_line(std::string(kWarningPrefix) + warning); }};
}

bool Console::is_due(double elapsed_seconds) const {
  const double waited = elapsed_seconds - shown_seconds_;
  if (is_terminal_) return waited >= 0.1;
  // A log gets a line for each tenth of the work, and a sign of life each minute.
  return waited >= 60 || (waited >= 1 && fraction_ >= shown_fraction_ + 0.1);
}

void Console::show_progress(double fraction, double elapsed_seconds) {
  constexpr std::size_t kBarCells = 30;
  constexpr double kEnoughToExtrapolate = 0.001;
  fraction_ = lesser(greater(fraction_, fraction), 1.0);
  if (!is_due(elapsed_seconds)) return;
  shown_fraction_ = fraction_;
  shown_seconds_ = elapsed_seconds;

  std::string status =
      fmt::format("{:3}%  {} elapsed", static_cast<int>(fraction_ * 100), clock_time(elapsed_seconds));
  if (fraction_ >= kEnoughToExtrapolate) {
    status += fmt::format(", {} remaining", clock_time(elapsed_seconds * (1 - fraction_) / fraction_));
  }
  if (!is_terminal_) return show_line(status);
  const std::string bar = fmt::format(
      "[{:-<{}}] {}", std::string(static_cast<std::size_t>(fraction_ * kBarCells), '#'), kBarCells, status);
  // The cursor returns to the start of the line, so that what a job prints covers the bar.
  stream_ << bar + "\x1B[K\r" << std::flush;
  shows_bar_ = true;
}

void Console::show_line(const std::string& line) {
  erase_bar();
  stream_ << line + '\n' << std::flush;
}

void Console::erase_bar() {
  if (shows_bar_) stream_ << "\x1B[K" << std::flush;
  shows_bar_ = false;
}

}  // namespace rpca

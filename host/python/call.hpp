#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <future>
#include <vector>

#include "rpca/execution.hpp"

namespace rpca::python {

namespace nb = nanobind;

/// One call into the library. Python handles signals only on its main thread, and the library reports from
/// any. So the work gets a thread of its own, while the caller's waits without the GIL and looks up now and
/// then.
class Call {
 public:
  Call(nb::callable progress, std::optional<std::string> device, std::optional<int> threads,
       std::optional<std::int64_t> memory)
      : execution{std::move(device), threads, memory}, progress_(std::move(progress)) {
    execution.on_warning = [this](const std::string& warning) { warnings.push_back(warning); };
    // A batch reports progress only between its runs, and passes their lines on meanwhile.
    execution.on_note = [this](const std::string&) {
      if (is_cancelled_) throw Cancelled();
    };
    execution.on_progress = [this](double share) {
      if (is_cancelled_) throw Cancelled();
      share_ = share;
    };
  }

  template <class Work>
  auto run(const Work& work) {
    constexpr std::chrono::milliseconds kGlance{50};
    auto result = std::async(std::launch::async, work);
    const auto is_done = [&] {
      const nb::gil_scoped_release unlocked;
      return result.wait_for(kGlance) == std::future_status::ready;
    };
    try {
      while (!is_done()) {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        progress_(share_.load());
      }
    } catch (const nb::python_error&) {
      is_cancelled_ = true;
      // The work may still be using the caller's arrays.
      const nb::gil_scoped_release unlocked;
      result.wait();
      throw;
    }
    auto value = result.get();
    progress_(1.0);
    return value;
  }

  Execution execution;
  std::vector<std::string> warnings;

 private:
  /// No std::exception, so that no handler in the library takes it for a failure.
  struct Cancelled {};

  nb::callable progress_;
  std::atomic<double> share_ = 0;
  std::atomic<bool> is_cancelled_ = false;
};

}  // namespace rpca::python

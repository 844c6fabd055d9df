#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/core/types.hpp"

namespace rpca {

/// Runs numbered tasks on the calling thread and on `threads - 1` workers. Several threads may call at once,
/// and so may a task: threads that run out of tasks then help those that have not.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

  /// Returns when task(0) to task(count - 1) have ended. Tasks start in order, and none starts after one has
  /// thrown. The exception of the lowest one is rethrown, as a plain loop would.
  void run(Index count, const std::function<void(Index)>& task);

 private:
  struct Batch;
  using Lock = std::unique_lock<std::mutex>;

  void serve();
  void work_on(Batch& batch, Lock& lock);
  void announce_change();
  void await_change(Lock& lock);

  /// The batch whose task the calling thread is running.
  static thread_local const Batch* running_;

  std::mutex mutex_;
  /// A batch opened or ended.
  std::condition_variable changed_;
  std::atomic<unsigned> changes_ = 0;
  /// The oldest first.
  std::vector<Batch*> open_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace rpca

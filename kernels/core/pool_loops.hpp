#pragma once

#include "kernels/core/thread_pool.hpp"

namespace rpca {

/// A pool without workers, which any thread may use.
inline ThreadPool& calling_thread() {
  static ThreadPool pool(1);
  return pool;
}

/// Calls visit(first, end) for runs of `run` that cover [0, count).
template <class Visit>
void for_each_run(ThreadPool& pool, Index count, Index run, const Visit& visit) {
  pool.run(ceil_div(count, run),
           [&](Index task) { visit(checked_int(task * run), checked_int(lesser(count, (task + 1) * run))); });
}

/// Runs different jobs side by side.
template <class... Jobs>
void run_together(ThreadPool& pool, const Jobs&... jobs) {
  const std::function<void()> all[] = {jobs...};
  pool.run(sizeof...(jobs), [&](Index job) { all[job](); });
}

}  // namespace rpca

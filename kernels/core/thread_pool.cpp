#include "kernels/core/thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

namespace rpca {

struct ThreadPool::Batch {
  const std::function<void(Index)>& task;
  Index count;
  const Batch* parent;
  std::atomic<Index> next = 0;
  int threads_inside = 0;
  std::exception_ptr failure;
  Index failed_task = count;

  bool descends_from(const Batch& other) const {
    const Batch* ancestor = parent;
    while (ancestor != nullptr && ancestor != &other) ancestor = ancestor->parent;
    return ancestor != nullptr;
  }
};

thread_local const ThreadPool::Batch* ThreadPool::running_ = nullptr;

ThreadPool::ThreadPool(int threads) {
  for (int worker = 1; worker < threads; ++worker) workers_.emplace_back([this] { serve(); });
}

ThreadPool::~ThreadPool() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
    announce_change();
  }
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(Index count, const std::function<void(Index)>& task) {
  if (count <= 1 || workers_.empty()) {
    for (Index index = 0; index < count; ++index) task(index);
    return;
  }
  Batch batch{task, count, running_};
  Lock lock(mutex_);
  open_.push_back(&batch);
  announce_change();
  work_on(batch, lock);
  while (batch.threads_inside > 0) {
    // Any other batch might keep this thread long after its own has ended.
    const auto inner =
        std::ranges::find_if(open_, [&](const Batch* one) { return one->descends_from(batch); });
    if (inner == open_.end()) {
      await_change(lock);
    } else {
      work_on(**inner, lock);
    }
  }
  if (batch.failure) std::rethrow_exception(batch.failure);
}

void ThreadPool::serve() {
  Lock lock(mutex_);
  while (!stopping_) {
    if (open_.empty()) {
      await_change(lock);
    } else {
      work_on(*open_.front(), lock);
    }
  }
}

void ThreadPool::work_on(Batch& batch, Lock& lock) {
  ++batch.threads_inside;
  lock.unlock();
  const Batch* outer = std::exchange(running_, &batch);
  std::exception_ptr failure;
  Index index = 0;
  try {
    while ((index = batch.next++) < batch.count) batch.task(index);
  } catch (...) {
    failure = std::current_exception();
    batch.next = batch.count;
  }
  running_ = outer;
  lock.lock();
  if (failure && index < batch.failed_task) {
    batch.failure = failure;
    batch.failed_task = index;
  }
  std::erase(open_, &batch);
  if (--batch.threads_inside == 0) announce_change();
}

void ThreadPool::announce_change() {
  ++changes_;
  changed_.notify_all();
}

void ThreadPool::await_change(Lock& lock) {
  // Kernels follow one another more quickly than a sleeping thread wakes.
  constexpr std::chrono::microseconds kPatience{50};
  const unsigned seen = changes_;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (changes_ == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  lock.lock();
  changed_.wait(lock, [&] { return changes_ != seen; });
}

}  // namespace rpca

#pragma once

#include <memory>

#include "kernels/core/device.hpp"
#include "kernels/core/thread_pool.hpp"

namespace rpca::cpu {

/// The CPU back end. Its work is done by the time a call returns.
class CpuDevice final : public Device {
 public:
  explicit CpuDevice(std::shared_ptr<ThreadPool> pool);

  std::string name() const override { return "cpu"; }
  std::string description() const override;
  bool shares_host_memory() const override { return true; }
  Index free_memory() const override;
  void synchronize() override {}
  void for_each(Index count, const Task& task) override;
  int tasks_at_once() const override { return pool_->threads(); }
  void release_scratch() override;

  /// The threads of the device that a kernel table entry was called with.
  static ThreadPool& pool(Device& device) { return *static_cast<CpuDevice&>(device).pool_; }

 private:
  std::unique_ptr<Device> new_stream() override { return std::make_unique<CpuDevice>(pool_); }
  Allocation allocate(Index bytes) override;
  void copy_bytes(const Transfer& transfer) override;
  void clear_bytes(void* to, Index pitch, Index run_bytes, Index count) override;

  std::shared_ptr<ThreadPool> pool_;
  /// The forks of `for_each`, kept for their scratch memory.
  std::vector<std::unique_ptr<Device>> idle_forks_;
};

}  // namespace rpca::cpu

#pragma once

#include <memory>
#include <vector>

#include "kernels/core/device.hpp"
#include "kernels/cuda/copies.hpp"

namespace rpca::cuda {

/// One stream on one GPU, and the library handles that are bound to it.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal);
  ~CudaDevice() override;

  std::string name() const override { return "cuda:" + std::to_string(ordinal_); }
  std::string description() const override;
  bool shares_host_memory() const override { return false; }
  Index free_memory() const override;
  void synchronize() override;
  std::optional<NativeCuda> native_cuda() const override;

  /// The device that a kernel table entry was called with, made current on the calling thread.
  static CudaDevice& current(Device& device);

  cudaStream_t stream() const { return stream_.get(); }
  int attribute(cudaDeviceAttr which) const;

  // Made on first use: a stream that only decodes needs none of them.
  cublasHandle_t blas();
  cusolverDnHandle_t solver();
  cusolverDnParams_t solver_options();

  /// Host memory for cuSOLVER, valid until the next call.
  void* solver_host_workspace(std::size_t bytes);
  /// Reads a routine's `info` when the stream reaches this point, and throws at the next synchronisation
  /// unless it is zero.
  void check_later(const char* routine, const int* info);

 private:
  std::unique_ptr<Device> new_stream() override { return std::make_unique<CudaDevice>(ordinal_); }
  Allocation allocate(Index bytes) override;
  void copy_bytes(const Transfer& transfer) override;
  void clear_bytes(void* to, Index pitch, Index run_bytes, Index count) override;

  void make_current() const;
  void check_infos();

  int ordinal_;
  Owner<cudaStream_t, cudaStreamDestroy> stream_;
  Copies copies_;
  Owner<cublasHandle_t, cublasDestroy> blas_;
  Owner<cusolverDnHandle_t, cusolverDnDestroy> solver_;
  Owner<cusolverDnParams_t, cusolverDnDestroyParams> solver_options_;
  std::vector<char> solver_host_workspace_;
  PinnedMemory infos_;
  std::vector<const char*> unchecked_routines_;
};

}  // namespace rpca::cuda

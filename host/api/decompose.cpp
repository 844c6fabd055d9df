#include "rpca/decompose.hpp"

#include <fmt/core.h>

#include "host/api/array_access.hpp"
#include "host/api/gpu_matrix.hpp"
#include "host/api/session.hpp"
#include "host/pipeline/decompose_matrix.hpp"
#include "host/rpca/solver.hpp"

namespace rpca {
namespace {

constexpr const char* kMatrixName = "the matrix";

class DecomposeInMemory final : public Job {
 public:
  DecomposeInMemory(const Array& matrix, Decomposition& parts, const SolverOptions& options)
      : matrix_(matrix), parts_(parts), options_(options) {}

  JobInfo info() const override { return {.name = "decompose", .needs_output = false}; }
  void declare_options(OptionSet& options) override { declare(options, options_); }

  void run(JobContext& context) override {
    parts_.summary = matrix_.gpu
                         ? decompose_on_gpu(context, matrix_, parts_.low_rank, parts_.sparse, options_)
                         : decompose_from_host(context);
    for (const std::string& warning : parts_.summary.warnings) context.warn(warning);
    parts_.summary.warnings = context.warnings();
  }

 private:
  SolverSummary decompose_from_host(JobContext& context) const {
    const MatrixFile file = survey_matrix(context, as_file(matrix_, kMatrixName), options_);
    const auto result = [&](const Array& part) {
      return MatrixResultFile(const_cast<void*>(part.data), part.dtype == kDtype<double>, file);
    };
    MatrixResultFile low_rank = result(parts_.low_rank);
    MatrixResultFile sparse = result(parts_.sparse);
    return decompose_matrix(context, file, options_, low_rank, sparse);
  }

  const Array& matrix_;
  Decomposition& parts_;
  SolverOptions options_;
};

void check_matrix(const Array& matrix) { matrix_layout(as_file(matrix, kMatrixName)); }

void check_part(const Array& part, const Array& matrix, const char* name) {
  check_array(part, name);
  const auto refuse = [&](const std::string& need) {
    throw InputError(fmt::format("{} must {}", name, need));
  };
  if (!part.is_writable) refuse("be writable");
  if (part.dtype != kDtype<float> && part.dtype != kDtype<double>) refuse("be float32 or float64");
  if (part.shape != matrix.shape) refuse("have the shape of the matrix, " + shape_text(matrix.shape));
  if (part.gpu != matrix.gpu) refuse("be where the matrix is, on " + place_of(matrix));
  if (part.order != matrix.order && matrix.shape[0] > 1 && matrix.shape[1] > 1) {
    refuse(fmt::format("be in {} order, as the matrix is", matrix.order == Order::kC ? "C" : "Fortran"));
  }
}

bool overlap(const Array& one, const Array& other) {
  const auto start = [](const Array& array) { return reinterpret_cast<std::intptr_t>(array.data); };
  const auto end = [&](const Array& array) { return start(array) + array.size() * array.dtype.bytes; };
  return start(one) < end(other) && start(other) < end(one);
}

void solve_into(const Array& matrix, Decomposition& parts, const SolverOptions& options,
                const Execution& execution) {
  RunOptions run;
  override_options(run, execution);
  if (matrix.gpu) {
    if (run.device != "auto" && run.device != "cuda" && run.device != place_of(matrix)) {
      throw InputError(
          fmt::format("the matrix is on {}, and the device is '{}': move it there with to_device",
                      place_of(matrix), run.device));
    }
    run.device = place_of(matrix);
  }
  DecomposeInMemory job(matrix, parts, options);
  run_job(job, run, listener_of(execution));
}

}  // namespace

inline namespace v1 {

Decomposition decompose(const Array& matrix, const SolverOptions& options, const Execution& execution) {
  const BlasThreadsKept blas_threads;
  check_matrix(matrix);
  const std::shared_ptr<Device> holder = open_holder(matrix);
  const Dtype dtype = matrix.dtype.bytes >= 8 ? kDtype<double> : kDtype<float>;
  Decomposition parts{allocate_array(holder, dtype, matrix.shape, matrix.order),
                      allocate_array(holder, dtype, matrix.shape, matrix.order)};
  solve_into(matrix, parts, options, execution);
  return parts;
}

SolverSummary decompose_into(const Array& matrix, const Array& low_rank, const Array& sparse,
                             const SolverOptions& options, const Execution& execution) {
  const BlasThreadsKept blas_threads;
  check_matrix(matrix);
  check_part(low_rank, matrix, "the low-rank part");
  check_part(sparse, matrix, "the sparse part");
  if (overlap(low_rank, sparse))
    throw InputError("the two parts share memory: give each an array of its own");
  Decomposition parts{low_rank, sparse};
  solve_into(matrix, parts, options, execution);
  return parts.summary;
}

}  // namespace v1
}  // namespace rpca

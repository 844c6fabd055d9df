#include "host/pipeline/decompose_matrix.hpp"

#include <fmt/core.h>

#include <future>
#include <utility>

#include "host/rpca/solver.hpp"
#include "kernels/core/stopwatch.hpp"

namespace rpca {

MatrixFile survey_matrix(JobContext& context, const ArrayFile& array, const SolverOptions& options) {
  const auto timer = context.time("read");
  const MatrixLayout layout = matrix_layout(array);
  const auto needed = [&](Index bytes) {
    return layout.rows * layout.cols * lesser(bytes, kBytes<float>) +
           solver_memory(layout.rows, layout.cols, options);
  };
  // A GPU streams what it cannot hold, so only the host's memory sets a limit. An entry is held in as few
  // bytes as its values allow.
  const auto check_memory = [&](Index fewest_bytes, Index most_bytes) {
    if (!context.device().shares_host_memory() || needed(fewest_bytes) <= context.memory_cap()) return;
    throw InputError(fmt::format(
        "{}: this matrix needs {}{} MiB of memory and {} MiB is allowed: raise --memory{}", array.name(),
        fewest_bytes < most_bytes ? "up to " : "", ceil_div(needed(most_bytes), 1 << 20),
        context.memory_cap() >> 20, options.accuracy == Accuracy::kExact ? ", or use --accuracy fast" : ""));
  };
  // The header alone may show that it cannot fit, which saves reading it all.
  check_memory(1, array.type().bytes);
  for (const std::string& warning : array.header().warnings) context.warn(warning);
  MatrixFile file(array);
  check_memory(file.sample_bytes(), file.sample_bytes());
  return file;
}

SolverSummary decompose_matrix(JobContext& context, const MatrixFile& file, const SolverOptions& options,
                               MatrixResultFile& low_rank, MatrixResultFile& sparse) {
  Device& device = context.device();
  SolverSummary summary = file.with_sample_type([&]<class T>(T) {
    const Stopwatch read_watch;
    const PagedMatrix<T> matrix = file.load<T>(device);
    context.add_time("read", read_watch.seconds());

    double writing = 0;
    std::vector<std::future<void>> flushes;
    const auto finish_flushes = [&] {
      for (std::future<void>& flush : std::exchange(flushes, {})) flush.get();
    };
    // Each file keeps one core busy. Any further cores, or a GPU, go on with the next rows meanwhile.
    const bool overlaps = context.threads() > 2 || !device.shares_host_memory();
    const auto write = [&](const ResultRows<T>& rows) {
      device.synchronize();
      const Stopwatch page_watch;
      finish_flushes();
      low_rank.take(device, rows.first, rows.low_rank);
      sparse.take(device, rows.first, rows.sparse);
      for (MatrixResultFile* result : {&low_rank, &sparse}) {
        flushes.push_back(std::async(context.threads() > 1 ? std::launch::async : std::launch::deferred,
                                     &MatrixResultFile::flush, result));
      }
      if (!overlaps || rows.first + rows.data.rows() == matrix.rows()) finish_flushes();
      writing += page_watch.seconds();
    };
    const Stopwatch watch;
    SolverSummary solved =
        solve_pcp<T>(device, file.describe(matrix), options, {write, true}, context.progress());
    context.add_time("solve", watch.seconds() - writing);
    context.add_time("write", writing);
    return solved;
  });
  summary.objective *= file.layout().unit;
  return summary;
}

}  // namespace rpca

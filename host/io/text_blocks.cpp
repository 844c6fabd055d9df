#include "host/io/text_blocks.hpp"

#include "kernels/core/thread_pool.hpp"

namespace rpca {

void write_blocks(const std::filesystem::path& path, const std::string& head, Index rows,
                  Index rows_per_block, int threads,
                  const std::function<std::string(Index, Index)>& text_of) {
  OutputFile file(path);
  file.append(head);
  const Index blocks = ceil_div(rows, rows_per_block);
  ThreadPool pool(static_cast<int>(lesser<Index>(threads, blocks)));
  const Index blocks_per_round = Index{4} * pool.threads();
  std::vector<std::string> ready;
  for (Index done = 0; done < blocks || !ready.empty(); done += blocks_per_round) {
    std::vector<std::string> next(clamped<Index>(blocks - done, 0, blocks_per_round));
    // One task writes the last round's text while the others make this round's.
    pool.run(1 + std::ssize(next), [&](Index task) {
      if (task == 0) {
        for (const std::string& text : ready) file.append(text);
        return;
      }
      const Index first = (done + task - 1) * rows_per_block;
      next[task - 1] = text_of(first, lesser(first + rows_per_block, rows));
    });
    ready = std::move(next);
  }
  file.close();
}

}  // namespace rpca

#pragma once

#include "host/io/file.hpp"

namespace rpca {

/// Writes `head`, and then the text of `rows` rows, which `text_of(first, end)` gives a block at a time.
void write_blocks(const std::filesystem::path& path, const std::string& head, Index rows,
                  Index rows_per_block, int threads, const std::function<std::string(Index, Index)>& text_of);

}  // namespace rpca

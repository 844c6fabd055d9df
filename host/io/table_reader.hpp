#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/io/file.hpp"

namespace rpca {

/// Reads a table as programs and spreadsheets save it: UTF-8, or UTF-16 with a byte-order mark; any line
/// ending; commas, semicolons, tabs, bars or spaces between cells; quoted cells; decimal points or commas.
/// Empty rows, `#` comments, a row of units and repeats of the header are skipped. Every fault is an
/// InputError that names the line.
///
///   TableReader table(path);
///   if (!table.find_header({"frame", "x"})) ...
///   const std::size_t x = table.required_column("x");
///   while (table.next_row()) use(table.number(x));
class TableReader {
 public:
  explicit TableReader(const std::filesystem::path& path);

  /// Moves on to a row that has all these lower-case names, past any title. Case, spaces and a unit in
  /// brackets do not count. If there is none, it returns false and does not move.
  bool find_header(const std::vector<std::string_view>& names);
  /// For a table without known names: moves to just before the first row of at least this many cells that
  /// are mostly numbers. The current row is then the one above it, which has no cells if there is none.
  bool find_numbers(std::size_t least_cells);
  std::optional<std::size_t> column(std::string_view name) const;
  std::size_t required_column(std::string_view name) const;
  /// A row with more cells than this is refused. It starts as the width of the header.
  void set_width(std::size_t cells) { width_ = cells; }

  /// About how many rows are left, for reserving memory.
  std::size_t count_lines() const;
  /// Up to `most` readers that share the rows that are left, in order. Each may go to another thread.
  std::vector<TableReader> divide(int most) const;
  bool next_row();
  /// The cells of the current row, which is the header after find_header.
  std::size_t cells() const { return cells_.size(); }
  /// The same with the empty cells at the end of the row.
  std::size_t written_cells() const { return written_cells_; }
  /// Whether a cell holds neither a number nor a sign of a missing or faulty one.
  bool is_text(std::size_t column) const;
  /// Without quotes and outer spaces. Empty past the end of the row.
  std::string text(std::size_t column) const;
  /// Finite, or NaN for an empty cell and for NaN, NA and the like.
  double number(std::size_t column) const;
  Index integer(std::size_t column) const;
  /// Throws an InputError that starts with the file and the current line.
  [[noreturn]] void refuse(const std::string& problem) const;

 private:
  std::string_view cell(std::size_t column) const { return column < cells_.size() ? cells_[column] : ""; }
  bool is_comment() const;
  Index line_number() const;
  bool split_row();
  std::string_view split_cell(const char*& at);
  template <class Test>
  std::optional<std::size_t> find_row(Test is_wanted);
  void find_decimal_mark();
  [[noreturn]] void refuse_cell(std::size_t column, const char* problem) const;

  std::filesystem::path path_;
  /// Keeps `text_` alive.
  std::shared_ptr<const void> owner_;
  std::string_view text_;
  /// Where the current row and the next start in `text_`.
  std::size_t row_ = 0;
  std::size_t next_ = 0;
  char separator_ = ',';
  /// 0 while the file has not shown it.
  char decimal_mark_ = 0;
  bool quote_is_open_ = false;
  std::size_t width_ = 0;
  std::size_t written_cells_ = 0;
  std::vector<std::string_view> header_;
  std::vector<std::string_view> cells_;
};

}  // namespace rpca

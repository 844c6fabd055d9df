#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "host/io/file.hpp"

namespace rpca {

using CsvCell = std::variant<Index, double, std::string>;

/// A spreadsheet runs a text such as "=A1" or "-x" as a formula, unless it gets a leading apostrophe.
constexpr bool starts_formula(char letter) {
  return letter == '=' || letter == '+' || letter == '-' || letter == '@' || letter == '\t' || letter == '\r';
}

/// Only spreadsheets get that apostrophe.
enum class CsvAudience { kSpreadsheets, kThisProgram };

/// The text of rows of a table.
class CsvRows {
 public:
  explicit CsvRows(std::size_t columns, CsvAudience audience = CsvAudience::kSpreadsheets);

  /// One cell per column. A number is written in the fewest digits that read back exactly. NaN and an empty
  /// std::optional leave the cell empty.
  template <class... Cells>
  void row(const Cells&... cells) {
    require(sizeof...(cells) == columns_, "one cell per column");
    ((add(cells), text_ += ','), ...);
    text_.back() = '\n';
  }
  /// The same, for columns that are known only at run time.
  void row_of(const std::vector<CsvCell>& cells);

  std::string& text() { return text_; }

 private:
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  void add(Number number) {
    if (std::isnan(number)) return;
    std::array<char, 32> digits;
    text_ += std::string_view(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }
  template <class T>
  void add(const std::optional<T>& cell) {
    if (cell) add(*cell);
  }
  void add(std::string_view text);

  std::size_t columns_;
  CsvAudience audience_;
  std::string text_;
};

/// The text of a row that names the columns.
std::string csv_header(const std::vector<std::string>& columns);

/// Writes a table that pandas and spreadsheets open as it is. Its rows are those of CsvRows.
class CsvWriter {
 public:
  CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns,
            CsvAudience audience = CsvAudience::kSpreadsheets);

  template <class... Cells>
  void row(const Cells&... cells) {
    pending_.row(cells...);
    flush_if_long();
  }
  void row_of(const std::vector<CsvCell>& cells);
  /// Without this call the file is incomplete.
  void finish();

 private:
  void flush_if_long();

  OutputFile file_;
  CsvRows pending_;
};

}  // namespace rpca

#include "host/api/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/io/csv_writer.hpp"
#include "host/text/text.hpp"

namespace rpca {
namespace {

/// As they stand in the file, with any quotes.
using RawCells = std::vector<std::string_view>;

constexpr std::array<std::string_view, 5> kCountingColumns = {"frame", "particle", "camera", "blob", "mode"};
constexpr std::array<std::string_view, 6> kTextColumns = {"status", "file",  "identity",
                                                          "name",   "input", "message"};

/// Undoes CsvWriter exactly. TableReader is for people's files, and drops spaces, comments and rows of units.
void take_row(std::string_view& text, RawCells& cells) {
  cells.clear();
  bool is_quoted = false;
  std::size_t start = 0;
  std::size_t at = 0;
  for (; at < text.size() && (is_quoted || text[at] != '\n'); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (text[at] != ',' || is_quoted) continue;
    cells.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  cells.push_back(text.substr(start, at - start));
  text.remove_prefix(lesser(at + 1, text.size()));
}

std::string text_of(std::string_view cell) {
  if (cell.starts_with('"')) cell = cell.substr(1, cell.size() - 2);
  // Only a spreadsheet needs the apostrophe that keeps a text from being a formula.
  if (cell.size() > 1 && cell[0] == '\'' && starts_formula(cell[1])) cell.remove_prefix(1);
  std::string text;
  for (std::size_t at = 0; at < cell.size(); at += cell[at] == '"' ? 2 : 1) text += cell[at];
  return text;
}

/// A name such as "007" or "nan" is no number that a job wrote.
bool read_cell(std::string_view cell, Index& number) {
  if (cell.starts_with("'-")) cell.remove_prefix(1);
  return read_whole(cell, number) && (cell == "0" || !(cell.starts_with('0') || cell.starts_with("-0")));
}

bool read_cell(std::string_view cell, double& number) {
  number = std::nan("");
  return cell.empty() || (read_whole(cell, number) && !std::isnan(number));
}

template <class Number>
std::optional<std::vector<Number>> numbers_of(const RawCells& cells) {
  std::vector<Number> numbers(cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!read_cell(cells[row], numbers[row])) return std::nullopt;
  }
  return numbers;
}

Table::Cells typed_cells(const std::string& name, const RawCells& cells) {
  if (std::ranges::find(kCountingColumns, name) != kCountingColumns.end()) {
    if (auto integers = numbers_of<Index>(cells)) return std::move(*integers);
  } else if (std::ranges::find(kTextColumns, name) == kTextColumns.end()) {
    if (auto reals = numbers_of<double>(cells)) return std::move(*reals);
  }
  std::vector<std::string> texts(cells.size());
  std::ranges::transform(cells, texts.begin(), text_of);
  return texts;
}

template <class Cell>
CsvCell cell_of(const Cell& cell) {
  return cell;
}

/// A number may be a label, and the shortest form of 100000.0 is 1e+05.
CsvCell cell_of(double number) {
  if (std::abs(number) < 0x1p63 && number == std::floor(number)) return static_cast<Index>(number);
  return number;
}

std::size_t cell_count(const Table::Column& column) {
  return std::visit([](const auto& cells) { return cells.size(); }, column.cells);
}

}  // namespace

const Table::Cells& Table::at(const std::string& name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  if (found == columns.end()) throw InputError(fmt::format("the table has no column '{}'", name));
  return found->cells;
}

Table read_result_table(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  std::string_view text = mapped.bytes();
  Table table;
  RawCells row;
  take_row(text, row);
  for (const std::string_view name : row) table.columns.push_back({text_of(name)});
  std::vector<RawCells> texts(table.columns.size());
  const std::size_t lines = std::ranges::count(text, '\n');
  for (RawCells& column : texts) column.reserve(lines);
  while (!text.empty()) {
    take_row(text, row);
    if (row.size() != texts.size()) {
      throw InputError(
          fmt::format("{}: a row differs in length from the header: run the job again", file.string()));
    }
    for (std::size_t column = 0; column < row.size(); ++column) texts[column].push_back(row[column]);
  }
  for (std::size_t column = 0; column < texts.size(); ++column) {
    table.columns[column].cells = typed_cells(table.columns[column].name, texts[column]);
  }
  return table;
}

void write_input_table(const std::filesystem::path& file, const Table& table) {
  if (table.columns.empty()) throw InputError("the table has no columns");
  const std::size_t rows = cell_count(table.columns.front());
  std::vector<std::string> names;
  for (const Table::Column& column : table.columns) {
    if (cell_count(column) != rows) {
      throw InputError(fmt::format("the column '{}' has {} cells and '{}' has {}: make them equal",
                                   column.name, cell_count(column), table.columns.front().name, rows));
    }
    names.push_back(column.name);
  }
  CsvWriter writer(file, names, CsvAudience::kThisProgram);
  std::vector<CsvCell> cells(names.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      cells[column] =
          std::visit([&](const auto& given) { return cell_of(given[row]); }, table.columns[column].cells);
    }
    writer.row_of(cells);
  }
  writer.finish();
}

}  // namespace rpca

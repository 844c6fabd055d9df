#include "host/io/csv_writer.hpp"

#include <algorithm>

namespace rpca {
namespace {

bool needs_quotes(char letter) {
  return letter == ',' || letter == ';' || letter == '"' || letter == '\t' || letter == '\r' ||
         letter == '\n';
}

}  // namespace

CsvRows::CsvRows(std::size_t columns, CsvAudience audience) : columns_(columns), audience_(audience) {
  require(columns > 0, "a table with columns");
}

void CsvRows::row_of(const std::vector<CsvCell>& cells) {
  require(cells.size() == columns_, "one cell per column");
  for (const CsvCell& cell : cells) {
    std::visit([this](const auto& held) { add(held); }, cell);
    text_ += ',';
  }
  text_.back() = '\n';
}

void CsvRows::add(std::string_view text) {
  const bool is_quoted = std::ranges::any_of(text, needs_quotes);
  if (is_quoted) text_ += '"';
  if (audience_ == CsvAudience::kSpreadsheets && !text.empty() && starts_formula(text.front())) text_ += '\'';
  for (const char letter : text) {
    if (letter == '"') text_ += '"';
    text_ += letter;
  }
  if (is_quoted) text_ += '"';
}

std::string csv_header(const std::vector<std::string>& columns) {
  CsvRows header(columns.size());
  header.row_of({columns.begin(), columns.end()});
  return header.text();
}

CsvWriter::CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns,
                     CsvAudience audience)
    : file_(path), pending_(columns.size(), audience) {
  pending_.text() = csv_header(columns);
}

void CsvWriter::row_of(const std::vector<CsvCell>& cells) {
  pending_.row_of(cells);
  flush_if_long();
}

void CsvWriter::flush_if_long() {
  constexpr std::size_t kBlockBytes = std::size_t{1} << 18;
  if (pending_.text().size() < kBlockBytes) return;
  file_.append(pending_.text());
  pending_.text().clear();
}

void CsvWriter::finish() {
  file_.append(pending_.text());
  file_.close();
}

}  // namespace rpca

#include "host/io/table_reader.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cmath>

#include "host/io/cell_text.hpp"

namespace rpca {
namespace {

/// How far down a header, and the proof of a decimal mark, are looked for.
constexpr int kRowsSearched = 200;
/// Twice the pixels of a 4K frame.
constexpr std::size_t kMostCells = std::size_t{1} << 24;

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  std::string text(2 * bytes.size(), '\0');
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

}  // namespace

TableReader::TableReader(const std::filesystem::path& path) : path_(path) {
  const auto file = std::make_shared<const MappedFile>(path);
  text_ = file->bytes();
  owner_ = file;
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    const auto converted =
        std::make_shared<const std::string>(to_utf8(text_, "UTF-16").value_or(std::string(1, '\0')));
    text_ = *converted;
    owner_ = converted;
  }
  if (text_.starts_with("\uFEFF")) text_.remove_prefix(3);
  if (text_.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw InputError(fmt::format("{}: this is not a text table; save it as CSV in UTF-8", path_.string()));
  }
}

inline std::string_view TableReader::split_cell(const char*& at) {
  const char* const end = text_.end();
  const char separator = separator_;
  // Tabs count among the spaces that separate cells.
  const char blank = separator == ' ' ? '\t' : ' ';
  const char other_separator = separator == ' ' ? '\t' : separator;
  const char* const start =
      std::find_if(at, end, [=](char letter) { return letter != ' ' && letter != blank; });
  const char* rest = start;
  // A doubled quote closes and opens again.
  while (rest != end && *rest == '"') {
    const char* const close = std::find(rest + 1, end, '"');
    quote_is_open_ = close == end;
    rest = quote_is_open_ ? end : close + 1;
  }
  at = std::find_if(rest, end, [=](char letter) {
    return letter == separator || letter == other_separator || ends_line(letter);
  });
  const std::string_view cell = trim_cell({start, at});
  const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trim_cell(cell.substr(1, cell.size() - 2)) : cell;
}

/// Splits the next row that is not empty, leaving out the empty cells at its end.
bool TableReader::split_row() {
  cells_.clear();
  quote_is_open_ = false;
  while (cells_.empty() && next_ < text_.size()) {
    row_ = next_;
    const char* at = &text_[row_];
    for (;; ++at) {
      if (cells_.size() == kMostCells)
        refuse(fmt::format("a row may have {} cells; save the numbers as .npy", kMostCells));
      const std::string_view cell = split_cell(at);
      cells_.emplace_back(cell.data(), cell.size());
      if (at == text_.end() || ends_line(*at)) break;
    }
    next_ = at - text_.begin() + (std::string_view(at, text_.end()).starts_with("\r\n") ? 2 : 1);
    written_cells_ = cells_.size();
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }
  return !cells_.empty();
}

/// Tries each separator on the rows ahead, and keeps the one that finds the earliest row. Returns its start.
template <class Test>
std::optional<std::size_t> TableReader::find_row(Test is_wanted) {
  const std::size_t start = next_;
  std::optional<std::size_t> found;
  std::size_t found_row = 0;
  char found_separator = separator_;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    separator_ = separator;
    next_ = start;
    for (int row = 0; row < kRowsSearched; ++row) {
      const std::size_t before = next_;
      if (!split_row() || (found && row_ >= found_row)) break;
      if (!is_wanted()) continue;
      found = before;
      found_row = row_;
      found_separator = separator;
    }
  }
  separator_ = found_separator;
  next_ = found.value_or(start);
  if (found) {
    find_decimal_mark();
    split_row();
    width_ = cells_.size();
  }
  return found;
}

void TableReader::find_decimal_mark() {
  const std::size_t start = next_;
  decimal_mark_ = 0;
  bool has_comma = false;
  for (int row = 0; row < kRowsSearched && decimal_mark_ == 0 && split_row(); ++row) {
    for (const std::string_view cell : cells_) {
      if (decimal_mark_ == 0) decimal_mark_ = proven_decimal_mark(cell);
      has_comma = has_comma || (row > 0 && cell.find(',') != std::string_view::npos);
    }
  }
  // Spreadsheets turn to semicolons because the comma is their decimal mark.
  if (decimal_mark_ == 0 && has_comma && separator_ == ';') decimal_mark_ = ',';
  next_ = start;
}

bool TableReader::find_header(const std::vector<std::string_view>& names) {
  const auto has_names = [&] {
    return std::ranges::all_of(names, [&](std::string_view name) {
      return std::ranges::find(cells_, name, plain_column_name) != cells_.end();
    });
  };
  if (!find_row(has_names)) return false;
  header_ = cells_;
  // NumPy writes "# frame x y".
  if (separator_ == ' ' && header_.front() == "#") header_.erase(header_.begin());
  width_ = header_.size();
  const std::size_t after = next_;
  const std::size_t header_row = row_;
  if (!split_row() || !std::ranges::all_of(cells_, is_unit)) next_ = after;
  cells_ = header_;
  row_ = header_row;
  return true;
}

bool TableReader::find_numbers(std::size_t least_cells) {
  const std::size_t top = next_;
  const std::optional<std::size_t> start = find_row([&] {
    if (written_cells_ < least_cells || is_comment()) return false;
    std::size_t numbers = 0;
    for (std::size_t column = 0; column < written_cells_; ++column) numbers += is_text(column) ? 0 : 1;
    // Empty cells pad a title, and stand for missing numbers.
    const std::size_t padding = written_cells_ - cells_.size();
    return 2 * (numbers - padding) > cells_.size();
  });
  if (!start) return false;
  cells_.clear();
  for (next_ = top; next_ < *start;) split_row();
  return true;
}

bool TableReader::is_text(std::size_t column) const {
  double plain = 0;
  const std::string_view text = cell(column);
  const bool is_failed_formula = text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
  return !read_whole(text, plain) && !is_failed_formula && !parse_cell_number(text, ',');
}

bool TableReader::is_comment() const {
  // "#REF!" and a label "#1" are no comments.
  const std::string_view first = cells_.front();
  return first.starts_with('#') && (cells_.size() == 1 || first == "#" || first[1] == ' ');
}

std::optional<std::size_t> TableReader::column(std::string_view name) const {
  if (std::ranges::count(header_, name, plain_column_name) > 1) {
    refuse(fmt::format("two columns are named '{}'; rename or delete one", name));
  }
  const auto found = std::ranges::find(header_, name, plain_column_name);
  if (found == header_.end()) return std::nullopt;
  return found - header_.begin();
}

std::size_t TableReader::required_column(std::string_view name) const {
  const std::optional<std::size_t> found = column(name);
  if (!found) refuse(fmt::format("the header has no column '{}'; add it", name));
  return *found;
}

std::size_t TableReader::count_lines() const {
  std::size_t lines = 1;
  for (auto at = text_.find('\n', next_); at != std::string_view::npos; at = text_.find('\n', at + 1))
    ++lines;
  return lines;
}

std::vector<TableReader> TableReader::divide(int most) const {
  constexpr std::size_t kLeastBytes = std::size_t{1} << 17;
  // Within quotes, a line break ends no row.
  if (most == 1 || text_.find('"', next_) != std::string_view::npos) return {*this};
  const std::size_t bytes = greater(text_.size() / most, kLeastBytes);
  std::vector<TableReader> parts;
  std::size_t start = next_;
  do {
    TableReader& part = parts.emplace_back(*this);
    part.text_ = text_.substr(0, text_.find('\n', start + bytes));
    part.next_ = start;
    start = part.text_.size() + 1;
  } while (start < text_.size());
  return parts;
}

bool TableReader::next_row() {
  while (split_row()) {
    if (quote_is_open_) refuse("a quote is never closed; close or delete it");
    if (is_comment() || cells_ == header_) continue;
    if (cells_.size() > width_) {
      refuse(fmt::format("the row has {} cells where {} are expected; look for a stray '{}'", cells_.size(),
                         width_, separator_));
    }
    return true;
  }
  return false;
}

std::string TableReader::text(std::size_t column) const {
  const bool is_ascii = std::ranges::all_of(cell(column), [](unsigned char letter) { return letter < 0x80; });
  std::optional<std::string> text = is_ascii ? std::string(cell(column)) : to_utf8(cell(column), "UTF-8");
  if (!text) refuse(fmt::format("cell {} is not UTF-8 text; save the file as UTF-8", column + 1));
  for (std::size_t at = text->find("\"\""); at != std::string::npos; at = text->find("\"\"", at + 1)) {
    text->erase(at, 1);
  }
  return *text;
}

double TableReader::number(std::size_t column) const {
  // Nearly every cell is plain, and reading them is most of the work.
  double plain = 0;
  if (decimal_mark_ != ',' && read_whole(cell(column), plain) && !std::isinf(plain)) return plain;
  const std::optional<double> value = parse_cell_number(cell(column), decimal_mark_);
  if (value) return *value;
  refuse_cell(column, parse_cell_number(cell(column), ',')
                          ? "its comma may mark decimals or thousands; write it with a decimal point"
                          : "it must be a finite number");
}

Index TableReader::integer(std::size_t column) const {
  constexpr double kLargestExact = 0x1p53;
  int plain = 0;
  if (read_whole(cell(column), plain)) return plain;
  const double value = number(column);
  if (!(std::abs(value) < kLargestExact) || value != std::floor(value)) {
    refuse_cell(column, "it must be a whole number");
  }
  return static_cast<Index>(value);
}

Index TableReader::line_number() const {
  Index line = 1;
  for (std::size_t at = 0; at < row_; ++at)
    line += ends_line(text_[at]) && text_.substr(at, 2) != "\r\n" ? 1 : 0;
  return line;
}

void TableReader::refuse(const std::string& problem) const {
  throw InputError(fmt::format("{}, line {}: {}", path_.string(), line_number(), problem));
}

void TableReader::refuse_cell(std::size_t column, const char* problem) const {
  constexpr std::size_t kShown = 40;
  const bool is_named = column < header_.size() && !header_[column].empty();
  refuse(fmt::format(
      "{} is '{}', but {}",
      is_named ? std::string(header_[column].substr(0, kShown)) : fmt::format("cell {}", column + 1),
      cell(column).substr(0, kShown), problem));
}

}  // namespace rpca

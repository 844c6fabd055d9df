#include <fmt/core.h>

#include <numeric>

#include "host/io/npy.hpp"

namespace rpca {
namespace {

/// A whole page, which leaves room for any shape and keeps the data aligned for the kernel's cache.
constexpr Index kDataOffset = 4096;

Index product(const std::vector<Index>& lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), Index{1}, std::multiplies<>());
}

}  // namespace

std::string npy_header(NpyType type, const std::vector<Index>& shape, NpyOrder order, Index bytes) {
  // The signature, version 1.0 and the length itself take ten bytes.
  const Index length_after = bytes - 10;
  std::string text = "\x93NUMPY";
  text += {1, 0, static_cast<char>(length_after % 256), static_cast<char>(length_after / 256)};
  text +=
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': (", type.bytes == 1 ? '|' : '<',
                  static_cast<char>(type.kind), type.bytes, order == NpyOrder::kFortran ? "True" : "False");
  for (const Index length : shape) text += fmt::format("{}, ", length);
  text += "), }";
  require(std::ssize(text) < bytes, "room for the header");
  text.resize(bytes - 1, ' ');
  return text + '\n';
}

NpyWriter::NpyWriter(const std::filesystem::path& path, NpyType type, std::vector<Index> shape,
                     NpyOrder order, Opening opening)
    : file_(path, opening), type_(type), shape_(std::move(shape)), order_(order) {
  require(!is_growing() || order == NpyOrder::kC, "C order for a growing array");
  if (!is_growing()) file_.reserve(kDataOffset + product(shape_) * type.bytes);
}

void NpyWriter::write_elements(NpyType type, Index first, Index count, const void* from) {
  require(type == type_, "elements of the file's type");
  require(first >= 0 && count >= 0 && (is_growing() || first + count <= product(shape_)),
          "a range inside the array");
  file_.write_at(kDataOffset + first * type.bytes,
                 {static_cast<const char*>(from), static_cast<std::size_t>(count * type.bytes)});
  written_ += count;
}

void NpyWriter::finish() {
  if (is_growing()) {
    shape_.front() = 1;
    shape_.front() = written_ / greater<Index>(product(shape_), 1);
  }
  require(written_ == product(shape_), "every element of the array to be written once");
  file_.write_at(0, npy_header(type_, shape_, order_, kDataOffset));
  file_.close();
}

}  // namespace rpca

#pragma once

// The bytes of a checkpoint. `pack` and `unpack` take plain values, strings, pairs, vectors, sets and
// optionals of them, and any type with a `transfer(archive)` member or a `transfer(archive, value)` function
// beside it. A plain value is stored as it lies in memory, so a change to its struct is a change of format.

#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kernels/core/types.hpp"

namespace rpca {

template <bool kIsReading>
class Archive {
 public:
  using Bytes = std::conditional_t<kIsReading, std::string_view, std::string>;

  explicit Archive(Bytes& bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (one(values), ...);
  }

 private:
  void raw(void* place, std::size_t size) {
    if constexpr (kIsReading) {
      require(size <= bytes_.size(), "a checkpoint with this build's layout");
      if (size > 0) std::memcpy(place, bytes_.data(), size);
      bytes_.remove_prefix(size);
    } else {
      bytes_.append(static_cast<const char*>(place), size);
    }
  }

  template <class Value>
  void one(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.transfer(*this); }) {
      value.transfer(*this);
    } else if constexpr (requires { value.resize(0); }) {
      sequence(value);
    } else {
      transfer(*this, value);
    }
  }

  template <class Sequence>
  void sequence(Sequence& elements) {
    std::size_t count = elements.size();
    one(count);
    if constexpr (kIsReading) {
      require(count <= bytes_.size(), "a checkpoint with this build's layout");
      elements.resize(count);
    }
    using Element = typename Sequence::value_type;
    if constexpr (std::is_trivially_copyable_v<Element>) {
      raw(elements.data(), count * sizeof(Element));
    } else {
      for (Element& element : elements) one(element);
    }
  }

  template <class First, class Second>
  void one(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class Value>
  void one(std::optional<Value>& held) {
    bool is_set = held.has_value();
    one(is_set);
    if constexpr (kIsReading) held = is_set ? std::optional(Value()) : std::nullopt;
    if (held) one(*held);
  }

  template <class Value>
  void one(std::set<Value>& set) {
    std::vector<Value> elements(set.begin(), set.end());
    one(elements);
    if constexpr (kIsReading) set = std::set<Value>(elements.begin(), elements.end());
  }

  Bytes& bytes_;
};

template <class... Values>
std::string pack(const Values&... values) {
  std::string bytes;
  // One `transfer` serves both directions, and writing changes nothing.
  Archive<false>{bytes}(const_cast<Values&>(values)...);
  return bytes;
}

template <class... Values>
void unpack(std::string_view bytes, Values&... values) {
  Archive<true>{bytes}(values...);
  require(bytes.empty(), "a checkpoint with this build's layout");
}

}  // namespace rpca

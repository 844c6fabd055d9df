#pragma once

#include <string>
#include <variant>

#include "kernels/core/device.hpp"

namespace rpca {

/// What one example is: a row of numbers, or a gray image read line by line.
struct ExampleShape {
  Index features = 0;
  /// 0 unless the examples are images.
  Index width = 0;
  Index height = 0;
  /// The sample that stands for white, such as 255. 0 unless the examples were read from image files.
  Index white = 0;
};

/// Examples on the device, one per column, in their own type.
using ExampleBatch = std::variant<Matrix<const std::uint8_t>, Matrix<const std::uint16_t>,
                                  Matrix<const float>, Matrix<const double>>;

/// The data of a model, which is read a batch at a time and may be read more than once. NaN marks a missing
/// entry.
class Examples {
 public:
  /// `name` starts each message about the examples.
  Examples(std::string name, ExampleShape shape, Index count)
      : name_(std::move(name)), shape_(shape), count_(count) {}
  virtual ~Examples() = default;

  const std::string& name() const { return name_; }
  const ExampleShape& shape() const { return shape_; }
  Index features() const { return shape_.features; }
  Index count() const { return count_; }

  virtual ExampleBatch read(Device& device, Index first, Index count) const = 0;

 private:
  std::string name_;
  ExampleShape shape_;
  Index count_;
};

/// Takes over a matrix as a batch. `dropped` is called at its end.
template <class T>
ExampleBatch as_batch(
    Matrix<T> matrix, std::function<void()> dropped = [] {}) {
  const MatrixView<const T> view = *matrix;
  const auto owner = std::make_shared<Matrix<T>>(std::move(matrix));
  // The deleter lives on in an emptied Allocation, so it is the call that lets go of the matrix.
  return Matrix<const T>(Allocation(owner.get(),
                                    [owner, dropped = std::move(dropped)](void*) {
                                      *owner = {};
                                      dropped();
                                    }),
                         view);
}

/// A C-ordered array in host memory, with one example per row. T is uint8, uint16, float or double. The array
/// must outlive this. A CPU reads it in place.
template <class T>
class ArrayExamples final : public Examples {
 public:
  ArrayExamples(const T* values, Index count, ExampleShape shape, std::string name = "the examples")
      : Examples(std::move(name), shape, count), values_(values) {}

  ExampleBatch read(Device& device, Index first, Index count) const override {
    const T* start = values_ + first * features();
    if (device.shares_host_memory()) return Matrix<const T>(nullptr, {start, features(), count, features()});
    Matrix<T> copy = device.matrix<T>(features(), count, kScratch);
    device.upload(HostMatrix<const T>{start, features()}, *copy);
    return as_batch(std::move(copy));
  }

 private:
  const T* values_;
};

/// How many examples to read at a time.
Index examples_per_batch(const Device& device, Index features);

/// Consecutive examples, from `first` on.
struct ExampleRange {
  Index first;
  Index count;
};

/// Divides a range into batches of `size`, for at most `at_once` tasks of the device. `fetch` is called for
/// one batch at a time, in order, as a video must be read. What it returns does the rest, beside other
/// batches.
void for_each_batch(Device& device, ExampleRange range, Index size, Index at_once,
                    const std::function<std::function<void()>(Device&, ExampleRange)>& fetch);

/// A range of examples that has been read, which stands in for them all within that range.
class FetchedExamples final : public Examples {
 public:
  FetchedExamples(Device& device, const Examples& all, ExampleRange range)
      : Examples(all.name(), all.shape(), all.count()),
        first_(range.first),
        batch_(all.read(device, range.first, range.count)) {}

  ExampleBatch read(Device& device, Index first, Index count) const override;

 private:
  Index first_;
  ExampleBatch batch_;
};

/// One example after the other.
std::vector<double> download_examples(Device& device, const Examples& examples, Index first, Index count);

/// Throws the InputError for the first entry of a range that is infinite, or NaN unless `allows_missing`.
[[noreturn]] void refuse_entries(Device& device, const Examples& examples, Index first, Index count,
                                 bool allows_missing);

}  // namespace rpca

#pragma once

// Takes examples from their own type and units to the centred floats that the algebra works on.

#include <span>

#include "host/models/pca.hpp"

namespace rpca::models {

template <class T>
Buffer<T> uploaded(Device& device, const std::vector<T>& values) {
  Buffer<T> buffer = device.buffer<T>(std::ssize(values), kScratch);
  device.upload(values, *buffer);
  return buffer;
}

inline ExampleBatch borrowed(MatrixView<const float> columns) {
  return Matrix<const float>(nullptr, columns);
}

/// The sum of each column, or of its squares.
std::vector<double> column_sums(Device& device, MatrixView<const float> columns, bool squared = false);

/// The weighted mean and variance of each feature, summed in double precision.
class Moments {
 public:
  /// `origin` is any point near the data. About `examples` are going to be added.
  Moments(Device& device, std::vector<double> origin, Index examples);

  void add(const ExampleBatch& batch, std::span<const double> weights);

  struct Result {
    std::vector<double> mean;
    /// Divided by the total weight.
    std::vector<double> variances;
  };
  Result result() const;

 private:
  Device& device_;
  std::vector<double> origin_;
  Buffer<double> origin_on_device_;
  Matrix<double> sums_;
  Matrix<double> squares_;
  double weight_ = 0;
};

/// Subtracts an offset from each feature, and multiplies it by a gain. The tasks of a device may share it.
class Centring {
 public:
  Centring(Device& device, const std::vector<double>& offsets, const std::vector<double>& gains);
  /// Gives (x - mean) / scale / unit.
  Centring(Device& device, const PcaModel& model, double unit);

  /// Also multiplies each example by its entry of `example_gains`, if there are any. It may work in place.
  void apply(Device& device, const ExampleBatch& batch, MatrixView<float> to,
             std::span<const double> example_gains = {}) const;

 private:
  Buffer<double> offsets_;
  Buffer<double> gains_;
};

/// A power of two near the spread of the model's data. In this unit, no square leaves the range of a float.
double working_unit(const PcaModel& model);

}  // namespace rpca::models

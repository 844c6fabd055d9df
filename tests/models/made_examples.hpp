#pragma once

#include <algorithm>
#include <numeric>

#include "host/models/projector.hpp"
#include "tests/support/plain_matrix.hpp"

namespace rpca::test {

/// A Plain has one example per column.
template <class T>
ArrayExamples<T> examples_of(const Plain<T>& data, Index width = 0) {
  return {data.values.data(), data.cols, {data.rows, width, width > 0 ? data.rows / width : 0}};
}

inline Plain<double> columns_of(const Plain<double>& data, Index first, Index count) {
  Plain<double> part(data.rows, count);
  std::copy_n(data.values.begin() + first * data.rows, count * data.rows, part.values.begin());
  return part;
}

/// Factor j has the strength decay^j, around a mean that differs by feature.
inline Plain<double> factor_data(Index features, Index count, Index rank, double decay, double noise,
                                 unsigned seed) {
  std::mt19937 random(seed);
  Plain<double> scores = gaussian<double>(rank, count, random);
  for (Index at = 0; at < rank * count; ++at) scores.values[at] *= std::pow(decay, at % rank);
  Plain<double> data = times(gaussian<double>(features, rank, random), scores);
  const Plain<double> errors = gaussian<double>(features, count, random);
  for (Index at = 0; at < features * count; ++at) {
    data.values[at] += noise * errors.values[at] + static_cast<double>(at % features % 7);
  }
  return data;
}

inline Plain<double> modes_of(const PcaModel& model) {
  Plain<double> modes(model.shape.features, model.modes());
  modes.values.assign(model.components.begin(), model.components.end());
  return modes;
}

/// The largest length of a mode of `found` outside the span of the orthonormal `truth`.
inline double subspace_gap(const Plain<double>& found, const Plain<double>& truth) {
  const Plain<double> inside = times(truth, times(transpose(truth), found));
  double gap = 0;
  for (Index mode = 0; mode < found.cols; ++mode) {
    const double error = rms_difference(columns_of(found, mode, 1), columns_of(inside, mode, 1));
    gap = std::isnan(error) ? INFINITY : std::max(gap, error * std::sqrt(found.rows));
  }
  return gap;
}

inline Plain<double> rebuilt(Device& device, const PcaModel& model, const Examples& examples,
                             const ProjectionOptions& options = {}) {
  Plain<double> result(examples.features(), examples.count());
  Projector(device, model)
      .project_batches<double>(examples, options, true,
                               [&](Index first, const Projection& /*batch*/, std::span<const double> values) {
                                 std::ranges::copy(values, &result(0, first));
                               });
  return result;
}

}  // namespace rpca::test

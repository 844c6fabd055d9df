#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace rpca {

/// The standard deviation of normal noise over its median distance from the middle.
inline constexpr double kDeviationsPerMedian = 1.4826;

/// The value that `share` of the values lie below, or 0 if there are none. It reorders them.
template <class Real>
Real quantile_in_place(std::vector<Real>& values, double share) {
  if (values.empty()) return 0;
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

inline double quantile(std::vector<double> values, double share) { return quantile_in_place(values, share); }

}  // namespace rpca

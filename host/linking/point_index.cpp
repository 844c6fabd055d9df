#include "host/linking/point_index.hpp"

namespace rpca::linking {

void PointIndex::split(std::size_t first, std::size_t end, ThreadPool& pool) {
  if (end - first <= kLeaf) return;
  Position low = nodes_[first].at;
  Position high = low;
  for (std::size_t i = first; i < end; i += 1 + (end - first) / 32) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], nodes_[i].at[axis]);
      high[axis] = std::max(high[axis], nodes_[i].at[axis]);
    }
  }
  const int widest =
      std::ranges::max(std::array{0, 1, 2}, {}, [&](int axis) { return high[axis] - low[axis]; });
  const std::size_t middle = (first + end) / 2;
  std::nth_element(&nodes_[first], &nodes_[middle], nodes_.data() + end,
                   [&](const Node& a, const Node& b) { return a.at[widest] < b.at[widest]; });
  nodes_[middle].axis = widest;
  const auto split_half = [&](Index half) {
    half == 0 ? split(first, middle, pool) : split(middle + 1, end, pool);
  };
  constexpr std::size_t kWorthThreads = 1024;
  if (end - first >= kWorthThreads) return pool.run(2, split_half);
  split_half(0);
  split_half(1);
}

}  // namespace rpca::linking

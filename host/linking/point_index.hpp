#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/linking/scene.hpp"

namespace rpca::linking {

/// Finds the detections near a place: a k-d tree, so that clusters and far outliers cost no more than an even
/// spread.
class PointIndex {
 public:
  explicit PointIndex(const Scene& scene) : scene_(scene) {}

  template <class Detections>
  void build(const Detections& detections, ThreadPool& pool = calling_thread()) {
    nodes_.clear();
    for (const int detection : detections) {
      const Coordinates& at = scene_.at(detection);
      nodes_.push_back({{at[0], at[1], scene_.geometry == Geometry::kSpace ? at[2] : 0}, detection});
    }
    split(0, nodes_.size(), pool);
  }

  /// Calls visit(detection) for those within `reach` of `centre` along each axis of position.
  template <class Visit>
  void near(const Coordinates& centre, const Coordinates& reach, Visit visit) const {
    const bool is_flat = scene_.geometry != Geometry::kSpace;
    search(0, nodes_.size(), {centre[0], centre[1], is_flat ? 0 : centre[2]},
           {reach[0], reach[1], is_flat ? 0 : reach[2]}, visit);
  }

 private:
  using Position = std::array<double, 3>;
  struct Node {
    Position at;
    int detection;
    int axis = 0;
  };
  static constexpr std::size_t kLeaf = 8;

  void split(std::size_t first, std::size_t end, ThreadPool& pool);

  template <class Visit>
  void search(std::size_t first, std::size_t end, const Position& centre, const Position& reach,
              Visit& visit) const {
    const auto test = [&](const Node& node) {
      if (std::abs(node.at[0] - centre[0]) <= reach[0] && std::abs(node.at[1] - centre[1]) <= reach[1] &&
          std::abs(node.at[2] - centre[2]) <= reach[2]) {
        visit(node.detection);
      }
    };
    while (end - first > kLeaf) {
      const std::size_t middle = (first + end) / 2;
      const Node& node = nodes_[middle];
      const double offset = centre[node.axis] - node.at[node.axis];
      if (offset < -reach[node.axis]) {
        end = middle;
        continue;
      }
      if (offset <= reach[node.axis]) {
        test(node);
        search(first, middle, centre, reach, visit);
      }
      first = middle + 1;
    }
    for (; first < end; ++first) test(nodes_[first]);
  }

  const Scene& scene_;
  std::vector<Node> nodes_;
};

}  // namespace rpca::linking

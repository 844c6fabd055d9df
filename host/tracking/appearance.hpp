#pragma once

#include <array>

#include "host/tracking/footage.hpp"

namespace rpca {

/// A place that resembles the object, with a score of up to 1.
struct Match {
  ImagePoint centre;
  double score = 0;
};

/// Somewhere in `region` of a frame lies the object's centre, perhaps.
struct Search {
  Index frame = 0;
  Region region;
};

/// How one sighting differs from the object's usual look, as a share of its contrast.
using Look = std::array<float, appearance::kZones>;

/// What an object and its outline look like, learned from sightings. It never changes, so it cannot drift.
class Appearance {
 public:
  /// The spots are centred on an object of the size of `box`, which gets about `cells_across` cells.
  Appearance(const Footage& footage, std::span<const Spot> spots, const Region& box, double cells_across);

  /// The object's own extent, with its centroid as an offset from the centre of a match.
  const Region& outline() const { return outline_; }
  /// In square pixels. It is 0 if nothing stood out from the backdrop.
  double area() const { return cover_ * shape_.pitch * shape_.pitch; }
  /// 1 for an object that always looks the same, and less the more it varies.
  double constancy() const { return constancy_; }
  double pitch() const { return shape_.pitch; }
  /// The side of the square that one window searches, in pixels.
  double window_side() const { return (appearance::kShifts - 3) * shape_.pitch; }
  Index windows_for(const Region& region) const;

  /// The best match of each search, to a fraction of a cell. It may lie outside a small region, by up to half
  /// a window.
  std::vector<Match> search(const Footage& footage, std::span<const Search> searches) const;
  /// Moves each spot, which is right to about `slack` pixels, to where the model fits best.
  void refine(const Footage& footage, std::span<Spot> spots, double slack) const;
  std::vector<Look> describe(const Footage& footage, std::span<const Spot> spots) const;

 private:
  std::vector<appearance::Cell> learn(Device& device, const CutPairs& patches);
  void measure(const std::vector<appearance::Cell>& cells);
  /// `leeway` is how far a sighting may stray from the model beyond the learned variance.
  void prepare_search(Device& device, const std::vector<appearance::Cell>& cells, double leeway);
  std::vector<float> score_windows(const Footage& footage, std::span<const Spot> windows) const;
  /// The shift of each spot, in pixels.
  std::vector<ImagePoint> steps(const Footage& footage, std::span<const Spot> spots, double slack) const;

  PatchShape shape_;
  /// See appearance::Cells.
  Frames<float> cells_;
  /// See appearance::ScoreShifts.
  Buffer<appearance::CoveredCell> covered_;
  Frames<float> surround_;
  double noise_;
  /// The difference from the backdrop that counts as foreground.
  double tolerance_;
  double contrast_ = 0;
  double cover_ = 0;
  double constancy_ = 0;
  Region outline_;
};

}  // namespace rpca

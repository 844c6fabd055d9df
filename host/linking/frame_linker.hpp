#pragma once

#include "host/estimation/assignment.hpp"
#include "host/linking/mover.hpp"
#include "host/linking/point_index.hpp"
#include "kernels/core/progress.hpp"

namespace rpca::linking {

/// Builds chains from step to step. They begin and end by themselves, and bridge only the shortest gaps.
class FrameLinker {
 public:
  struct Tally {
    double offered = 0;
    double taken = 0;

    void add(const Tally& more) {
      offered += more.offered;
      taken += more.taken;
    }
  };

  FrameLinker(const Scene& scene, const MotionModel& model, Assignment method, int max_gap, ThreadPool& pool)
      : scene_(scene), model_(model), method_(method), max_gap_(max_gap), pool_(pool) {}

  /// Makes chains that hold every detection of the steps [first, end). `advanced` is called after each step.
  void link(
      int first, int end, const std::function<void()>& advanced = [] {});

  /// Takes over the chains and tallies of other steps.
  void absorb(FrameLinker& other);

  std::vector<Chain> chains;
  /// For each detection from the first of those steps on. It is 1 for one that began a chain.
  std::vector<float> scores;
  /// How often tracks took a detection, indexed as MotionModel::odds.
  std::array<std::array<Tally, 2>, 2> tallies;
  /// Of the steps after the first, and the chains that began in them.
  Tally births;

 private:
  struct Track {
    Mover mover;
    std::size_t chain;
    int missed = 0;
    int detection = kUnassigned;
    Forecast forecast;
    /// Its last detection was far from its forecast.
    bool was_kicked = false;
    /// It has only one detection so far.
    bool is_new = true;

    void look_ahead() {
      mover.predict(1);
      forecast = mover.forecast();
      detection = kUnassigned;
    }
  };

  void add_candidates(int row, int step, bool after_kick, std::vector<Candidate>& candidates) const;
  void match(int step, bool after_kick);
  void advance(int step);

  const Scene& scene_;
  const MotionModel& model_;
  Assignment method_;
  int max_gap_;
  ThreadPool& pool_;
  int first_detection_ = 0;
  std::vector<Track> tracks_;
  /// The step's detections that no track has taken.
  std::vector<int> free_;
  PointIndex index_{scene_};
  /// One list for each run of tracks.
  std::vector<std::vector<Candidate>> candidates_;
};

/// The chains of a whole scene. A long one is linked in stretches side by side, each with a lead-in in which
/// its filters settle. `scores` has a place for each detection.
std::vector<Chain> link_steps(const Scene& scene, const MotionModel& model, Assignment method, int max_gap,
                              std::vector<float>& scores, ThreadPool& pool, const Progress& progress);

}  // namespace rpca::linking

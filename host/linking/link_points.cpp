#include "host/linking/link_points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/config/option_set.hpp"
#include "host/linking/fill_gaps.hpp"
#include "host/linking/follow_markers.hpp"
#include "host/linking/frame_linker.hpp"
#include "host/linking/join_chains.hpp"
#include "host/linking/labelled_frame.hpp"
#include "host/linking/learn_motion.hpp"

namespace rpca {
namespace {

using linking::Chain;
using linking::Scene;

Timeline timeline_of(const PointFile& points) {
  std::vector<Index> frames = points.empty_frames;
  for (const Detection& detection : points.detections) {
    if (frames.empty() || frames.back() != detection.frame) frames.push_back(detection.frame);
  }
  std::ranges::sort(frames);
  frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
  Index stride = 0;
  for (const Index frame : frames) stride = std::gcd(stride, frame - frames.front());
  stride = std::max<Index>(stride, 1);

  constexpr Index kMostEmptySteps = 1'000'000;
  const Index steps = (frames.back() - frames.front()) / stride + 1;
  if (steps > kMostEmptySteps + 10 * std::ssize(frames)) {
    throw InputError(fmt::format(
        "{}: the frames run from {} to {}, but only {} of them are in the file; look for a wrong frame "
        "number, or set first_frame and last_frame",
        points.name, frames.front(), frames.back(), frames.size()));
  }
  return {frames.front(), stride, checked_int(steps)};
}

void keep_frames(PointFile& points, Index first, Index last) {
  std::erase_if(points.detections,
                [&](const Detection& point) { return point.frame < first || point.frame > last; });
  std::erase_if(points.empty_frames, [&](Index frame) { return frame < first || frame > last; });
}

/// Cuts off the steps that were linked only to reach the labelled frame.
void keep_frames(LinkResult& result, Index first, Index last) {
  Timeline& timeline = result.tracks.timeline;
  int begin = 0;
  int end = timeline.steps;
  while (timeline.frame(begin) < first) ++begin;
  while (timeline.frame(end - 1) > last) --end;
  timeline = {timeline.frame(begin), timeline.stride, end - begin};
  for (LinkedTrack& track : result.tracks.tracks) {
    track.points.resize(end);
    track.points.erase(track.points.begin(), track.points.begin() + begin);
  }
  std::erase_if(result.unlinked,
                [&](const Detection& point) { return point.frame < first || point.frame > last; });
}

class Linker {
 public:
  Linker(const Scene& scene, const LinkOptions& options, ThreadPool& pool, const Progress& progress)
      : scene_(scene),
        options_(options),
        pool_(pool),
        progress_(progress),
        model_(linking::learn_motion(scene, pool)),
        scores_(scene.size(), 1),
        is_linked_(scene.size()) {
    result_.tracks = {scene.geometry, scene.timeline};
    result_.noise.assign(model_.noise.begin(), model_.noise.begin() + model_.axes());
  }

  LinkResult label(const linking::LabelledFrame& labels) && {
    const auto step = static_cast<int>((labels.frame - scene_.timeline.first_frame) / scene_.timeline.stride);
    std::vector<int> seeds;
    seeds.reserve(labels.positions.size());
    for (const Coordinates& at : labels.positions) {
      seeds.push_back(*std::ranges::lower_bound(scene_.in_step(step), at, {},
                                                [&](int detection) { return scene_.at(detection); }));
    }
    if (scene_.geometry == Geometry::kBoxes || std::ssize(seeds) > linking::kMostMarkers ||
        !add_markers(seeds)) {
      const std::vector<Chain> chains = free_chains(scene_, scores_);
      std::vector<const Chain*> chain_of(scene_.size());
      for (const Chain& chain : chains) {
        for (const int detection : chain) chain_of[detection] = &chain;
      }
      std::vector<Chain> seeded;
      seeded.reserve(seeds.size());
      for (const int seed : seeds) seeded.push_back(*chain_of[seed]);
      add(seeded, true);
    }
    for (std::size_t i = 0; i < seeds.size(); ++i) result_.tracks.tracks[i].name = labels.names[i];
    return finish();
  }

  LinkResult discover() && {
    const std::vector<int> seeds = linking::find_markers(scene_, model_);
    if (!seeds.empty() && add_markers(seeds)) {
      add_the_rest();
    } else {
      add(without_chance(free_chains(scene_, scores_)), false);
    }
    for (std::size_t i = 0; i < result_.tracks.tracks.size(); ++i)
      result_.tracks.tracks[i].name = std::to_string(i);
    return finish();
  }

 private:
  linking::GapFiller filler() const { return {scene_, model_, scores_, options_.max_gap}; }

  void add(const std::vector<Chain>& chains, bool is_whole) {
    std::vector<LinkedTrack>& tracks = result_.tracks.tracks;
    const Index before = std::ssize(tracks);
    tracks.resize(before + chains.size());
    pool_.run(std::ssize(chains), [&](Index at) {
      tracks[before + at] = is_whole ? filler().whole_track(chains[at]) : filler().track(chains[at]);
    });
    for (const Chain& chain : chains) {
      for (const int detection : chain) is_linked_[detection] = 1;
    }
  }

  /// Returns false if the points do not keep their distances. Joining chains, which looks ahead, then does
  /// better.
  bool add_markers(const std::vector<int>& seeds) {
    const linking::FollowedMarkers markers =
        linking::follow_markers(scene_, model_, seeds, options_.assignment, scores_, progress_);
    if (markers.chains.empty()) return false;
    add(markers.chains, true);
    filler().refine(result_.tracks.tracks, markers.partners);
    return result_.as_markers = true;
  }

  std::vector<Chain> free_chains(const Scene& scene, std::vector<float>& scores) const {
    std::vector<Chain> chains =
        linking::link_steps(scene, model_, options_.assignment, options_.max_gap, scores, pool_,
                            &scene == &scene_ ? progress_ : Progress());
    return linking::join_chains(scene, model_, std::move(chains), options_.max_gap, options_.assignment,
                                pool_);
  }

  /// Links what the markers left: ghosts, and anything that came later.
  void add_the_rest() {
    std::vector<Detection> left;
    for (int detection = 0; detection < scene_.size(); ++detection) {
      if (is_linked_[detection] == 0)
        left.push_back({scene_.step_of(detection), scene_.at(detection), 0, detection});
    }
    const Scene rest(scene_.geometry, {0, 1, scene_.steps()}, std::move(left), pool_);
    std::vector<float> scores(rest.size(), 1);
    std::vector<Chain> chains = free_chains(rest, scores);
    for (Chain& chain : chains) {
      for (int& detection : chain) {
        scores_[rest.detections[detection].label] = scores[detection];
        detection = rest.detections[detection].label;
      }
    }
    add(without_chance(std::move(chains)), false);
  }

  /// Drops the chains that are too short to be believed. Detectors' confidences have no common scale, so only
  /// their rank counts: one in the lower half counts for less than a whole detection.
  std::vector<Chain> without_chance(std::vector<Chain> chains) const {
    std::vector<float> ranked;
    if (scene_.geometry == Geometry::kBoxes) {
      for (const Detection& detection : scene_.detections) ranked.push_back(detection.confidence);
      std::ranges::sort(ranked);
    }
    const auto weight = [&](int detection) {
      if (ranked.empty()) return 1.0;
      const auto rank =
          std::ranges::upper_bound(ranked, scene_.detections[detection].confidence) - ranked.begin();
      return std::min(1.0, 2.0 * static_cast<double>(rank) / scene_.size());
    };
    std::erase_if(chains, [&](const Chain& chain) {
      double total = 0;
      for (const int detection : chain) total += weight(detection);
      return total < options_.min_length && std::ssize(chain) < scene_.steps();
    });
    return chains;
  }

  LinkResult finish() {
    for (int detection = 0; detection < scene_.size(); ++detection) {
      if (is_linked_[detection] != 0) continue;
      result_.unlinked.push_back(scene_.detections[detection]);
      result_.unlinked.back().frame = scene_.timeline.frame(scene_.step_of(detection));
    }
    return std::move(result_);
  }

  const Scene& scene_;
  const LinkOptions& options_;
  ThreadPool& pool_;
  const Progress& progress_;
  linking::MotionModel model_;
  std::vector<float> scores_;
  std::vector<char> is_linked_;
  LinkResult result_;
};

}  // namespace

void declare(OptionSet& set, LinkOptions& options) {
  set.add("assignment", options.assignment,
          {{"hungarian", Assignment::kHungarian}, {"greedy", Assignment::kGreedy}},
          "hungarian finds the best pairing of tracks and points in each frame; greedy takes the best pair "
          "first.");
  set.add("max_gap", options.max_gap,
          "The most frames in a row that are predicted. A longer gap ends a track, or leaves a marker lost.")
      .between(0, 100'000);
  set.add("min_length", options.min_length,
          "The fewest points that make a track without a label. Shorter ones go to unlinked.csv.")
      .at_least(0);
  set.add("first_frame", options.first_frame, "The first frame to link, counting from 0.");
  set.add("last_frame", options.last_frame, "The last frame to link.");
}

LinkResult link_points(PointFile points, const std::optional<PointFile>& labelled, const LinkOptions& options,
                       int threads, const Progress& progress) {
  const Index first = options.first_frame.value_or(std::numeric_limits<Index>::min());
  const Index last = options.last_frame.value_or(std::numeric_limits<Index>::max());
  if (std::ranges::none_of(points.detections, [&](const Detection& point) {
        return point.frame >= first && point.frame <= last;
      })) {
    throw InputError(points.name + ": no point lies between first_frame and last_frame; widen the range");
  }
  std::vector<std::string> warnings;
  std::optional<linking::LabelledFrame> labels;
  if (labelled) labels = linking::place_labels(*labelled, points, warnings);
  keep_frames(points, labels ? std::min(first, labels->frame) : first,
              labels ? std::max(last, labels->frame) : last);
  const Timeline timeline = timeline_of(points);
  ThreadPool pool(threads);
  const Scene scene(points.geometry, timeline, std::move(points.detections), pool);

  Linker linker(scene, options, pool, progress);
  LinkResult result = labels ? std::move(linker).label(*labels) : std::move(linker).discover();
  if (labels) keep_frames(result, first, last);
  result.warnings = std::move(warnings);
  return result;
}

}  // namespace rpca

#include "host/tracking/prospects.hpp"

#include <algorithm>

#include "host/estimation/quantile.hpp"

namespace rpca {
namespace {

constexpr double kCoarseCells = 14;
constexpr double kFineCells = 56;
constexpr double kBlurPixels = 4;
constexpr int kBackdropRounds = 3;
constexpr int kSeedsTried = 10;
constexpr std::size_t kProspectsKept = 3;

/// The sampled frames and what moves in each.
struct Sample {
  Footage footage;
  std::span<const std::vector<Mover>> movers;
};

/// One blob, from which to start learning.
struct Seed {
  Index frame;
  Region box;
  double promise;
};

/// An object and its sightings in the sample.
struct Hypothesis {
  Region box;
  /// The best match of each frame that has a good one, and all the good matches.
  std::vector<Spot> spots;
  std::vector<Spot> look_alikes;
  double usual_score = 0;
  double uniqueness = 1;
  double constancy = 0;
  double merit = 0;
};

/// A blob is promising if it is solid, not tiny, and of a shape that other frames have too.
std::vector<Seed> list_seeds(const Sample& sample) {
  std::vector<Seed> seeds;
  for (Index frame = 0; frame < sample.footage.count(); ++frame) {
    for (const Mover& mover : sample.movers[frame]) {
      double recurrence = 0;
      for (const std::vector<Mover>& others : sample.movers) {
        double best = 0;
        for (const Mover& other : others) best = std::max(best, shape_likeness(mover.box, other.box));
        recurrence += std::pow(best, 3);
      }
      const double solidity = mover.area / (mover.box.width * mover.box.height);
      seeds.push_back(
          {frame, mover.box, recurrence * solidity * std::sqrt(std::min(mover.box.width, mover.box.height))});
    }
  }
  return seeds;
}

/// Puts first the blobs that cover the point soonest.
void favour_point(std::vector<Seed>& seeds, ImagePoint point) {
  constexpr double kDecisive = 100;
  for (Seed& seed : seeds) {
    const double away = length(seed.box.centre - point) / seed.box.size();
    seed.promise *= 1 + kDecisive / ((1 + std::pow(away, 4)) * static_cast<double>(1 + seed.frame));
  }
}

/// Replaces the sightings by each frame's best match, where that is nearly as good as the best ones.
void keep_best(Hypothesis& hypothesis, const Appearance& model, const Footage& footage,
               const std::vector<Search>& searches) {
  constexpr double kNearlyAsGood = 0.6;
  const std::vector<Match> matches = model.search(footage, searches);
  std::vector<Match> best(footage.count());
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i].score > best[searches[i].frame].score) best[searches[i].frame] = matches[i];
  }
  std::vector<double> scores;
  for (const Match& match : best) {
    if (match.score > 0) scores.push_back(match.score);
  }
  hypothesis.spots.clear();
  if (scores.empty()) return;
  const double least = kNearlyAsGood * quantile(scores, 0.9);
  std::erase_if(scores, [&](double score) { return score < least; });
  hypothesis.usual_score = quantile(scores, 0.5);
  hypothesis.box = model.outline();
  hypothesis.look_alikes.clear();
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i].score >= least) hypothesis.look_alikes.push_back({searches[i].frame, matches[i].centre});
  }
  for (Index frame = 0; frame < footage.count(); ++frame) {
    if (best[frame].score >= least)
      hypothesis.spots.push_back({frame, best[frame].centre + model.outline().centre});
  }
}

std::vector<Search> searches_everywhere(const Sample& sample, const Appearance& model) {
  std::vector<Search> searches;
  for (Index frame = 0; frame < sample.footage.count(); ++frame) {
    for (const Search& search : searches_among(sample.movers[frame], model, frame))
      searches.push_back(search);
  }
  return searches;
}

std::vector<Search> searches_at(const std::vector<Spot>& spots) {
  std::vector<Search> searches;
  searches.reserve(spots.size());
  for (const Spot& spot : spots) searches.push_back({spot.frame, {spot.centre}});
  return searches;
}

/// How far the sightings spread, from near 0 for something fixed to 1 beyond a few times its size.
double mobility(const Hypothesis& hypothesis) {
  std::vector<double> distances;
  for (const Spot& one : hypothesis.spots) {
    for (const Spot& other : hypothesis.spots) distances.push_back(length(one.centre - other.centre));
  }
  const double spread = quantile(distances, 0.7) + 0.1;
  return spread / (spread + 0.5 * hypothesis.box.size());
}

/// Learns a model from the sightings, and finds the sightings again with it, in turns.
void improve(Hypothesis& hypothesis, const Sample& sample, std::initializer_list<bool> looks_everywhere) {
  for (const bool everywhere : looks_everywhere) {
    const Appearance model(sample.footage, hypothesis.spots, hypothesis.box, kCoarseCells);
    keep_best(hypothesis, model, sample.footage,
              everywhere ? searches_everywhere(sample, model) : searches_at(hypothesis.spots));
    if (model.area() == 0) hypothesis.spots.clear();
    if (hypothesis.spots.empty()) return;
    const auto sightings = static_cast<double>(hypothesis.spots.size());
    // One of a crowd is seen in every frame without persisting.
    if (everywhere) hypothesis.uniqueness = sightings / static_cast<double>(hypothesis.look_alikes.size());
    hypothesis.constancy = model.constancy();
    hypothesis.merit = sightings * std::sqrt(hypothesis.uniqueness) * hypothesis.usual_score *
                       hypothesis.constancy * mobility(hypothesis) * std::pow(model.area(), 0.15);
  }
}

bool any_within(const std::vector<Spot>& spots, Index frame, const Region& box) {
  return std::ranges::any_of(
      spots, [&](const Spot& spot) { return spot.frame == frame && box.contains(spot.centre); });
}

/// Whether `stronger` finds most sightings of `weaker` too, and knows their look about as well.
bool repeats(const Hypothesis& weaker, const Hypothesis& stronger) {
  const auto shared = std::ranges::count_if(weaker.spots, [&](const Spot& spot) {
    return any_within(stronger.look_alikes, spot.frame, stronger.box.at(spot.centre));
  });
  return 3 * shared > 2 * std::ssize(weaker.spots) && weaker.constancy < 1.2 * stronger.constancy;
}

/// The best first.
std::vector<Hypothesis> distinct(std::vector<Hypothesis> all) {
  std::erase_if(all, [](const Hypothesis& hypothesis) { return hypothesis.spots.empty(); });
  std::ranges::stable_sort(all, std::greater{}, &Hypothesis::merit);
  std::vector<Hypothesis> kept;
  for (const Hypothesis& hypothesis : all) {
    if (std::ranges::none_of(kept, [&](const Hypothesis& other) { return repeats(hypothesis, other); }))
      kept.push_back(hypothesis);
  }
  return kept;
}

std::vector<Hypothesis> grow_hypotheses(const Sample& sample, std::vector<Seed> seeds) {
  constexpr double kHopeless = 0.06;
  std::vector<Hypothesis> grown;
  double first_promise = 0;
  for (int attempt = 0; attempt < kSeedsTried && !seeds.empty(); ++attempt) {
    const auto best = std::ranges::max_element(seeds, {}, &Seed::promise);
    const Seed seed = *best;
    seeds.erase(best);
    if (!grown.empty() && seed.promise < kHopeless * first_promise) break;
    first_promise = std::max(first_promise, seed.promise);
    Hypothesis hypothesis{seed.box, {{seed.frame, seed.box.centre}}};
    improve(hypothesis, sample, {true, false, true});
    // The next seed should be of another kind.
    for (Seed& other : seeds) {
      other.promise *= 1 - 0.5 * shape_likeness(other.box, seed.box);
      if (any_within(hypothesis.look_alikes, other.frame, other.box)) {
        other.promise *= 1 - std::min(1.5 * shape_likeness(other.box, hypothesis.box), 0.9);
      }
    }
    grown.push_back(std::move(hypothesis));
  }
  return distinct(std::move(grown));
}

Match match_at(const Footage& footage, const Appearance& model, ImagePoint point) {
  const Search search{0, model.outline().at(point)};
  const Match match = model.search(footage, {&search, 1}).front();
  const Region& outline = model.outline();
  return outline.at(match.centre).grown(outline.width / 2, outline.height / 2).contains(point) ? match
                                                                                               : Match{point};
}

void keep_likeliest(std::vector<Hypothesis>& hypotheses, const Footage& footage,
                    std::optional<ImagePoint> point) {
  constexpr double kInTheRunning = 0.3;
  if (point) {
    for (Hypothesis& hypothesis : hypotheses) {
      const Appearance model(footage, hypothesis.spots, hypothesis.box, kCoarseCells);
      hypothesis.merit = match_at(footage, model, *point).score * std::pow(hypothesis.merit, 0.2);
    }
    std::ranges::stable_sort(hypotheses, std::greater{}, &Hypothesis::merit);
  }
  const double least = kInTheRunning * hypotheses.front().merit;
  std::erase_if(hypotheses, [&](const Hypothesis& hypothesis) { return hypothesis.merit <= least; });
  hypotheses.resize(std::min(hypotheses.size(), point ? 1 : kProspectsKept));
}

/// What to leave out of the backdrop. Blobs miss an object that has joined the background, and include the
/// ghost that it leaves. Sightings do neither. Where the object was not sighted, it may be anywhere on its
/// path.
std::vector<std::vector<Region>> places_taken(const std::vector<Hypothesis>& hypotheses, Index frames,
                                              bool may_be_slivers) {
  constexpr double kGhostlyShare = 0.7;
  std::vector<std::vector<Region>> hidden(frames);
  double most_mobile = 0;
  for (const Hypothesis& hypothesis : hypotheses) most_mobile = std::max(most_mobile, mobility(hypothesis));
  for (const Hypothesis& hypothesis : hypotheses) {
    // What stays in one place while something else moves may be that thing's ghost.
    if (mobility(hypothesis) < kGhostlyShare * most_mobile) continue;
    const double margin = kBlurPixels + 0.1 * hypothesis.box.size();
    // Of an object that rests in the backdrop only the leading edge shows, and the rest lies to one side of
    // it.
    const double wider = may_be_slivers ? 2 * (hypothesis.box.width - hypothesis.box.height) : 0;
    const Region taken = hypothesis.box.grown(margin + std::max(-wider, 0.0), margin + std::max(wider, 0.0));
    for (Index frame = 0; frame < frames; ++frame) {
      const bool is_sighted = std::ranges::count(hypothesis.spots, frame, &Spot::frame) > 0;
      for (const Spot& spot : hypothesis.spots) {
        if (is_sighted ? spot.frame == frame : &hypothesis == &hypotheses.front()) {
          hidden[frame].push_back(taken.at(spot.centre));
        }
      }
    }
  }
  return hidden;
}

Prospect finish(Hypothesis hypothesis, const Footage& footage, std::optional<ImagePoint> point) {
  constexpr int kSharpenings = 3;
  for (int round = 0; round < kSharpenings; ++round) {
    const Appearance model(footage, hypothesis.spots, hypothesis.box, kFineCells);
    model.refine(footage, hypothesis.spots, 0.4 * hypothesis.box.size() / kCoarseCells);
  }
  Prospect prospect{Appearance(footage, hypothesis.spots, hypothesis.box, kCoarseCells),
                    Appearance(footage, hypothesis.spots, hypothesis.box, kFineCells)};
  std::vector<double> scores;
  for (const Match& match : prospect.coarse.search(footage, searches_at(hypothesis.spots)))
    scores.push_back(match.score);
  prospect.usual_score = quantile(scores, 0.5);
  prospect.first_sighting = hypothesis.spots.front().centre;
  if (point) prospect.start = match_at(footage, prospect.coarse, *point).centre;
  return prospect;
}

}  // namespace

std::vector<Search> searches_among(const std::vector<Mover>& movers, const Appearance& object, Index frame) {
  constexpr double kSmallestFragment = 0.1;
  constexpr Index kWindows = 24;
  const Region& outline = object.outline();
  std::vector<Mover> likeliest = movers;
  std::ranges::stable_sort(likeliest, std::greater{},
                           [&](const Mover& mover) { return shape_likeness(mover.box, outline); });
  std::vector<Search> searches;
  Index windows = 0;
  for (const Mover& mover : likeliest) {
    // A larger blob holds the object somewhere, and a smaller one is somewhere on it.
    const Region region{mover.box.centre, std::abs(mover.box.width - outline.width),
                        std::abs(mover.box.height - outline.height)};
    if (mover.area < kSmallestFragment * object.area() || windows + object.windows_for(region) > kWindows)
      continue;
    windows += object.windows_for(region);
    searches.push_back({frame, region});
  }
  return searches;
}

std::vector<Prospect> find_prospects(Device& device, GrayFrames sample_frames,
                                     const std::vector<Index>& frames, const MoverLog& log,
                                     std::optional<ImagePoint> point, FramesView<float> backdrop) {
  std::vector<CameraMotion> motions;
  std::vector<std::vector<Mover>> movers;
  std::vector<std::vector<Region>> hidden;
  for (const Index frame : frames) {
    motions.push_back(log.motions()[frame]);
    hidden.emplace_back();
    for (const Mover& mover : movers.emplace_back(log.movers(frame)))
      hidden.back().push_back(mover.box.grown(kBlurPixels, kBlurPixels));
  }
  estimate_backdrop(device, sample_frames, motions, hidden, backdrop);
  Sample sample{Footage(device, sample_frames, motions, backdrop), movers};
  std::vector<Seed> seeds = list_seeds(sample);
  if (point) favour_point(seeds, *point);
  std::vector<Hypothesis> hypotheses = grow_hypotheses(sample, std::move(seeds));
  if (hypotheses.empty()) return {};
  keep_likeliest(hypotheses, sample.footage, point);

  // A truer backdrop gives truer sightings, and they a truer backdrop.
  for (int round = 0; round < kBackdropRounds; ++round) {
    estimate_backdrop(device, sample_frames, motions,
                      places_taken(hypotheses, std::ssize(frames), round == 0), backdrop);
    sample.footage = Footage(device, sample_frames, motions, backdrop);
    sample.footage.for_each(std::ssize(hypotheses), [&](const Footage& own, Index k) {
      improve(hypotheses[k], {own, sample.movers}, {false, false, true});
    });
    hypotheses = distinct(std::move(hypotheses));
  }
  std::vector<Prospect> prospects;
  prospects.reserve(hypotheses.size());
  for (Hypothesis& hypothesis : hypotheses)
    prospects.push_back(finish(std::move(hypothesis), sample.footage, point));
  return prospects;
}

}  // namespace rpca

#include "host/linking/frame_linker.hpp"

#include <atomic>
#include <bit>
#include <unordered_map>

namespace rpca::linking {
namespace {

/// In standard deviations.
constexpr double kLinkGate = 6;
constexpr double kKickGate = 4;
/// Longer gaps are left to join_chains, which sees both sides of them.
constexpr int kLongestCoast = 2;
/// The share of steps in which an object bounces, sets off or turns.
constexpr double kKickChance = 0.01;

constexpr Index kTracksPerTask = 512;

/// How many stretches a scene is linked in. It follows from the scene alone, and so do the links.
Index stretches_of(const Scene& scene) {
  constexpr int kLeastSteps = 128;
  constexpr int kLeastDetections = 20'000;
  constexpr int kMost = 256;
  return std::bit_floor(static_cast<unsigned>(
      std::clamp(std::min(scene.steps() / kLeastSteps, scene.size() / kLeastDetections), 1, kMost)));
}

}  // namespace

void FrameLinker::link(int first, int end, const std::function<void()>& advanced) {
  first_detection_ = scene_.starts[first];
  scores.assign(scene_.starts[end] - first_detection_, 1);
  for (int step = first; step < end; ++step) {
    free_.assign(scene_.in_step(step).begin(), scene_.in_step(step).end());
    match(step, false);
    match(step, true);
    if (step > first) {
      births.offered += 1;
      births.taken += static_cast<double>(free_.size());
    }
    advance(step);
    advanced();
  }
}

void FrameLinker::absorb(FrameLinker& other) {
  std::ranges::move(other.chains, std::back_inserter(chains));
  for (const int is_new : {0, 1}) {
    for (const int missed : {0, 1}) tallies[is_new][missed].add(other.tallies[is_new][missed]);
  }
  births.add(other.births);
}

void FrameLinker::add_candidates(int row, int step, bool after_kick,
                                 std::vector<Candidate>& candidates) const {
  const Track& track = tracks_[row];
  if (after_kick && (track.detection != kUnassigned || track.missed > 0)) return;
  const Forecast forecast = after_kick ? track.mover.forecast(track.mover.kick_variance()) : track.forecast;
  const double odds = model_.odds[track.is_new][track.missed > 0] * (after_kick ? kKickChance : 1);
  const double prior_cost = std::log(model_.births / odds);
  index_.near(forecast.mean, forecast.reach(after_kick ? kKickGate : kLinkGate), [&](int detection) {
    const Coordinates& at = scene_.at(detection);
    candidates.push_back(
        {row, detection - scene_.starts[step], prior_cost + forecast.cost(at) - model_.anywhere_cost(at)});
  });
}

/// Pairs free tracks with free detections, where that is likelier than a missed track and a new object.
void FrameLinker::match(int step, bool after_kick) {
  if (free_.empty() || tracks_.empty()) return;
  index_.build(free_, pool_);
  // Few tracks are left for a second try.
  const Index run = after_kick ? 8 * kTracksPerTask : kTracksPerTask;
  candidates_.resize(greater(std::ssize(candidates_), ceil_div(std::ssize(tracks_), run)));
  for_each_run(pool_, std::ssize(tracks_), run, [&](int first_row, int end_row) {
    std::vector<Candidate> own = std::move(candidates_[first_row / run]);
    for (int row = first_row; row < end_row; ++row) add_candidates(row, step, after_kick, own);
    candidates_[first_row / run] = std::move(own);
  });
  std::vector<Candidate>& all = candidates_.front();
  for (std::vector<Candidate>& more : std::span(candidates_).subspan(1)) {
    all.insert(all.end(), more.begin(), more.end());
    more.clear();
  }
  const std::vector<int> columns = assign(static_cast<int>(tracks_.size()), scene_.count(step), all, method_);
  all.clear();
  const int first = scene_.starts[step];
  std::vector<char> taken(scene_.count(step));
  for (std::size_t row = 0; row < columns.size(); ++row) {
    if (columns[row] == kUnassigned) continue;
    tracks_[row].detection = first + columns[row];
    tracks_[row].was_kicked = after_kick;
    if (after_kick) tracks_[row].mover.allow_kick(tracks_[row].mover.kick_variance());
    taken[columns[row]] = 1;
  }
  std::erase_if(free_, [&](int detection) { return taken[detection - first] != 0; });
}

void FrameLinker::advance(int step) {
  for (const Track& track : tracks_) {
    Tally& tally = tallies[track.is_new][track.missed > 0];
    tally.offered += scene_.count(step) > 0 ? 1 : 0;
    tally.taken += track.detection == kUnassigned ? 0 : 1;
  }
  for_each_run(pool_, std::ssize(tracks_), kTracksPerTask, [&](int first, int end) {
    for (Track& track : std::span(tracks_).subspan(first, end - first)) {
      if (track.detection == kUnassigned) {
        ++track.missed;
      } else {
        const Coordinates& at = scene_.at(track.detection);
        track.missed = 0;
        track.is_new = false;
        track.mover.update(at, track.forecast.misfit(at));
        scores[track.detection - first_detection_] = track.forecast.score(at);
        chains[track.chain].push_back(track.detection);
      }
      track.look_ahead();
    }
  });
  std::erase_if(tracks_, [&](const Track& track) {
    if (track.missed <= std::min(max_gap_, track.is_new ? 1 : kLongestCoast)) return false;
    // A kick that nothing confirmed was a ghost, taken as the object went out of sight.
    if (track.was_kicked) {
      const int ghost = chains[track.chain].back();
      chains[track.chain].pop_back();
      chains.push_back({ghost});
    }
    return true;
  });
  for (const int detection : free_) {
    tracks_.push_back({Mover(model_, scene_.at(detection)), chains.size()});
    tracks_.back().look_ahead();
    chains.push_back({detection});
  }
}

std::vector<Chain> link_steps(const Scene& scene, const MotionModel& model, Assignment method, int max_gap,
                              std::vector<float>& scores, ThreadPool& pool, const Progress& progress) {
  constexpr int kLeadIn = 16;
  // It takes so long to tell a ghost from a kick.
  constexpr int kLeadOut = kLongestCoast + 1;
  const Index stretches = stretches_of(scene);
  const auto start_of = [&](Index stretch) { return static_cast<int>(scene.steps() * stretch / stretches); };
  // A piece is the part of a chain within one stretch, and the detection that came before it.
  std::vector<std::vector<std::pair<int, Chain>>> pieces(stretches);
  std::atomic<int> steps_done = 0;
  pool.run(stretches, [&](Index stretch) {
    const int first_step = std::max(start_of(stretch) - kLeadIn, 0);
    FrameLinker linker(scene, model, method, max_gap, pool);
    linker.link(first_step, std::min(start_of(stretch + 1) + kLeadOut, scene.steps()), [&] {
      if (const int done = ++steps_done; done % 64 == 0)
        progress.report(std::min(1.0 * done / scene.steps(), 1.0));
    });
    const int first = scene.starts[start_of(stretch)];
    const int end = scene.starts[start_of(stretch + 1)];
    std::copy_n(linker.scores.begin() + (first - scene.starts[first_step]), end - first,
                scores.begin() + first);
    for (const Chain& chain : linker.chains) {
      const auto from = std::ranges::lower_bound(chain, first);
      const auto to = std::ranges::lower_bound(chain, end);
      if (from != to)
        pieces[stretch].emplace_back(from == chain.begin() ? kUnassigned : from[-1], Chain(from, to));
    }
  });

  // Where two stretches disagree, the chain stays broken, and is left to join_chains.
  std::vector<Chain> chains;
  std::unordered_map<int, std::size_t> ending_in;
  for (auto& stretch : pieces) {
    std::unordered_map<int, std::size_t> new_endings;
    for (auto& [before, piece] : stretch) {
      const auto earlier = ending_in.find(before);
      const std::size_t place = earlier == ending_in.end() ? chains.size() : earlier->second;
      if (place == chains.size()) chains.emplace_back();
      chains[place].insert(chains[place].end(), piece.begin(), piece.end());
      new_endings[piece.back()] = place;
    }
    ending_in = std::move(new_endings);
  }
  return chains;
}

}  // namespace rpca::linking

#include "host/linking/join_chains.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "host/linking/point_index.hpp"

namespace rpca::linking {
namespace {

constexpr double kJoinGate = 4;
/// The detections at each side of a gap that are weighed.
constexpr std::size_t kBefore = 40;
constexpr std::size_t kAfter = 10;
/// Half of all gaps are taken to be shorter than this many steps.
constexpr double kUsualGap = 8;
constexpr double kTurnChance = 0.2;
/// Bounds on the share of the breaks in chains at which an object really leaves or arrives.
constexpr double kMostUnjoined = 0.3;
constexpr double kLeastUnjoined = 0.01;

/// What that share adds to the cost of a join.
double share_cost(double unjoined) { return std::log(unjoined * unjoined / (1 - unjoined)); }

/// Moves on from `step` through the detections, and returns their cost.
double follow(const Scene& scene, Mover& mover, int step, std::span<const int> detections) {
  double cost = 0;
  for (const int detection : detections) {
    mover.predict(scene.step_of(detection) - step);
    step = scene.step_of(detection);
    const Forecast forecast = mover.forecast();
    cost += forecast.cost(scene.at(detection));
    mover.update(scene.at(detection), forecast.misfit(scene.at(detection)));
  }
  return cost;
}

std::span<const int> opening(const Chain& chain) { return {chain.data(), std::min(chain.size(), kAfter)}; }

struct Ending {
  int chain;
  int step;
  Mover mover;
};

constexpr Index kChainsPerTask = 64;

/// In order of step.
std::vector<Ending> endings_of(const Scene& scene, const MotionModel& model, const std::vector<Chain>& chains,
                               ThreadPool& pool) {
  const auto close_of = [&](int chain) {
    return std::span(chains[chain]).last(std::min(chains[chain].size(), kBefore));
  };
  std::vector<int> ending_chains;
  for (int i = 0; i < std::ssize(chains); ++i) {
    if (chains[i].size() >= 2 && scene.step_of(chains[i].back()) + 1 < scene.steps())
      ending_chains.push_back(i);
  }
  std::ranges::stable_sort(ending_chains, {}, [&](int chain) { return scene.step_of(chains[chain].back()); });
  std::vector<Ending> endings;
  endings.reserve(ending_chains.size());
  for (const int chain : ending_chains)
    endings.push_back(
        {chain, scene.step_of(chains[chain].back()), Mover(model, scene.at(close_of(chain).front()))});
  for_each_run(pool, std::ssize(endings), kChainsPerTask, [&](int first, int end) {
    for (Ending& ending : std::span(endings).subspan(first, end - first)) {
      const std::span<const int> close = close_of(ending.chain);
      follow(scene, ending.mover, scene.step_of(close.front()), close.subspan(1));
    }
  });
  return endings;
}

/// The chains that an earlier one might go on in.
struct Beginnings {
  Beginnings(const Scene& scene, const MotionModel& model, const std::vector<Chain>& chains, ThreadPool& pool)
      : first_detections(scene.steps()), cost_as_new(chains.size()) {
    const auto begins = [&](const Chain& chain) {
      return chain.size() >= 2 && scene.step_of(chain.front()) > 0;
    };
    // [n]: the chains that have at least n detections.
    std::array<double, kAfter + 1> counts{};
    for (const Chain& chain : chains) {
      if (!begins(chain)) continue;
      first_detections[scene.step_of(chain.front())].push_back(chain.front());
      for (std::size_t length = 0; length <= opening(chain).size(); ++length) counts[length] += 1;
    }
    // Few ghosts last, so a long chain is rarely anything new.
    const auto log_rate = [&](std::size_t length) { return std::log((counts[length] + 1) / scene.steps()); };
    least_log_rate = log_rate(kAfter);
    for_each_run(pool, std::ssize(chains), kChainsPerTask, [&](int first, int end) {
      for (int i = first; i < end; ++i) {
        if (!begins(chains[i])) continue;
        const Coordinates& at = scene.at(chains[i].front());
        Mover mover(model, at);
        cost_as_new[i] =
            model.anywhere_cost(at) +
            follow(scene, mover, scene.step_of(chains[i].front()), opening(chains[i]).subspan(1)) -
            log_rate(opening(chains[i]).size());
      }
    });
  }

  /// For each step.
  std::vector<std::vector<int>> first_detections;
  /// For each chain.
  std::vector<double> cost_as_new;
  double least_log_rate;
};

/// The joins from `endings` to the chains that begin in a step.
std::vector<Candidate> joins_into(const Scene& scene, const MotionModel& model,
                                  const std::vector<Chain>& chains, const Beginnings& beginnings, int step,
                                  std::span<const Ending> endings) {
  std::vector<Candidate> joins;
  if (beginnings.first_detections[step].empty()) return joins;
  PointIndex index(scene);
  index.build(beginnings.first_detections[step]);
  for (const Ending& ending : endings) {
    const double gap = step - ending.step;
    const double chance_of_gap = kUsualGap / ((kUsualGap + gap) * (kUsualGap + gap));
    const double prior_cost = -std::log(chance_of_gap);
    const double rarest_cost = model.anywhere_cost(ending.mover.position()) - beginnings.least_log_rate;
    const auto offer = [&](Mover ahead, double cost) {
      ahead.predict(gap);
      const Forecast forecast = ahead.forecast();
      // So wide a forecast says less than that the detection is somewhere.
      if (cost + share_cost(kLeastUnjoined) + forecast.peak_cost > rarest_cost) return;
      index.near(forecast.mean, forecast.reach(kJoinGate), [&](int first) {
        const auto next =
            std::ranges::lower_bound(chains, first, {}, [](const Chain& chain) { return chain.front(); });
        const auto column = static_cast<int>(next - chains.begin());
        Mover mover = ahead;
        joins.push_back({ending.chain, column,
                         cost + follow(scene, mover, step, opening(*next)) - beginnings.cost_as_new[column]});
      });
    };
    offer(ending.mover, prior_cost);
    if (scene.geometry == Geometry::kBoxes) continue;
    // The filter expects many small changes of course, and not one steady turn.
    Mover turning = ending.mover;
    turning.allow_turn(gap);
    offer(turning, prior_cost - std::log(kTurnChance));
  }
  return joins;
}

std::vector<Candidate> possible_joins(const Scene& scene, const MotionModel& model,
                                      const std::vector<Chain>& chains, int max_gap, ThreadPool& pool) {
  const Beginnings beginnings(scene, model, chains, pool);
  const std::vector<Ending> endings = endings_of(scene, model, chains, pool);
  const auto from = [&](int step) { return std::ranges::lower_bound(endings, step, {}, &Ending::step); };
  std::vector<std::vector<Candidate>> by_step(scene.steps());
  pool.run(scene.steps(), [&](Index task) {
    const auto step = static_cast<int>(task);
    by_step[step] =
        joins_into(scene, model, chains, beginnings, step, {from(step - 1 - max_gap), from(step)});
  });
  std::vector<Candidate> joins;
  for (const std::vector<Candidate>& more : by_step) {
    // The others are not worth a pair at any share.
    std::ranges::copy_if(more, std::back_inserter(joins),
                         [](const Candidate& join) { return join.cost + share_cost(kLeastUnjoined) < 0; });
  }
  return joins;
}

double unjoined_share(const Scene& scene, const std::vector<Chain>& chains, const std::vector<int>& next) {
  double breaks = 1;
  double unjoined = 1;
  for (std::size_t i = 0; i < chains.size(); ++i) {
    if (chains[i].size() < kAfter || scene.step_of(chains[i].back()) + kUsualGap * 2 >= scene.steps())
      continue;
    breaks += 1;
    unjoined += next[i] == kUnassigned ? 1 : 0;
  }
  return std::clamp(unjoined / breaks, kLeastUnjoined, kMostUnjoined);
}

}  // namespace

std::vector<Chain> join_chains(const Scene& scene, const MotionModel& model, std::vector<Chain> chains,
                               int max_gap, Assignment method, ThreadPool& pool) {
  std::ranges::sort(chains, {}, [](const Chain& chain) { return chain.front(); });
  const auto count = static_cast<int>(chains.size());
  const std::vector<Candidate> joins = possible_joins(scene, model, chains, max_gap, pool);
  // Where nearly every break can be joined, objects do not come and go, and the rest deserve a bolder try.
  std::vector<int> next;
  double unjoined = kMostUnjoined;
  for (int round = 0; round < 4; ++round) {
    std::vector<Candidate> priced = joins;
    for (Candidate& join : priced) join.cost += share_cost(unjoined);
    next = assign(count, count, priced, method);
    const double priced_at = std::exchange(unjoined, unjoined_share(scene, chains, next));
    if (unjoined == priced_at) break;
  }
  for (int first = 0; first < count; ++first) {
    for (int part = next[first]; part != kUnassigned && !chains[part].empty(); part = next[part]) {
      chains[first].insert(chains[first].end(), chains[part].begin(), chains[part].end());
      chains[part].clear();
    }
  }
  std::erase_if(chains, [](const Chain& chain) { return chain.empty(); });
  return chains;
}

}  // namespace rpca::linking

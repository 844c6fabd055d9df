#include "host/stabilisation/coarse_search.hpp"

#include <numbers>

#include "kernels/portable/pose_search.hpp"

namespace rpca {
namespace {

struct Pose {
  Affine motion;
  /// Where the votes cannot tell poses apart, the mildest wins.
  double preference;
};

/// Turns and zooms about the middle, close enough that a corner is about a cell from the nearest.
std::vector<Pose> poses_about(ImagePoint middle) {
  constexpr double kTurnStep = 2.5 * std::numbers::pi / 180;
  constexpr double kZoomStep = 0.04;
  std::vector<Pose> poses;
  for (const int turn : {0, -1, 1, -2, 2}) {
    for (const int zoom : {0, -1, 1}) {
      const double cosine = (1 + zoom * kZoomStep) * std::cos(turn * kTurnStep);
      const double sine = (1 + zoom * kZoomStep) * std::sin(turn * kTurnStep);
      poses.push_back({Affine{cosine, -sine, 0, sine, cosine, 0}.taking(middle, middle),
                       1 - 0.03 * (std::abs(turn) + std::abs(zoom))});
    }
  }
  return poses;
}

std::vector<PoseMove> moves_of(const PatchSet& patches, const std::vector<Pose>& poses) {
  const auto cells = [&](double pixels) {
    return clamped(static_cast<int>(std::lround(pixels / patches.grid().step)), -kPoseReach, kPoseReach);
  };
  std::vector<PoseMove> moves;
  for (const Pose& pose : poses) {
    for (Index patch = 0; patch < patches.size(); ++patch) {
      const ImagePoint from = patches.centre(patch);
      const ImagePoint to = pose.motion(from);
      moves.push_back({cells(to.x - from.x), cells(to.y - from.y)});
    }
  }
  return moves;
}

template <class T>
Matrix<float> correlate_shifts(Device& device, const PatchSet& patches, FramesView<const T> frames) {
  const CellGrid grid = patches.grid();
  const auto side = [&](Index pixels) { return (pixels - grid.span(1)) / grid.step + 1 + kSearchSide; };
  const auto thumbnails =
      device.frames<float>(side(frames.width()), side(frames.height()), frames.count(), kScratch);
  device.clear(thumbnails->matrix());
  device.launch(SampleThumbnails<T>{frames, grid, *thumbnails});

  const auto inverses =
      device.frames<float>(thumbnails->width(), thumbnails->height(), frames.count(), kScratch);
  device.clear(inverses->matrix());
  device.launch(InvertEnergies{*thumbnails, *inverses});

  const auto weights = device.buffer<float>(patches.size(), kScratch);
  const auto wanted = device.buffer<SearchPatch>(patches.size(), kScratch);
  device.upload(patches.weights(), *weights);
  device.launch(PrepareSearchPatches{patches.windows(), patches.places(), *weights, grid, *wanted});
  auto scores =
      device.matrix<float>(patches.size() * kSearchSide * kScoreRowLength, frames.count(), kScratch);
  device.launch(CorrelateShifts{*thumbnails, *inverses, *wanted, *scores});
  return scores;
}

Affine winner(std::span<const Vote> votes, const std::vector<Pose>& poses, double step) {
  Affine best;
  double most = 0;
  for (Index index = 0; index < std::ssize(votes); ++index) {
    const Pose& pose = poses[index / kSearchSide];
    const double total = votes[index].total * pose.preference;
    if (total <= most) continue;
    most = total;
    best = pose.motion;
    best.x0 += votes[index].shift_x * step;
    best.y0 += static_cast<double>(index % kSearchSide - kSearchReach) * step;
  }
  return best;
}

}  // namespace

CellGrid coarse_grid(Index width, Index height) {
  constexpr Index kMostCellsAlong = 104;
  // A narrow strip gives up some reach to keep room for patches.
  constexpr Index kFewestCellsAcross = 24;
  const Index step =
      lesser(ceil_div(greater(width, height), kMostCellsAlong), lesser(width, height) / kFewestCellsAcross);
  return {static_cast<int>(greater<Index>(step, 1))};
}

template <class T>
std::vector<Affine> search_coarsely(Device& device, const PatchSet& patches, FramesView<const T> frames) {
  std::vector<Affine> motions(frames.count());
  if (patches.size() == 0) return motions;
  const Matrix<float> scores = correlate_shifts(device, patches, frames);
  const std::vector<Pose> poses = poses_about(middle_of(frames.width(), frames.height()));
  const auto moves = device.matrix<PoseMove>(patches.size(), std::ssize(poses), kScratch);
  device.upload(moves_of(patches, poses), *moves);
  const auto votes = device.matrix<Vote>(std::ssize(poses) * kSearchSide, frames.count(), kScratch);
  device.launch(CountVotes{*scores, *moves, *votes});
  const std::vector<Vote> counted = device.download(*votes);
  for (Index frame = 0; frame < frames.count(); ++frame) {
    motions[frame] =
        winner(std::span(counted).subspan(frame * votes->rows(), votes->rows()), poses, patches.grid().step);
  }
  return motions;
}

template std::vector<Affine> search_coarsely(Device&, const PatchSet&, FramesView<const std::uint8_t>);
template std::vector<Affine> search_coarsely(Device&, const PatchSet&, FramesView<const std::uint16_t>);

}  // namespace rpca

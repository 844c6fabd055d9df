#include "host/linking/link_points.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "host/linking/mend_labels.hpp"
#include "host/linking/point_index.hpp"

namespace rpca {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Path = std::function<Coordinates(int object, double frame)>;
using Hidden = std::function<bool(int object, int frame)>;

bool never(int /*object*/, int /*frame*/) { return false; }

/// Each detection's label is its true object.
PointFile record(Geometry geometry, int objects, int frames, const Path& path, const Hidden& hidden = never,
                 double noise = 0) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  PointFile file{"points", geometry};
  for (int object = 0; object < objects; ++object) {
    file.labels.push_back(std::to_string(object));
    for (int frame = 0; frame < frames; ++frame) {
      Coordinates at = path(object, frame);
      for (int axis = 0; axis < coordinate_count(geometry); ++axis) at[axis] += noise * normal(random);
      if (!hidden(object, frame)) file.detections.push_back({frame, at, 1, object});
    }
  }
  std::ranges::shuffle(file.detections, random);
  return file;
}

PointFile one_frame(PointFile file, Index frame) {
  std::erase_if(file.detections,
                [&](const Detection& point) { return point.frame != frame || point.label < 0; });
  return file;
}

/// The share of the true points that are in the track which has most of their object's.
double share_right(const PointFile& truth, const LinkResult& result, bool by_name) {
  std::map<std::pair<Index, Coordinates>, int> objects;
  for (const Detection& point : truth.detections) {
    if (point.label >= 0) objects[{point.frame, point.at}] = point.label;
  }
  std::map<int, int> best;
  for (const LinkedTrack& track : result.tracks.tracks) {
    std::map<int, int> counts{{-1, 0}};
    for (int i = 0; i < std::ssize(track.points); ++i) {
      const auto found =
          objects.find({result.tracks.timeline.frame(track.first_step + i), track.points[i].at});
      if (track.points[i].status == SampleStatus::kMeasured && found != objects.end())
        ++counts[found->second];
    }
    const auto [object, count] =
        *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    if (!by_name || track.name == std::to_string(object)) best[object] = std::max(best[object], count);
  }
  double right = 0;
  for (const auto& [object, count] : best) right += count;
  return right / static_cast<double>(objects.size());
}

double distance(const Coordinates& a, const Coordinates& b) {
  return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

/// Four plates of four markers each, which swing and tumble by about a third of their size in a frame.
Coordinates plates(int marker, double frame) {
  constexpr std::array<Coordinates, 4> kCorners{{{0, 0, 0}, {70, 0, 10}, {10, 95, 0}, {110, 80, 40}}};
  const int plate = marker / 4;
  const Coordinates& corner = kCorners[marker % 4];
  const double turn = 1.2 * std::sin(0.11 * frame + plate);
  const double tilt = std::sin(0.07 * frame + 2 * plate);
  const double across = corner[0] * std::sin(turn) + corner[1] * std::cos(turn);
  return {corner[0] * std::cos(turn) - corner[1] * std::sin(turn) + 200 * std::sin(0.15 * frame + plate),
          across * std::cos(tilt) - corner[2] * std::sin(tilt) + 100 * std::cos(0.2 * frame),
          across * std::sin(tilt) + corner[2] * std::cos(tilt) + 300 * plate};
}

PointFile damaged_plates(unsigned seed, double unit) {
  constexpr int kFrames = 240;
  std::mt19937 random(seed);
  std::vector<std::vector<bool>> hidden(16, std::vector<bool>(kFrames + 20));
  for (int gap = 0; gap < 20; ++gap) {
    std::vector<bool>& frames = hidden[random() % 16];
    const auto first = static_cast<Index>(1 + random() % kFrames);
    std::fill_n(frames.begin() + first, 3 + random() % 15, true);
  }
  PointFile file = record(
      Geometry::kSpace, 16, kFrames, plates, [&](int marker, int frame) { return hidden[marker][frame]; },
      0.5);
  std::uniform_real_distribution<double> anywhere(-300, 300);
  for (int frame = 1; frame < kFrames; ++frame)
    file.detections.push_back({frame, {anywhere(random), anywhere(random), 450 + 2 * anywhere(random)}});
  for (Detection& point : file.detections) {
    for (double& value : point.at) value *= unit;
  }
  return file;
}

TEST(Markers, KeepTheirLabelsThroughGapsAndGhostsInAnyUnit) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const PointFile points = damaged_plates(seed, std::array{1.0, 1e-3, 1e4}[seed % 3]);
    const LinkOptions options{seed < 3 ? Assignment::kHungarian : Assignment::kGreedy};
    EXPECT_GT(share_right(points, link_points(points, one_frame(points, 0), options), true), 0.997) << seed;
    const LinkResult unlabelled = link_points(points, {}, options);
    EXPECT_TRUE(unlabelled.as_markers);
    EXPECT_GT(share_right(points, unlabelled, false), 0.997) << seed;
  }
}

TEST(Markers, AHiddenMarkerMovesWithItsPartnersAndIsLostInALongGap) {
  const auto hidden = [](int marker, int frame) {
    return (marker == 1 && frame >= 40 && frame < 65) || (marker == 6 && frame >= 100 && frame < 160);
  };
  const PointFile points = record(Geometry::kSpace, 16, 200, plates, hidden, 0.2);
  const LinkResult result = link_points(points, one_frame(points, 80), {});
  EXPECT_EQ(share_right(points, result, true), 1);
  for (int frame = 40; frame < 65; ++frame) {
    EXPECT_EQ(result.tracks.tracks[1].points[frame].status, SampleStatus::kPredicted);
    EXPECT_LT(distance(result.tracks.tracks[1].points[frame].at, plates(1, frame)), 2) << frame;
  }
  EXPECT_EQ(result.tracks.tracks[6].points[130].status, SampleStatus::kLost);
  EXPECT_TRUE(std::isnan(result.tracks.tracks[6].points[130].at[0]));
}

TEST(Markers, TwoThatCameBackAsEachOtherAreSwappedBack) {
  const PointFile points = record(
      Geometry::kSpace, 4, 80, plates, [](int marker, int frame) { return marker < 2 && frame / 10 == 4; },
      0.5);
  const linking::Scene scene(points.geometry, {0, 1, 80}, points.detections);
  linking::Holdings truth(4, std::vector<int>(80, kUnassigned));
  for (int i = 0; i < scene.size(); ++i) truth[scene.detections[i].label][scene.step_of(i)] = i;
  linking::Holdings holdings = truth;
  std::swap_ranges(holdings[0].begin() + 45, holdings[0].end(), holdings[1].begin() + 45);
  const std::array first{plates(0, 0), plates(1, 0), plates(2, 0), plates(3, 0)};
  linking::undo_swaps(scene, linking::MarkerShape(scene, first, 80), 0, 1, holdings);
  EXPECT_EQ(holdings, truth);
}

TEST(Markers, AreRecognisedAfterABlackoutAndACut) {
  const auto path = [](int marker, double frame) {
    Coordinates at = plates(marker, frame < 200 ? frame : frame - 150);
    at[0] += frame < 200 ? 0 : 5000;
    return at;
  };
  const PointFile points = record(
      Geometry::kSpace, 16, 400, path, [](int /*marker*/, int frame) { return frame / 20 == 13; }, 0.5);
  EXPECT_GT(share_right(points, link_points(points, one_frame(points, 0), {}), true), 0.997);
}

TEST(Points, AreJoinedThroughATurn) {
  const auto circles = [](int object, double frame) {
    return Coordinates{400.0 * object + 100 * std::cos(frame / 12), 100 * std::sin(frame / 12 + object)};
  };
  const PointFile points = record(
      Geometry::kPlane, 3, 200, circles,
      [](int object, int frame) { return (frame + 20 * object) % 70 > 52; }, 0.1);
  EXPECT_EQ(share_right(points, link_points(points, {}, {}), false), 1);
}

TEST(Markers, ARangeMayLieAwayFromTheLabelledFrame) {
  const PointFile points = record(Geometry::kSpace, 8, 100, plates);
  const LinkResult result = link_points(points, one_frame(points, 90), {.first_frame = 20, .last_frame = 29});
  EXPECT_THAT(result.tracks.timeline, testing::FieldsAre(20, 1, 10));
  ASSERT_EQ(result.tracks.tracks[5].points.size(), 10);
  EXPECT_EQ(result.tracks.tracks[5].points[0].at, plates(5, 20));
}

TEST(Markers, LabelsAreCheckedAgainstThePoints) {
  PointFile points = record(Geometry::kSpace, 8, 60, plates);
  PointFile labels = one_frame(points, 0);
  const PointFile later =
      record(Geometry::kSpace, 8, 60, plates, [](int /*marker*/, int frame) { return frame == 0; });
  EXPECT_EQ(share_right(points, link_points(later, labels, {}), true), 1);

  for (Detection& point : points.detections) ++point.frame;
  const LinkResult shifted = link_points(points, labels, {});
  EXPECT_EQ(share_right(points, shifted, true), 1);
  EXPECT_THAT(shifted.warnings, testing::ElementsAre(HasSubstr("match frame 1")));

  for (Detection& point : labels.detections)
    point.at = {point.at[0] / 1000, point.at[1] / 1000, point.at[2] / 1000};
  EXPECT_THAT([&] { link_points(points, labels, {}); }, ThrowsMessage<InputError>(HasSubstr("units")));
}

/// Straight lines that pass close to the origin in frame 30.
Coordinates spokes(int object, double frame) {
  const double along = (frame - 30.3) * (2 + object % 3);
  return {along * std::cos(object) + object % 2, along * std::sin(object), 40, 90.0 + 10 * object};
}

Coordinates flat_spokes(int object, double frame) {
  return {spokes(object, frame)[0], spokes(object, frame)[1]};
}

TEST(Points, CrossAndAreJoinedOverGaps) {
  const auto hidden = [](int object, int frame) {
    return frame == 50 || (object == 2 && frame >= 10 && frame < 20);
  };
  for (const double noise : {0.0, 0.1}) {
    PointFile points = record(Geometry::kPlane, 6, 60, flat_spokes, hidden, noise);
    points.detections.push_back(points.detections.front());
    points.detections.push_back({7, {500, -300}});
    const LinkResult result = link_points(points, {}, {});
    EXPECT_EQ(result.tracks.tracks.size(), 6);
    EXPECT_EQ(share_right(points, result, false), 1);
    EXPECT_THAT(result.unlinked, testing::ElementsAre(testing::Field(&Detection::frame, 7)));

    const LinkResult labelled = link_points(points, one_frame(points, 0), {});
    EXPECT_EQ(share_right(points, labelled, true), 1);
    const LinkedPoint& filled = labelled.tracks.tracks[2].points[15];
    EXPECT_EQ(filled.status, SampleStatus::kPredicted);
    EXPECT_LT(distance(filled.at, flat_spokes(2, 15)), 0.3);
  }
}

TEST(Points, BeginEndRestAndBounce) {
  const auto path = [](int object, double frame) {
    const double moving = object == 0 ? std::abs(frame - 25) : object == 1 ? std::max(frame - 30, 0.0) : 0;
    return Coordinates{4 * moving, 50.0 * object};
  };
  const PointFile points = record(
      Geometry::kPlane, 6, 60, path, [](int object, int frame) { return object == (frame < 40 ? 5 : 4); },
      0.05);
  const LinkResult result = link_points(points, {}, {});
  EXPECT_EQ(share_right(points, result, false), 1);
  ASSERT_EQ(result.tracks.tracks.size(), 6);
  EXPECT_EQ(result.tracks.tracks.back().first_step, 40);
}

TEST(Points, DiffusingCrowdsKeepTheirIdentities) {
  std::mt19937 random(3);
  std::normal_distribution<double> normal;
  Coordinates at{};
  const auto walk = [&](int object, double frame) {
    if (frame == 0) at = {20.0 * (object % 20), std::floor(object / 20.0) * 20};
    return at = {at[0] + normal(random), at[1] + normal(random)};
  };
  const PointFile points = record(Geometry::kPlane, 400, 25, walk);
  const LinkResult result = link_points(points, {}, {});
  EXPECT_GT(share_right(points, result, false), 0.99);
  EXPECT_NEAR(result.noise[0].diffusion, 1, 0.25);
}

TEST(Points, StretchesMeetWithoutASeamOnAnyThreads) {
  const auto path = [](int object, double frame) {
    return Coordinates{30.0 * (object % 24) + 9 * std::sin(frame / 11 + object),
                       std::floor(object / 24.0) * 30 + 9 * std::cos(frame / 7 + object)};
  };
  // Two stretches meet at frame 128. Gaps of every short length begin and end around it.
  const auto hidden = [](int object, int frame) {
    return object < 100 && frame >= 120 + object % 12 && frame <= 120 + object % 12 + object / 12;
  };
  const PointFile points = record(Geometry::kPlane, 528, 256, path, hidden, 0.05);
  const LinkResult alone = link_points(points, {}, {});
  EXPECT_EQ(alone.tracks.tracks.size(), 528);
  EXPECT_EQ(share_right(points, alone, false), 1);
  const LinkResult together = link_points(points, {}, {}, 5);
  const auto is_same = [](const LinkedPoint& a, const LinkedPoint& b) {
    return a.at == b.at && a.score == b.score;
  };
  EXPECT_TRUE(std::ranges::equal(alone.tracks.tracks, together.tracks.tracks,
                                 [&](const LinkedTrack& a, const LinkedTrack& b) {
                                   return std::ranges::equal(a.points, b.points, is_same);
                                 }));
}

TEST(Points, TinyAndOddInputsAreLinked) {
  for (const Geometry geometry : {Geometry::kPlane, Geometry::kSpace, Geometry::kBoxes}) {
    for (const auto& [objects, frames] :
         {std::pair{1, 1}, {1, 2}, {1, 40}, {3, 1}, {3, 2}, {3, 4}, {5, 40}}) {
      for (const double speed : {0, 1}) {
        const auto path = [&](int object, double frame) {
          return Coordinates{speed * frame, 30.0 * object, geometry == Geometry::kPlane ? 0.0 : 9,
                             geometry == Geometry::kBoxes ? 9.0 : 0};
        };
        PointFile points = record(geometry, objects, frames, path);
        for (Detection& point : points.detections) point.frame = 1000 + 5 * point.frame;
        for (const LinkResult& result :
             {link_points(points, {}, {}), link_points(points, one_frame(points, 1000), {})}) {
          ASSERT_EQ(result.tracks.tracks.size(), objects) << frames;
          EXPECT_EQ(result.tracks.tracks[0].points.size(), frames);
          EXPECT_NEAR(result.tracks.tracks[0].points.back().at[0], speed * (frames - 1), 0.2);
          EXPECT_TRUE(result.unlinked.empty());
        }
      }
    }
  }
  const PointFile stray{"points", Geometry::kPlane, {{0}, {1}, {20260101000}}};
  EXPECT_THAT([&] { link_points(stray, {}, {}); },
              ThrowsMessage<InputError>(HasSubstr("wrong frame number")));
}

TEST(Boxes, AreSmoothedAndCarriedBehindOneAnother) {
  const PointFile boxes = record(
      Geometry::kBoxes, 4, 60, spokes,
      [](int object, int frame) { return object < 3 && std::abs(frame - 30) < 7; }, 2);
  const LinkResult result = link_points(boxes, {}, {});
  ASSERT_EQ(result.tracks.tracks.size(), 4);
  for (const LinkedTrack& track : result.tracks.tracks) {
    const auto object = static_cast<int>(std::lround((track.points[10].at[3] - 90) / 10));
    double error = 0;
    for (int frame = 0; frame < 60; ++frame)
      error += distance(track.points.at(frame).at, spokes(object, frame)) / 60;
    EXPECT_LT(error, 1.6);
  }
}

TEST(PointIndex, FindsWhatAFullSearchFinds) {
  std::mt19937 random(4);
  const auto anywhere = [&](int /*object*/, double /*frame*/) {
    const auto below = [&](unsigned end) { return static_cast<double>(random() % end); };
    return Coordinates{below(30), below(9), below(50)};
  };
  const linking::Scene scene(Geometry::kSpace, {0, 1, 1},
                             record(Geometry::kSpace, 500, 1, anywhere).detections);
  linking::PointIndex index(scene);
  index.build(scene.in_step(0));
  for (int trial = 0; trial < 100; ++trial) {
    const Coordinates centre = anywhere(0, 0);
    std::vector<int> found, expected;
    index.near(centre, {4, 2, 7}, [&](int detection) { found.push_back(detection); });
    for (int i = 0; i < scene.size(); ++i) {
      const Coordinates& at = scene.at(i);
      if (std::abs(at[0] - centre[0]) <= 4 && std::abs(at[1] - centre[1]) <= 2 &&
          std::abs(at[2] - centre[2]) <= 7)
        expected.push_back(i);
    }
    std::ranges::sort(found);
    ASSERT_EQ(found, expected);
  }
}

}  // namespace
}  // namespace rpca

#include <cmath>

#include "program.hpp"
#include "track_rows.hpp"

namespace rpca::test {
namespace {

using testing::HasSubstr;

/// In base.mp4, a disc is at (12 + n, 20) in frame n of 60, at 30 frames a second.
class Track : public ProgramTest {
 protected:
  void SetUp() override {
    ffmpeg(
        "-f lavfi -i \"color=s=88x56:r=30:d=2,format=gray,geq=lum='60+160*lt(hypot(X-12-N,Y-20),5)'\" "
        "-pix_fmt yuv420p -g 30 base.mp4");
  }

  std::vector<Row> track(const std::string& arguments) const {
    expect_success("track --device cpu --overwrite -o out " + arguments);
    return read_rows(folder / "out/tracks.csv");
  }
  /// The disc is measured in every frame.
  void expect_disc(const std::string& arguments, std::size_t frames = 60) const {
    const std::vector<Row> rows = track(arguments);
    EXPECT_EQ(rows.size(), frames) << arguments;
    for (const Row& row : rows) {
      ASSERT_EQ(row.status, "measured") << arguments << ", frame " << row.frame;
      ASSERT_LT(std::hypot(row.x - 12 - 30 * row.time, row.y - 20), 0.5)
          << arguments << ", frame " << row.frame;
    }
  }
};

TEST_F(Track, KeepsTwoDiscsApartWhenTheyCrossAndThenBounce) {
  // They cross in frame 25, turn round in frame 50, and bounce off each other in frame 72.
  const auto apart = [](double frame) { return 2 * (frame < 50 ? 25 - frame : -3 - std::abs(frame - 72)); };
  const std::string shift = "2*if(lt(N,50),25-N,-3-abs(N-72))";
  ffmpeg("-f lavfi -i \"color=s=144x64:r=30:d=3.2,format=gray,geq=lum='60+160*max(lt(hypot(X-72+" + shift +
         ",Y-30),8),lt(hypot(X-72-" + shift + ",Y-32),5))'\" -pix_fmt yuv420p two.mp4");
  for (const char* objects : {"2", "all"}) {
    const std::vector<Row> rows = track(std::string("two.mp4 --objects ") + objects);
    EXPECT_EQ(rows.size(), 2 * 96);
    for (const Row& row : rows) {
      const double x = 72 + (row.particle == 0 ? -1 : 1) * apart(static_cast<double>(row.frame));
      ASSERT_LT(std::hypot(row.x - x, row.y - (row.particle == 0 ? 30 : 32)),
                row.status == "measured" ? 0.75 : 2)
          << "particle " << row.particle << ", frame " << row.frame << ", " << row.status;
    }
  }
  expect_refused("track two.mp4 --objects 0", "a count of at least 1, or all");
}

TEST_F(Track, GivesTheInputsPixelsAfterACrop) {
  expect_disc("base.mp4 --set video.crop=[2,4,84,40] --set tracking.search_scale=0.5");
}

TEST_F(Track, RunsThePlainLocatorsWithALambdaPerCamera) {
  expect_disc("base.mp4 --locator blob");
  expect_disc(
      "base.mp4 base.mp4 --locator centroid --set tracking.lambdas=[0.01,auto] --set tracking.window=0.2",
      120);
}

TEST_F(Track, FollowsAnObjectThatSettlesInTheMiddleOfItsPath) {
  ffmpeg(
      "-f lavfi -i "
      "\"color=s=96x120:r=30:d=4,format=gray,geq=lum='if(lt(hypot(X-48,Y-60-36*exp(-N/"
      "30)*cos(0.3*N)),14),40,150+30*sin(X/3)*sin(Y/4))'\" -c:v ffv1 settling.mkv");
  const std::vector<Row> rows = track("settling.mkv --set overlay=true");
  ASSERT_EQ(rows.size(), 120U);
  for (const Row& row : rows) {
    const auto frame = static_cast<double>(row.frame);
    ASSERT_LT(std::hypot(row.x - 48, row.y - 60 - 36 * std::exp(-frame / 30) * std::cos(0.3 * frame)), 0.5)
        << frame;
  }
  expect_success("separate out/overlay_0.mp4 -o marks");
  EXPECT_THAT(read("marks/summary.json"), HasSubstr("\"frames\": 120"));
}

TEST_F(Track, NamesACameraInWhichNothingMoves) {
  ffmpeg("-f lavfi -i color=gray:s=88x56:r=30:d=2 still.mp4");
  const Outcome outcome = expect_success("track base.mp4 still.mp4 -o out");
  EXPECT_THAT(outcome.err, testing::ContainsRegex("warning.*still.mp4"));
  const std::vector<Row> rows = read_rows(folder / "out/tracks.csv");
  ASSERT_EQ(rows.size(), 120U);
  for (const Row& row : rows) {
    EXPECT_EQ(row.status, row.camera == 0 ? "measured" : "lost");
    EXPECT_EQ(std::isnan(row.x), row.camera == 1);
  }
}

TEST_F(Track, SaysWhenNothingMovesAtTheGivenPoint) {
  ffmpeg("-f lavfi -i color=gray:s=88x56:r=30:d=1 still.mp4");
  const std::string log = expect_success("track base.mp4 still.mp4 -o out --points [13,19,13,19]").err;
  EXPECT_THAT(log, HasSubstr("still.mp4): no moving object was found at the place in 'tracking.points'"));
  EXPECT_THAT(log, testing::Not(HasSubstr("base.mp4): no moving object")));
}

TEST_F(Track, RefusesBadPointsAndLambdas) {
  expect_disc("base.mp4 --points [13,19]");
  expect_refused("track base.mp4 -o bad --points [13]", "give 2 for each");
  expect_refused("track base.mp4 -o bad --points [13,90]", "88x56");
  expect_refused("track base.mp4 -o bad --set tracking.lambdas=[1,2]", "give 1 for each");
}

TEST_F(Track, FollowsTheSimulatedCanThroughShakeAndBystanders) {
  expect_success("simulate trial2 --seed 9 --frames 90 --set width=240 --set height=180 -o rig");
  const std::vector<Row> truth = read_rows(folder / "rig/true_tracks.csv");
  const std::vector<Row> rows = track("rig/cam1.mp4 rig/cam2.mp4 rig/cam3.mp4");
  ASSERT_EQ(rows.size(), truth.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t first = i - i % 90;
    ASSERT_LT(std::hypot(rows[i].x - truth[i].x - (rows[first].x - truth[first].x),
                         rows[i].y - truth[i].y - (rows[first].y - truth[first].y)),
              0.5)
        << i;
  }
  EXPECT_THAT(read("out/report.html"), HasSubstr("cam3.mp4"));
}

}  // namespace
}  // namespace rpca::test

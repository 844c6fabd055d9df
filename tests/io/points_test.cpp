#include "host/io/points.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "host/io/cell_text.hpp"
#include "host/io/track_writer.hpp"
#include "tests/support/scratch_folder.hpp"

namespace rpca {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

auto is_point(Index frame, Coordinates at) { return FieldsAre(frame, at, testing::_, testing::_); }

class Points : public testing::Test {
 protected:
  PointFile read(const std::string& bytes, PointLabels labels = PointLabels::kIgnored) {
    return read_points(folder.write(name, bytes), labels);
  }
  void expect_refused(const std::string& bytes, const std::string& cause) {
    EXPECT_THAT([&] { read(bytes); }, ThrowsMessage<InputError>(HasSubstr(cause))) << bytes;
  }

  test::ScratchFolder folder;
  std::string name = "points.txt";
};

TEST_F(Points, ReadsATableHoweverItWasSaved) {
  const std::string clean = "frame,x,y\n0,1234.5,-2\n3,0.25,1.125\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& text : {
           clean,
           utf16,
           "\uFEFFframe,x,y\r\n0,1234.5,-2\r\n3,0.25,1.125"s,
           "frame,x,y\r-,mm,(mm)\r0,1234.5,-2\r3,0.25,1.125\r"s,
           "sep=;\nTrial 3, \"left\n\n Frame ;X (mm); Y [mm];;\n0;1.234,5;\u22122;;\n;;;;\n3;0,25;1,125\n"s,
           "\"y\",note,\"x\",\"frame\"\n-2,\"a, \"\"b\"\"\nc\",\"1,234.5\",0.0\n\"1.125\",, +2.5E-1 ,3\n"s,
           "# frame x y\n0  1234.5   -2\n# a comment\n3 .25 1.125\n"s,
           "frame\tx\ty\n0\t1234,5\t-2\nframe\tx\ty\n2\tNaN\t\n3\t0,25\t1,125\n"s,
       }) {
    EXPECT_THAT(read(text).detections, ElementsAre(is_point(0, {1234.5, -2}), is_point(3, {0.25, 1.125})))
        << text;
  }
}

TEST_F(Points, NamesTheLineOfABadRow) {
  const std::string start = "A title\r\n\r\nframe,x,y,note\r\n0,1,2,\"two\r\nlines\"\r\n";
  expect_refused(start + "1,abc,2\r\n", "points.txt, line 6: x is 'abc'");
  expect_refused(start + "#REF!,1,2\r\n", "line 6: frame is '#REF!'");
  expect_refused(start + "1,inf,2\r\n", "line 6: x is 'inf'");
  expect_refused(start + "1.5,1,2\r\n", "line 6: frame is '1.5', but it must be a whole number");
  expect_refused(start + "1,1\r\n", "line 6: a point lacks");
  expect_refused(start + "1,1,5,2,5\r\n", "line 6: the row has 5 cells");
  expect_refused(start + "1,\"1,234\",2\r\n", "line 6: x is '1,234', but its comma may mark");
  expect_refused(start + "1,1,2,\"open\r\n2,1,2\r\n", "line 6: a quote is never closed");
  expect_refused("frame,x,y\r\r0,1,2\r1,a,2\r", "line 4: x is 'a'");
  expect_refused("frame,x,y,X\n0,1,2,3\n", "two columns are named 'x'");
  expect_refused("t,id,x,y,z,w\n0,1,2,3,4,5\n", "no column 'frame'");
  expect_refused("0,1,2\n", "found no header");
  expect_refused("frame,x,y\n", "holds no points");
  expect_refused("PK\3\4\0\0"s, "not a text table");
  expect_refused("1,-1,oops,2,3,4,1\n1,-1,1,2,3,4,1\n", "line 1: cell 3 is 'oops'");
}

TEST_F(Points, ReadsTheSameOnAnyNumberOfThreads) {
  constexpr int kRows = 30000;
  for (const std::string ending : {"\n", "\r\n", ",\"two\nlines\"\n"}) {
    std::string text = "frame,x,y,note\n";
    for (int row = 0; row < kRows; ++row)
      text += std::to_string(row) + (row % 100 == 0 ? ",," : ",1.25,-2.5") + ending;
    const PointFile file = read_points(folder.write(name, text), PointLabels::kIgnored, 3);
    EXPECT_EQ(file.empty_frames.size(), kRows / 100);
    ASSERT_EQ(file.detections.size(), kRows - kRows / 100);
    EXPECT_TRUE(std::ranges::is_sorted(file.detections, {}, &Detection::frame));
    const std::string line = std::to_string(std::ranges::count(text, '\n') + 1);
    EXPECT_THAT([&] { read_points(folder.write(name, text + "0,a,1"), PointLabels::kIgnored, 3); },
                ThrowsMessage<InputError>(HasSubstr("line " + line + ": x is 'a'")));
  }
}

TEST(CellText, ReadsBackAnyNumberWithEitherMark) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const double value =
        std::ldexp(static_cast<double>(random() % 2'000'000) - 1e6, -static_cast<int>(random() % 7));
    std::string text = std::to_string(value);
    ASSERT_EQ(parse_cell_number(text, 0), value);
    text[text.find('.')] = ',';
    ASSERT_EQ(parse_cell_number(text, 0), value);
  }
  EXPECT_EQ(parse_cell_number("1.234", ','), 1234);
  EXPECT_EQ(parse_cell_number("1,234", '.'), 1234);
  EXPECT_EQ(parse_cell_number("1 234,5", 0), 1234.5);
  for (const char* text : {"1,2,3", "1.2.3", "1 2", "12mm", "1e999"})
    EXPECT_FALSE(parse_cell_number(text, '.')) << text;
}

TEST_F(Points, ReadsAndWritesMotChallenge) {
  const PointFile file = read("1,-1,10,20,4,8,0.5,-1,-1,-1\n");
  ASSERT_THAT(file.detections, ElementsAre(FieldsAre(0, Coordinates{12, 24, 4, 8}, 0.5, -1)));
  const LinkedPoint box{file.detections[0].at, 0.75, SampleStatus::kMeasured};
  write_tracks_mot(folder / "out", {file.geometry, {0, 1, 3}, {{"a", 1, {box, {}}}, {"b", 0, {box, box}}}},
                   file.recording);
  EXPECT_EQ(test::read_file(folder / "out"),
            "1,2,10,20,4,8,0.75,-1,-1,-1\n2,1,10,20,4,8,0.75,-1,-1,-1\n2,2,10,20,4,8,0.75,-1,-1,-1\n");
}

TEST_F(Points, WritesRowsInOrderOnAnyNumberOfThreads) {
  constexpr int kSteps = 1500;
  LinkedTracks linked{.timeline = {5, 2, kSteps}};
  std::mt19937 random(1);
  std::vector<std::string> rows_of_step(kSteps);
  for (int number = 0; number < 150; ++number) {
    LinkedTrack track{'p' + std::to_string(number), static_cast<int>(random() % kSteps)};
    const int end = kSteps - static_cast<int>(random() % 100);
    for (int step = track.first_step; step < end; ++step) {
      track.points.push_back({{step + 0.5, 1.0 * number}, 1, SampleStatus::kMeasured});
      rows_of_step[step] += std::to_string(5 + 2 * step) + ',' + track.name + ',' + std::to_string(step) +
                            ".5," + std::to_string(number) + ",measured,1\n";
    }
    linked.tracks.push_back(track);
  }
  std::string expected = "frame,particle,x,y,status,score\n";
  for (const std::string& rows : rows_of_step) expected += rows;
  for (const int threads : {1, 3}) {
    write_tracks_csv(folder / "out", linked, threads);
    EXPECT_TRUE(test::read_file(folder / "out") == expected) << threads;
  }
  write_tracks_csv(folder / "out", {}, 3);
  EXPECT_EQ(test::read_file(folder / "out"), "frame,particle,x,y,status,score\n");
}

TEST_F(Points, ReadsAndWritesTrcWithHiddenMarkers) {
  const std::string start =
      "PathFileType\t4\t(X/Y/Z)\tout\n"
      "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames\n"
      "50\t50\t2\t2\tm\t50\t11\t2\n"
      "Frame#\tTime\tLeft toe\t\t\tC7\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
      "11\t3.000000\t\t\t\t4\t5\t6.5\n";
  const std::string whole = start + "12\t3.020000\t1\t2\t3\t\t\t\n";
  const PointFile file = read(whole, PointLabels::kRequired);
  EXPECT_THAT(file.labels, ElementsAre("Left toe", "C7"));
  ASSERT_THAT(file.detections, ElementsAre(FieldsAre(10, Coordinates{4, 5, 6.5}, 0, 1),
                                           FieldsAre(11, Coordinates{1, 2, 3}, 0, 0)));
  EXPECT_THAT(read(start + "12\t3.02\t0\t0\t0\tNaN\tNaN\tNaN\n").empty_frames, ElementsAre(11));
  expect_refused(start, "ends after 1 of its 2 frames");

  const auto point = [&](int i) { return LinkedPoint{file.detections[i].at, 1, SampleStatus::kMeasured}; };
  write_tracks_trc(folder / "out",
                   {file.geometry, {10, 1, 2}, {{"Left toe", 1, {point(1)}}, {"C7", 0, {point(0), {}}}}},
                   file.recording);
  EXPECT_EQ(test::read_file(folder / "out"), whole);
}

template <class... Values>
std::string bytes_of(Values... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

/// Frames 5 and 6 of two markers, in floating point. The second marker is hidden in the second frame.
std::string c3d_file() {
  using Word = std::int16_t;
  const auto record = [](char group, const std::string& name, const std::string& body) {
    return bytes_of(static_cast<char>(name.size()), group) + name +
           bytes_of(static_cast<Word>(body.size() + 3)) + body + '\0';
  };
  std::string file =
      "\2\x50" + bytes_of(Word{2}, Word{0}, Word{5}, Word{6}, Word{0}, -1.0F, Word{3}, Word{0}, 120.0F);
  file.resize(512);
  file += "\1\x50\1\x54" + record(-1, "POINT", "") + record(1, "USED", "\2\0"s + bytes_of(Word{2})) +
          record(1, "FRAMES", "\2\0"s + bytes_of(Word{2})) + record(1, "SCALE", "\4\0"s + bytes_of(-1.0F)) +
          record(1, "RATE", "\4\0"s + bytes_of(120.0F)) + record(1, "UNITS", "\xFF\1\2mm") +
          record(1, "LABELS", "\xFF\2\4\2LFHDC7  ");
  file.resize(1024);
  return file + bytes_of(1.F, 2.F, 3.F, 0.F, 4.F, 5.F, 6.F, 0.F, 7.F, 8.F, 9.F, 0.F, 1.F, 1.F, 1.F, -1.F);
}

TEST_F(Points, ReadsC3d) {
  name = "take.C3D";
  PointFile file;
  try {
    file = read(c3d_file());
  } catch (const InputError& error) {
    ASSERT_THAT(error.what(), HasSubstr("scripts/get-ezc3d"));
    GTEST_SKIP() << "this build has no ezc3d";
  }
  EXPECT_THAT(file.labels, ElementsAre("LFHD", "C7"));
  EXPECT_THAT(file.detections,
              ElementsAre(is_point(4, {1, 2, 3}), is_point(4, {4, 5, 6}), is_point(5, {7, 8, 9})));
  EXPECT_EQ(file.recording.rate, 120);
  EXPECT_EQ(file.recording.unit, "mm");
  expect_refused(c3d_file().substr(0, 1070), "ends after 1 of its 2 frames");
  expect_refused(c3d_file().substr(0, 600), "ends before its first frame");
  expect_refused("frame,x,y\n0,1,2\n", "does not start as a C3D file does");
}

}  // namespace
}  // namespace rpca

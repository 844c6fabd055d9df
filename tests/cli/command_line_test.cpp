#include <algorithm>
#include <sstream>

#include "host/cli/console.hpp"
#include "host/pipeline/jobs.hpp"
#include "program.hpp"

namespace rpca::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using CommandLine = ProgramTest;

constexpr const char* kTinyScene = "job: simulate\nscene: trial2\nwidth: 64\nheight: 48\nframes: 3\n";

TEST_F(CommandLine, PrintsVersionAndHelp) {
  EXPECT_THAT(expect_success("--version").out, StartsWith("rpca-gpu "));
  for (const auto& job : all_jobs()) {
    EXPECT_THAT(expect_success(job->info().name + " --help").out,
                AllOf(HasSubstr(job->info().description), HasSubstr("--device")));
  }
}

TEST_F(CommandLine, LoadsNoLibraryFromTheCurrentFolder) {
  for (const char* name : {"libz.so.1", "libm.so.6", "libstdc++.so.6"})
    folder.write(name, "part of a data set");
  expect_success("--version");
}

TEST_F(CommandLine, TheReferencePageIsCurrent) {
  EXPECT_EQ(expect_success("--reference").out, read_file(source_file("docs/options.md")))
      << "run: build/release/rpca-gpu --reference > docs/options.md";
}

TEST_F(CommandLine, BadCommandsGiveStatusTwoAndWriteNothing) {
  expect_refused("", "give a command");
  expect_refused("simluate trial1", "nearest is 'simulate'");
  expect_refused("simulate trial1 --fast", "--fast");
  expect_refused("simulate trial1 trial2", "not expected: trial2");
  expect_refused("simulate --seed", "--seed");
  expect_refused("simulate --seed -1", "--seed: 'seed' must be a whole number of at least 0");
  expect_refused("simulate --set widht=3", "nearest valid key is 'width'");
  expect_refused("simulate --threads 0", "--threads");
  expect_refused("simulate --memory lots", "such as 2G");
  expect_refused("simulate --device tpu", "tpu");
  expect_refused("simulate --device cuda:99", "cuda");
  expect_refused("simulate -o ''", "output");
  expect_refused("--config missing.yaml", "missing.yaml");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(CommandLine, ArgumentsOverrideTheFileAndTheLastWins) {
  folder.write("tiny.yaml", kTinyScene);
  const Outcome outcome =
      expect_success("--set seed=4 simulate --config tiny.yaml --frames 9 --set frames=2");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("simulate on c"), Not(HasSubstr("\x1B"))));
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(read("out/tiny/config.yaml"),
              HasSubstr("scene: trial2\nseed: 4\nwidth: 64\nheight: 48\nframes: 2\n"));
}

TEST_F(CommandLine, TheWrittenConfigRepeatsTheRun) {
  folder.write("tiny.yaml", kTinyScene);
  EXPECT_EQ(expect_success("--config tiny.yaml -o 'first run' --quiet").err, "");
  expect_success("--config 'first run/config.yaml' -o second");
  for (const std::string name : {"cam3.mp4", "true_mask_cam1.mkv", "true_tracks.csv", "config.yaml"}) {
    EXPECT_EQ(read("first run/" + name), read("second/" + name)) << name;
  }
  EXPECT_THAT(expect_success("--config second/config.yaml").err, HasSubstr("second is up to date"));
  expect_refused("--config tiny.yaml -o second --set seed=2", "--overwrite");
  expect_success("--config tiny.yaml -o second --set seed=2 --overwrite");
  EXPECT_NE(read("first run/true_tracks.csv"), read("second/true_tracks.csv"));
}

TEST_F(CommandLine, SimulateWritesItsTruth) {
  expect_success("simulate trial4 --frames 2 --format png --set width=33 --set height=17");
  EXPECT_THAT(read("out/simulate-trial4/cam2/000001.png"), StartsWith("\x89PNG"));
  EXPECT_THAT(read("out/simulate-trial4/summary.json"), AllOf(HasSubstr("\"lags\""), HasSubstr("\"spin\"")));
  const std::string tracks = read("out/simulate-trial4/true_tracks.csv");
  EXPECT_THAT(tracks, StartsWith("frame,particle,x,y,status,camera,time,"));
  EXPECT_EQ(std::ranges::count(tracks, '\n'), 1 + 3 * 2);
}

TEST_F(CommandLine, SimulateJoinsItsPiecesInOrderOnAnyThreads) {
  const std::string scene = "simulate trial2 --frames 250 --set width=48 --set height=32 ";
  expect_success(scene + "--format png --threads 3 -o pictures");
  expect_success(scene + "--format mkv --threads 1 -o alone");
  expect_success(scene + "--format mkv --threads 5 -o together");
  ffmpeg("-i pictures/cam2/%06d.png -f rawvideo -pix_fmt gray pictures.raw");
  ffmpeg("-i together/cam2.mkv -f rawvideo -pix_fmt gray video.raw");
  EXPECT_EQ(read("video.raw").size(), 250 * 48 * 32);
  EXPECT_TRUE(read("video.raw") == read("pictures.raw"));
  EXPECT_TRUE(read("alone/cam2.mkv") == read("together/cam2.mkv"));
  EXPECT_FALSE(std::filesystem::exists(folder / "together/0@cam2.mkv"));
}

TEST_F(CommandLine, ModesDoNotDependOnTheThreads) {
  expect_success("simulate trial4 --frames 1500 --set width=16 --set height=16 -o rig");
  expect_success("modes rig/true_tracks.csv --threads 1 -o modes1");
  expect_success("modes rig/true_tracks.csv --threads 5 -o modes5");
  for (const std::string name : {"/modes.csv", "/mode_signals.csv"})
    EXPECT_TRUE(read("modes1" + name) == read("modes5" + name));
}

TEST_F(CommandLine, RunningOutOfSpaceLeavesNoResult) {
  const Outcome outcome = run("simulate -o full", "ulimit -f 4");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("free some space"));
  EXPECT_FALSE(std::filesystem::exists(folder / "full"));
}

TEST(Console, ALogGetsFewLines) {
  std::ostringstream log;
  Console console(log, false);
  for (int step = 1; step <= 1000; ++step) console.show_progress(step / 1000.0, step / 10.0);
  EXPECT_THAT(log.str(), StartsWith(" 10%  0:10 elapsed, 1:30 remaining\n"));
  EXPECT_LE(std::ranges::count(log.str(), '\n'), 10);
}

TEST(Console, ATerminalGetsABarThatMakesWayForMessages) {
  std::ostringstream screen;
  Console console(screen, true);
  console.show_progress(0.1, 600);
  console.show_line("note");
  EXPECT_EQ(screen.str(),
            "[###---------------------------]  10%  10:00 elapsed, 1:30:00 remaining\x1B[K\r\x1B[Knote\n");
}

}  // namespace
}  // namespace rpca::test

#include <random>

#include "kernels/core/stopwatch.hpp"
#include "results.hpp"

namespace rpca::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr const char* kAtEveryChance = " --checkpoint 0 --device cpu";

class Resume : public ResultsTest {
 protected:
  void kill(const std::string& command, int checkpoints, const std::string& text = ".saved") const {
    ASSERT_TRUE(was_killed(run(command, kill_after(checkpoints, text)))) << command;
  }

  /// The files of the unfinished run in `out` whose names hold `text`.
  std::vector<fs::path> saved(const std::string& text) const {
    std::vector<fs::path> files;
    std::error_code none;
    for (const auto& entry : fs::recursive_directory_iterator(folder / "out/.rpca-partial", none)) {
      if (entry.path().filename().string().ends_with(text)) files.push_back(entry);
    }
    return files;
  }

  /// Runs the job without a checkpoint, and gives the command that saves at every chance.
  std::string make_reference(const std::string& job) const {
    const std::string command = job + kAtEveryChance;
    expect_success(command + " --checkpoint 1000 -o whole");
    return command + " -o out";
  }

  void expect_reference() const { expect_same_results("whole", "out"); }

  /// Frames 300 to 330 show another scene, and frame 200 is a flash.
  void write_eventful_images(bool is_deep) const {
    fs::create_directory(folder / "images");
    for (int frame = 0; frame < 400; ++frame) {
      std::string bytes = is_deep ? "P5 40 24 65535\n" : "P5 40 24 255\n";
      for (int pixel = 0; pixel < 40 * 24; ++pixel) {
        const int x = pixel % 40;
        const int y = pixel / 40;
        const int wall = frame >= 300 && frame < 330 ? 200 - 4 * x : 40 + 5 * ((x * 7 + y * 3) % 11);
        const bool is_object = std::abs(x - frame % 40) < 3 && std::abs(y - 12) < 3;
        if (is_deep) bytes += static_cast<char>(is_object ? frame / 100 + 1 : 0);
        bytes += static_cast<char>(frame == 200 ? pixel * 37 : is_object ? 250 : wall);
      }
      folder.write("images/" + std::to_string(frame) + ".pgm", bytes);
    }
  }
};

struct Kind {
  const char* name;
  const char* arguments;
};

class EachKind : public Resume, public testing::WithParamInterface<Kind> {
 protected:
  std::string job() const { return GetParam().arguments + (' ' + clip(380, "trial2/cam1")); }
};

TEST_P(EachKind, ResumesAndMergesToTheFilesOfAnUnbrokenRun) {
  const std::string command = make_reference(job());
  kill(command, 1);
  kill(command, 1);
  EXPECT_FALSE(fs::exists(folder / "out/summary.json"));
  EXPECT_THAT(expect_success(command).err, HasSubstr("resuming with 240 of 380 frames done"));
  expect_reference();

  fs::remove_all(folder / "out");
  for (const char* shard : {"2/3", "0/3", "1/3"}) expect_success(command + " --shard " + shard);
  EXPECT_THAT(expect_success("merge out --device cpu").err, HasSubstr("380 of 380 frames done"));
  expect_reference();
}

INSTANTIATE_TEST_SUITE_P(
    , EachKind,
    testing::Values(Kind{"Video", "separate --save mask,blobs,background,foreground,overlay"},
                    Kind{"Npy", "separate --save mask,foreground --format npy"},
                    Kind{"Png", "separate --save mask --format png"},
                    Kind{"Windows", "separate --method pcp --set separation.window=50 --save mask,blobs"},
                    Kind{"OneObject", "track --set overlay=true"}, Kind{"ManyObjects", "track --objects all"},
                    Kind{"PlainLocator", "track --locator centroid"}),
    [](const auto& kind) { return kind.param.name; });

TEST_F(Resume, ScenesAndWarningsAddUpOverShards) {
  write_eventful_images(false);
  const std::string command = make_reference("separate images");
  ASSERT_THAT(read("whole/summary.json"), HasSubstr("\"scenes\": 2"));
  ASSERT_THAT(read("whole/summary.json"), HasSubstr("of 400 frames are like too few others"));
  for (const char* shard : {"1/5", "2/5", "3/5", "4/5", "5/5"}) expect_success(command + " --shard " + shard);
  expect_success("merge out --device cpu");
  expect_reference();
}

TEST_F(Resume, DeepPicturesKeepTheirWhite) {
  write_eventful_images(true);
  const std::string command = make_reference("separate images --save background,overlay");
  kill(command, 1);
  expect_success(command);
  expect_reference();
}

TEST_F(Resume, FollowingGoesOnWhereItStopped) {
  const std::string command = make_reference("track " + clip(200) + ' ' + clip(200, "trial1/cam2"));
  // On one thread the first camera has ended by then.
  kill(command + " --threads 1", 5, "camera1_following");
  // Of its 13 batches.
  EXPECT_EQ(run(command, kill_after(9, "_following")).status, 0);
  expect_reference();
}

TEST_F(Resume, SurvivesAKillAfterEachStep) {
  expect_success("separate " + clip(20) + " -o earlier --save mask,foreground");
  const std::string command =
      make_reference("separate " + clip(250) + " --overwrite --format npy --save mask,overlay");
  int step = 1;
  for (;; ++step) {
    SCOPED_TRACE(step);
    fs::remove_all(folder / "out");
    fs::copy(folder / "earlier", folder / "out");
    if (!was_killed(run(command, kill_after(step)))) break;
    const bool was_done = saved("summary.json").size() == 1 && saved(".rpca-run").size() == 1;
    const std::string log = expect_success(command).err;
    if (was_done) {
      EXPECT_THAT(log, testing::StartsWith("done"));
    }
    expect_reference();
  }
  EXPECT_GT(step, 10);
}

TEST_F(Resume, SurvivesTwentyKillsAtRandomMoments) {
  std::mt19937 random(9);
  for (const char* job : {"separate ", "track "}) {
    fs::remove_all(folder / "whole");
    const Stopwatch clock;
    const std::string command = make_reference(job + clip(720));
    std::uniform_real_distribution<double> moment(0.01, 0.01 + clock.seconds() * 0.7);
    for (int kills = 0; kills < 20;) {
      const std::vector<fs::path> before = saved(".saved");
      const int status = run_for(moment(random), kills % 2 == 0 ? "KILL" : "TERM", command).status;
      if (status != 0) {
        ASSERT_GT(status, 128);
        ++kills;
      }
      if (fs::exists(folder / "out/summary.json") || kills == 20) {
        expect_success(command);
        expect_reference();
        fs::remove_all(folder / "out");
      } else {
        EXPECT_THAT(saved(".saved"), testing::IsSupersetOf(before));
      }
    }
  }
}

TEST_F(Resume, ADamagedCheckpointIsDoneAgain) {
  const std::string command =
      make_reference("separate " + clip(600) + " --format npy --save mask,blobs,overlay");
  kill(command, 4);
  fs::resize_file(saved("separate@0.saved").at(0), 100);
  fs::resize_file(saved("overlay@240.mp4").at(0), 100);
  kill(command, 1);
  // Every piece needs this file, and none may count as whole once it has been made anew.
  fs::remove(saved("mask.npy").at(0));
  kill(command, 1);
  EXPECT_THAT(expect_success(command).err, HasSubstr("120 of 600"));
  expect_reference();
}

TEST_F(Resume, SavedWorkIsNeitherMixedNorLost) {
  write_eventful_images(false);
  const std::string command = std::string("separate images -o out") + kAtEveryChance;
  kill(command, 2);
  expect_refused(command + " --set separation.threshold=4", "an unfinished run with other settings");
  const fs::path image = folder / "images/5.pgm";
  const auto written = fs::last_write_time(image);
  fs::last_write_time(image, written + std::chrono::seconds(1));
  expect_refused(command, "an input has changed since the unfinished run");
  fs::last_write_time(image, written);

  const fs::path workspace = saved("saved").at(0).parent_path();
  const fs::path foreign = workspace.parent_path() / "2_0_0";
  fs::rename(workspace, foreign);
  expect_refused(command, "an unfinished run of a newer release");
  fs::rename(foreign, workspace);

  fs::copy(folder / "out", folder / "moved", fs::copy_options::recursive);
  EXPECT_THAT(expect_success(command + " -o moved").err, HasSubstr("240 of 400"));
  EXPECT_THAT(expect_success(command + " --set separation.threshold=4 --overwrite").err,
              testing::Not(HasSubstr("resuming")));
  EXPECT_FALSE(fs::exists(folder / "out/.rpca-partial"));
}

// A change that fails this, such as a new key of `separate`, needs a migration of stored checkpoints.
TEST_F(Resume, ACheckpointOfFormatOneGoesOn) {
  fs::create_directory(folder / "out");
  fs::copy(source_file("tests/cli/checkpoint1"), folder / "out/.rpca-partial", fs::copy_options::recursive);
  EXPECT_THAT(
      expect_success("separate simulated:trial1/cam1:width=64:height=48:frames=130 --device cpu -o out").err,
      HasSubstr("120 of 130"));
  EXPECT_THAT(read("out/blobs.csv"), testing::AllOf(HasSubstr("\n0,0,"), HasSubstr("\n129,0,")));
}

TEST_F(Resume, ShardsThatChoseDifferentWindowsAreNotJoined) {
  const std::string command =
      "separate simulated:trial1/cam1:width=160:height=120:frames=240 --method naive --device cpu --threads "
      "1 -o out";
  expect_success(command + " --shard 1/2 --memory 112M");
  expect_success(command + " --shard 2/2");
  expect_refused("merge out --device cpu", "set 'separation.window'");
}

TEST_F(Resume, AMergeNamesWhatIsMissing) {
  const std::string command = make_reference("separate " + clip(600));
  expect_refused("merge out", "no shard has finished");
  expect_success(command + " --shard 2/4");
  kill(command + " --shard 4/4", 1);
  expect_refused("merge out", "3 of 4 shards have not finished: 1/4, 3/4, 4/4");
  // Shards of another count take over what is there.
  expect_success(command + " --shard 1/2");
  EXPECT_THAT(expect_success(command + " --shard 2/2").err, HasSubstr("120 of 360"));
  expect_success("merge out --device cpu");
  expect_reference();
  for (const std::string& again :
       {command + " --shard 1/2 --overwrite", std::string("merge -o out --overwrite")})
    EXPECT_THAT(expect_success(again).err, HasSubstr("is up to date"));
  for (const char* shard : {"5/4", "1", "1/0", "-1/4", "1/4x", "/4"})
    expect_refused(command + " --shard=" + shard, "write it as K/N");
}

TEST_F(Resume, TheFirstShardDoesAJobThatCannotBeDivided) {
  const std::string command =
      "link '" + source_file("configs/link/simulated_points.csv").string() + "' -o out";
  expect_success(command + " --shard 2/2");
  EXPECT_FALSE(fs::exists(folder / "out"));
  expect_success(command + " --shard 1/2");
  EXPECT_THAT(expect_success("merge out").err, HasSubstr("is up to date"));
}

}  // namespace
}  // namespace rpca::test

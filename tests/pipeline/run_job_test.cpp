#include "host/pipeline/run_job.hpp"

#include <gmock/gmock.h>

#include <thread>

#include "host/config/config_file.hpp"
#include "host/io/file.hpp"
#include "host/pipeline/folder_lock.hpp"
#include "host/pipeline/input_files.hpp"
#include "host/pipeline/jobs.hpp"
#include "tests/support/scratch_folder.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;
using test::read_file;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Copies its input to each of its outputs.
struct CopyJob final : Job {
  fs::path input;
  std::vector<std::string> names{"copy.txt"};
  std::optional<Index> length;
  std::function<void()> at_end = [] {};

  JobInfo info() const override { return {.name = "copy", .positional = "input"}; }
  void declare_options(OptionSet& options) override {
    options.add("input", input, "The file.").required();
    options.add("names", names, "The copies.");
    options.add("length", length, "Chosen from the data.");
  }
  void run(JobContext& context) override {
    const std::string text = read_file(input);
    length = text.size();
    for (const std::string& name : names) {
      fs::create_directories(context.output(name).parent_path());
      write_file(context.output(name), text);
    }
    context.summary().append("inputs").set("frames", 3).group("a/b").set("gap", NAN);
    context.warn("careful");
    context.warn("careful");
    context.add_time("solve", 1);
    context.add_time("solve", 0.5);
    at_end();
  }
};

class RunJob : public testing::Test {
 protected:
  RunJob() { job.input = folder.write("input.txt", "first"); }

  RunOutcome run(bool overwrite = false) const {
    CopyJob fresh = job;
    return run_job(fresh, {.output = out, .device = "cpu", .overwrite = overwrite});
  }
  void expect_refused(const std::string& cause, bool overwrite = false) const {
    EXPECT_THAT([&] { run(overwrite); }, ThrowsMessage<InputError>(HasSubstr(cause)));
  }

  test::ScratchFolder folder;
  fs::path out = folder / "new/out";
  CopyJob job;
};

TEST_F(RunJob, WritesASummary) {
  run();
  std::string summary = read_file(out / "summary.json");
  std::erase_if(summary, [](char letter) { return letter == ' ' || letter == '\n'; });
  EXPECT_THAT(summary, testing::StartsWith(R"({"format_version":1,)"));
  EXPECT_THAT(summary,
              HasSubstr(R"("inputs":[{"frames":3,"a/b":{"gap":null}}],"timings":{"solve":1.5,"total":)"));
  EXPECT_THAT(summary, HasSubstr(R"("warnings":["careful"])"));
}

TEST_F(RunJob, TheSameRunIsUpToDateAsGivenAndAsResolved) {
  EXPECT_EQ(run(), RunOutcome::kDone);
  EXPECT_EQ(run(), RunOutcome::kUpToDate);

  CopyJob repeat;
  RunOptions options;
  OptionSet settings;
  repeat.declare_options(settings);
  declare(settings, options);
  ConfigFile(out / "config.yaml").apply(settings);
  EXPECT_EQ(repeat.length, 5);
  options.threads = 7;
  EXPECT_EQ(run_job(repeat, options), RunOutcome::kUpToDate);
  EXPECT_EQ(run(true), RunOutcome::kDone);
}

TEST_F(RunJob, AnUnfinishedRunIsRunAgain) {
  fs::create_directories(out / ".rpca-partial");
  write_file(out / ".rpca-partial/stale.txt", "from a killed run");
  EXPECT_EQ(run(), RunOutcome::kDone);
  EXPECT_FALSE(fs::exists(out / "stale.txt"));
  EXPECT_FALSE(fs::exists(out / ".rpca-partial"));
  for (const char* name : {"summary.json", "copy.txt"}) {
    fs::remove(out / name);
    EXPECT_EQ(run(), RunOutcome::kDone);
    EXPECT_TRUE(fs::exists(out / name));
  }
}

TEST_F(RunJob, AnythingElseNeedsOverwrite) {
  run();
  write_file(out / "copy.txt", "edited by its owner");
  expect_refused("copy.txt has changed");
  folder.write("input.txt", "second");
  expect_refused("an input has changed");
  job.names = {"other.txt"};
  expect_refused("other settings");
  out = folder.path();
  expect_refused("holds other files");
}

TEST_F(RunJob, OverwriteReplacesOnlyItsOwnFiles) {
  job.names = {"old.txt", "old/0.png", "mask/0.png", "mask/1.png"};
  run();
  write_file(out / "mask/notes.txt", "mine");
  write_file(out / "copy.txt", "mine");
  job.names = {"copy.txt"};
  expect_refused("did not write this", true);

  job.names = {"mask/0.png"};
  run(true);
  for (const char* name : {"old.txt", "old", "mask/1.png"}) EXPECT_FALSE(fs::exists(out / name)) << name;
  for (const char* name : {"mask/notes.txt", "copy.txt"}) EXPECT_EQ(read_file(out / name), "mine");
  EXPECT_EQ(read_file(out / "mask/0.png"), "first");
}

TEST_F(RunJob, OverwriteKeepsAnInput) {
  run();
  fs::create_symlink(out / "copy.txt", folder / "link.txt");
  job.input = folder / "link.txt";
  expect_refused("would replace this input", true);
  job.names = {"other.txt"};
  run(true);
  EXPECT_EQ(read_file(out / "copy.txt"), "first");
}

TEST_F(RunJob, AFailureLeavesThingsAsTheyWere) {
  const auto fail = [] { throw InputError("bad frame"); };
  job.at_end = fail;
  expect_refused("bad frame");
  EXPECT_FALSE(fs::exists(folder / "new"));

  job.at_end = [] {};
  run();
  job.at_end = fail;
  job.input = folder.write("bad.txt", "second");
  expect_refused("bad frame", true);
  job.input = folder / "missing.txt";
  expect_refused("missing.txt: No such file", true);
  job.input = folder / "input.txt";
  EXPECT_EQ(run(), RunOutcome::kUpToDate);
  EXPECT_EQ(read_file(out / "copy.txt"), "first");
}

TEST_F(RunJob, TwoRunsCannotShareAFolder) {
  job.at_end = [&] { expect_refused("another run is writing", true); };
  run();
  EXPECT_EQ(read_file(out / "copy.txt"), "first");
}

TEST_F(RunJob, WaitsForARunThatIsDying) {
  fs::create_directories(out);
  auto dying = std::make_unique<FolderLock>(out, Shard());
  const std::jthread end([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    dying.reset();
  });
  EXPECT_EQ(run(), RunOutcome::kDone);
}

TEST_F(RunJob, OnlyShardsOfOtherFramesShareAFolder) {
  const auto expect_busy = [&](Shard share) {
    EXPECT_THAT([&] { FolderLock(out, share, 0); },
                ThrowsMessage<InputError>(HasSubstr("another run is writing")));
  };
  const FolderLock second(out, {1, 4}, 0);
  const FolderLock third(out, {2, 4}, 0);
  for (const Shard share : {Shard{1, 4}, Shard{0, 2}, Shard{5, 8}, Shard()}) expect_busy(share);
  EXPECT_NO_THROW(FolderLock(out, {0, 4}, 0));
  expect_busy({1, 4});
}

TEST_F(RunJob, ACancelledRunKeepsItsCheckpoints) {
  const auto separate = [&](const RunListener& listener) {
    const std::unique_ptr<Job> separation = make_separate_job();
    OptionSet keys;
    separation->declare_options(keys);
    keys.at("input").assign({"simulated:trial1/cam1:width=64:height=48:frames=400"}, {});
    run_job(*separation, {.output = out, .device = "cpu", .checkpoint = 0}, listener);
  };
  const auto cancel_past_half = [](double done) {
    if (done > 0.5) throw Error("cancelled");
  };
  EXPECT_THAT([&] { separate({.progress = cancel_past_half}); }, ThrowsMessage<Error>("cancelled"));
  std::string notes;
  separate({.note = [&](const std::string& note) { notes += note; }});
  EXPECT_THAT(notes, HasSubstr("120 of 400 frames done"));
}

TEST_F(RunJob, AnInputFolderCountsWithAllThatItLinksTo) {
  for (const char* name : {"people", "elsewhere/ann"}) fs::create_directories(folder / name);
  const auto stamps = [&] { return stamp_inputs({fs::canonical(folder / "people")}, out); };
  std::string before = stamps();
  fs::create_directory_symlink(folder / "elsewhere/ann", folder / "people/ann");
  fs::create_directory_symlink(folder / "people", folder / "elsewhere/ann/loop");
  EXPECT_NE(stamps(), before);
  before = stamps();
  folder.write("elsewhere/ann/1.pgm", "new");
  EXPECT_NE(stamps(), before);
  before = stamps();
  fs::rename(folder / "people/ann", folder / "people/anne");
  EXPECT_NE(stamps(), before);
  before = stamps();
  folder.write("elsewhere/unrelated.pgm", "new");
  EXPECT_EQ(stamps(), before);
}

TEST_F(RunJob, APatternNamesItsMatchesAsInputs) {
  fs::create_directory(folder / "[lab]");
  const fs::path frame = fs::canonical(folder.write("[lab]/1.PNG", ""));
  folder.write("[lab]/.hidden.png", "");
  OptionSet keys;
  job.declare_options(keys);
  job.input = folder / "[lab]/*.png";
  EXPECT_THAT(find_inputs(keys), testing::ElementsAre(frame));
  job.input = folder / "[lab]/1.png";
  expect_refused("1.png: No such file");
}

TEST_F(RunJob, AnUnusableFolderIsNamed) {
  out = job.input;
  expect_refused("input.txt: cannot write");
  out = job.input / "out";
  expect_refused("out: cannot write");
}

}  // namespace
}  // namespace rpca

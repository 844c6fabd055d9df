#include "host/io/npy.hpp"
#include "program.hpp"

namespace rpca::test {
namespace {

using testing::HasSubstr;

constexpr Index kWidth = 64;
constexpr Index kHeight = 40;
constexpr Index kFrames = 12;

/// A folder of images in which an 8 x 8 square of 200 moves over 50, with its corner at (4 + 4 * frame, 10).
class Separate : public ProgramTest {
 protected:
  Separate() {
    std::filesystem::create_directory(folder / "clip");
    for (Index frame = 0; frame < kFrames; ++frame) {
      write_image("clip/" + std::to_string(frame) + ".pgm",
                  [&](Index x, Index y) { return in_square(x, y, frame) ? 200 : 50; });
    }
  }

  static bool in_square(Index x, Index y, Index frame) {
    return x >= 4 + 4 * frame && x < 12 + 4 * frame && y >= 10 && y < 18;
  }

  template <class Level>
  void write_image(const std::string& name, const Level& level) const {
    std::string bytes = "P5 64 40 255\n";
    for (Index pixel = 0; pixel < kWidth * kHeight; ++pixel)
      bytes += static_cast<char>(level(pixel % kWidth, pixel / kWidth));
    folder.write(name, bytes);
  }

  /// The pixel (x, y) of frame 3.
  float pixel(const std::string& name, Index x, Index y) const {
    const NpyReader file(folder / name);
    EXPECT_EQ(file.shape(), (std::vector{kFrames, kHeight, kWidth}));
    float value = 0;
    file.read((3 * kHeight + y) * kWidth + x, 1, &value);
    return value;
  }
};

TEST_F(Separate, WritesEachOutputAsNpy) {
  expect_success("separate clip -o out --format npy --save background,foreground,mask,blobs,overlay");
  EXPECT_EQ(NpyReader(folder / "out/mask.npy").type(), kNpyType<std::uint8_t>);
  EXPECT_EQ(pixel("out/mask.npy", 20, 14), 255);
  EXPECT_EQ(pixel("out/mask.npy", 30, 14), 0);
  EXPECT_EQ(pixel("out/background.npy", 20, 14), 50);
  EXPECT_EQ(pixel("out/foreground.npy", 20, 14), 150);
  EXPECT_THAT(read("out/blobs.csv"), HasSubstr("\n3,0,19.5,13.5,"));
  EXPECT_GT(std::filesystem::file_size(folder / "out/overlay.mp4"), 0);
}

TEST_F(Separate, TheOverlayShowsDeepColourThatUsesASliverOfItsRange) {
  std::filesystem::create_directory(folder / "deep");
  for (Index frame = 0; frame < kFrames; ++frame) {
    std::string bytes = "P6 64 40 65535\n";
    for (Index sample = 0; sample < 3 * kWidth * kHeight; ++sample) {
      const Index level = 1000 + sample / 3 % kWidth * 16;
      bytes += {static_cast<char>(level >> 8), static_cast<char>(level)};
    }
    folder.write("deep/" + std::to_string(frame) + ".ppm", bytes);
  }
  expect_success("separate deep -o out --save overlay");
  expect_success("separate out/overlay.mp4 -o back --save background --format npy");
  for (const Index x : {2, 32, 61})
    EXPECT_NEAR(pixel("back/background.npy", x, 20), 255.0 * x / (kWidth - 1), 4);
}

TEST_F(Separate, MasksSurviveVideoAndPng) {
  // The background of a one-frame window is the frame, which gives the stored pixels back.
  const std::string read_back =
      " --overwrite -o back --method naive --set separation.window=1 --save background --format npy";
  expect_success("separate clip -o npy --format npy");
  expect_success("separate clip -o video");
  expect_success("separate video/mask.mkv" + read_back);
  EXPECT_EQ(read("back/background.npy"), read("npy/mask.npy"));
  expect_success("separate clip -o png --format png");
  expect_success("separate png/mask" + read_back);
  EXPECT_EQ(read("back/background.npy"), read("npy/mask.npy"));
}

TEST_F(Separate, TheDisplayedForegroundFillsTheRange) {
  expect_success("separate clip -o out --format npy --save foreground --set foreground=display");
  EXPECT_EQ(pixel("out/foreground.npy", 20, 14), 255);
  EXPECT_EQ(pixel("out/foreground.npy", 40, 30), 128);
}

TEST_F(Separate, BlobsAreInTheInputsPixelsAfterCropAndScale) {
  expect_success("separate clip -o out --save blobs --set video.crop=[4,2,60,36] --set video.scale=0.5");
  EXPECT_THAT(read("out/blobs.csv"), HasSubstr("\n3,0,19.5,13.5,"));
}

TEST_F(Separate, ExcludedPixelsAreNeverForeground) {
  write_image("clock.pgm", [](Index x, Index /*y*/) { return x < 20 ? 1 : 0; });
  expect_success("separate clip -o out --format npy --set separation.exclude=clock.pgm");
  EXPECT_EQ(pixel("out/mask.npy", 19, 14), 0);
  EXPECT_EQ(pixel("out/mask.npy", 20, 14), 255);
  folder.write("small.pgm", "P5 2 1 255\nab");
  expect_refused("separate clip -o bad --set separation.exclude=small.pgm", "make them equal");
}

TEST_F(Separate, ItsConfigRecordsWhatWasChosenAndRepeatsTheRun) {
  expect_success("separate clip -o first --format npy --save background");
  for (const char* key : {"lambda", "noise_floor", "stabilise", "window"}) {
    EXPECT_THAT(read("first/config.yaml"), testing::ContainsRegex(std::string(key) + ": [0-9f]"));
  }
  expect_success("--config first/config.yaml -o second");
  EXPECT_EQ(read("first/background.npy"), read("second/background.npy"));
}

TEST_F(Separate, BenchGivesARateForEachStage) {
  const std::string table = expect_success("bench clip").out;
  for (const char* row : {"decode_alone", "separate.solve", "separate.mask", "solver_alone", "peak memory"}) {
    EXPECT_THAT(table, HasSubstr(row));
  }
}

}  // namespace
}  // namespace rpca::test

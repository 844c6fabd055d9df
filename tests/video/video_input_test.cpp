#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/video/clips.hpp"

namespace rpca::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pair;

using VideoInput = Clips;

auto is_at(double x, double y) { return Pair(DoubleNear(x, 0.5), DoubleNear(y, 0.5)); }

TEST_F(VideoInput, EveryPixelFormatGivesTheSameLevelsAndPlace) {
  struct Case {
    std::string format;
    std::string file;
    int bit_depth;
    bool has_colour;
  };
  const std::vector<Case> cases = {
      {"yuv420p", "mp4", 8, true},      {"yuvj420p", "mp4", 8, true}, {"yuv444p", "mp4", 8, true},
      {"yuv420p10le", "mp4", 10, true}, {"gray", "nut", 8, false},    {"gray12le", "nut", 12, false},
      {"gray16be", "nut", 16, false},   {"nv12", "nut", 8, true},     {"yuyv422", "nut", 8, true},
      {"yuv410p", "nut", 8, true},      {"rgb24", "nut", 8, true},    {"abgr", "nut", 8, true},
      {"gbrp", "nut", 8, true},         {"rgb48be", "nut", 16, true}, {"bgr24", "avi", 8, true}};
  std::string outputs;
  for (const Case& one : cases) {
    outputs += fmt::format(" -pix_fmt {0} {1} {0}.{2}", one.format,
                           one.file == "mp4" ? "-crf 8" : "-c:v rawvideo", one.file);
  }
  encode_disc(outputs, 3);
  for (const Case& one : cases) {
    SCOPED_TRACE(one.format);
    const auto source = open(one.format + "." + one.file);
    EXPECT_EQ(source->info().bit_depth, one.bit_depth);
    EXPECT_EQ(source->info().has_colour, one.has_colour);
    const Picture picture = read_picture(*device, *source, 2, true);
    const double unit = source->info().largest_sample() / 255.0;
    EXPECT_NEAR(picture[0].at(100, 100), 60 * unit, 1.01 * unit);
    EXPECT_NEAR(picture[0].at(22, 40), 220 * unit, 3 * unit);
    EXPECT_NEAR(picture[1].at(50, 50), 1 << (one.bit_depth - 1), unit);
    EXPECT_THAT(disc_centre(picture[0]), is_at(22, 40));
  }
}

TEST_F(VideoInput, ColourIsTheSameFromRgbAndYuv) {
  ffmpeg(
      "-f lavfi -i color=0xC83214:s=32x24:d=0.08,format=rgb24 -c:v rawvideo -pix_fmt bgra a.nut "
      "-c:v rawvideo -pix_fmt yuv420p b.nut -c:v rawvideo -pix_fmt nv21 c.nut");
  for (const char* name : {"a.nut", "b.nut", "c.nut"}) {
    const Picture picture = read_picture(*device, *open(name), 0, true);
    // BT.601 of (200, 50, 20).
    EXPECT_NEAR(picture[0].at(5, 5), 91.4, 2) << name;
    EXPECT_NEAR(picture[1].at(5, 5), 87.7, 2) << name;
    EXPECT_NEAR(picture[2].at(5, 5), 205.4, 2) << name;
  }
}

TEST_F(VideoInput, TurnsAndMirroringAreAsAPlayerShowsThem) {
  encode_disc("-pix_fmt yuv420p base.mp4", 2);
  const std::string base = read_file(folder / "base.mp4");
  struct Case {
    std::array<int, 4> abcd;
    double x;
    double y;
  };
  for (const Case& one :
       {Case{{0, -1, 1, 0}, 40, 139}, Case{{0, 1, -1, 0}, 79, 20}, Case{{-1, 0, 0, -1}, 139, 79},
        Case{{-1, 0, 0, 1}, 139, 40}, Case{{1, 0, 0, -1}, 20, 79}, Case{{0, 1, 1, 0}, 40, 20}}) {
    // The track header's matrix of big-endian 16.16 numbers starts 44 bytes after its name.
    std::string bytes = base;
    const std::array<std::size_t, 4> places = {0, 4, 12, 16};
    for (std::size_t entry = 0; entry < 4; ++entry) {
      const std::size_t place = bytes.find("tkhd") + 44 + places[entry];
      bytes[place] = static_cast<char>(one.abcd[entry] >> 8);
      bytes[place + 1] = static_cast<char>(one.abcd[entry]);
    }
    folder.write("turned.mp4", bytes);
    const auto source = open("turned.mp4");
    EXPECT_EQ(source->info().display_width, one.abcd[0] == 0 ? 120 : 160);
    EXPECT_THAT(disc_centre(luma(*source, 0)), is_at(one.x, one.y));
  }
}

TEST_F(VideoInput, OddSizesNonSquarePixelsAndInterlacing) {
  encode_disc(
      "-vf pad=161:121:color=0x3C3C3C -c:v ffv1 odd.mkv -vf setsar=2 -pix_fmt yuv420p wide.mp4 "
      "-flags +ildct -pix_fmt yuv420p fields.mp4 "
      "-pix_fmt yuv420p -bsf:v h264_metadata=crop_left=6:crop_top=4 -c:v libx264 margins.h264",
      3);
  EXPECT_EQ(luma(*open("odd.mkv"), 0).samples.size(), 161 * 121);
  EXPECT_EQ(open("wide.mp4")->info().display_width, 320);
  EXPECT_THAT(disc_centre(luma(*open("wide.mp4"), 0)), is_at(40.5, 40));
  EXPECT_THAT(open("fields.mp4")->info().warnings, Contains(HasSubstr("interlaced")));
  EXPECT_THAT(disc_centre(luma(*open("fields.mp4"), 2)), is_at(22, 40));
  EXPECT_THAT(disc_centre(luma(*open("margins.h264"), 0)), is_at(14, 36));
}

TEST_F(VideoInput, CropAndScaleMapBackToTheInput) {
  encode_disc("-c:v ffv1 clip.mkv", 1);
  const auto source = open("clip.mkv", {.crop = {7, 21, 51, 40}, .scale = 0.7});
  EXPECT_EQ(source->info().width, 36);
  EXPECT_EQ(source->info().height, 28);
  const auto [x, y] = disc_centre(luma(*source, 0));
  const PixelMap& map = source->info().to_input;
  EXPECT_THAT(std::pair(map.input_x(x), map.input_y(y)), is_at(20, 40));
  EXPECT_NEAR(map.delivered_x(map.input_x(3)), 3, 1e-12);
  EXPECT_NEAR(map.delivered_y(map.input_y(3)), 3, 1e-12);
  EXPECT_THAT(failure_of("clip.mkv", {.crop = {100, 0, 61, 10}}), HasSubstr("160x120"));
  EXPECT_THAT(failure_of("clip.mkv", {.crop = {0, 0, 61}}), HasSubstr("a list of 4"));
  EXPECT_THAT(failure_of("clip.mkv", {.scale = 1000}), HasSubstr("limit"));
}

TEST_F(VideoInput, ANewSizeIsScaledAndANewShapeIsRefused) {
  encode_disc(
      "-pix_fmt yuv420p a.h264 -pix_fmt yuv420p -s 320x240 b.h264 -pix_fmt yuv420p -vf crop=100:120 c.h264",
      5);
  folder.write("size.h264", read_file(folder / "a.h264") + read_file(folder / "b.h264"));
  folder.write("shape.h264", read_file(folder / "a.h264") + read_file(folder / "c.h264"));
  const auto source = open("size.h264");
  EXPECT_THAT(source->info().warnings, Contains(HasSubstr("320x240")));
  EXPECT_THAT(disc_centre(luma(*source, 7)), is_at(22, 40));
  EXPECT_THAT(failure_of("shape.h264"), AllOf(HasSubstr("frame 5"), HasSubstr("100x120")));
}

TEST_F(VideoInput, ATruncatedFileSaysWhereItEnds) {
  encode_disc(
      "-pix_fmt yuv420p -movflags faststart a.mp4 -pix_fmt yuv420p a.mkv -c:v mjpeg a.avi -pix_fmt yuv420p "
      "b.mp4");
  for (const std::string name : {"a.mp4", "a.mkv", "a.avi"}) {
    const std::string whole = read_file(folder / name);
    for (std::size_t size = whole.size() * 3 / 4; size < whole.size() * 3 / 4 + 60; size += 3) {
      folder.write("cut_" + name, whole.substr(0, size));
      ASSERT_THAT(failure_of("cut_" + name), AllOf(HasSubstr("cut_" + name), HasSubstr("damaged after")))
          << size;
    }
    EXPECT_EQ(failure_of("cut_" + name, {.frames = 30}), "no error");
  }
  folder.write("no_index.mp4", read_file(folder / "b.mp4").substr(0, 2000));
  EXPECT_THAT(failure_of("no_index.mp4"), HasSubstr("ends at byte 2000"));
}

TEST_F(VideoInput, ADamagedFrameIsNamedWithAnyNumberOfThreads) {
  encode_disc("-vf noise=alls=20:allf=t -pix_fmt yuv420p -g 10 -crf 15 clip.mp4", 40);
  std::string bytes = read_file(folder / "clip.mp4");
  bytes.replace(bytes.size() / 2, 200, 200, '\xff');
  folder.write("damaged.mp4", bytes);
  const std::string message = failure_of("damaged.mp4", {}, 1);
  EXPECT_THAT(message, AllOf(HasSubstr("damaged.mp4, frame "), HasSubstr("is damaged")));
  EXPECT_EQ(failure_of("damaged.mp4", {}, 4), message);
  EXPECT_EQ(failure_of("damaged.mp4", {.first_frame = 30}), "no error");
}

TEST_F(VideoInput, AnyNameIsJustAName) {
  encode_disc("-pix_fmt yuv420p clip.mp4", 2);
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  for (const char* name :
       {"café 100%d.mp4", "concat:a|b.mp4", "12:30:00.mp4", "[1]*.mp4", "-", "no extension"}) {
    std::filesystem::copy_file("clip.mp4", name);
    EXPECT_EQ(open_video(*device, name, {}, 1)->info().frames(), 2) << name;
  }
  std::filesystem::current_path(before);
}

TEST_F(VideoInput, NothingOpensAConnection) {
  const int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(server, reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(server, 4), 0);
  ASSERT_EQ(getsockname(server, reinterpret_cast<sockaddr*>(&address), &size), 0);
  const std::string url = fmt::format("http://127.0.0.1:{}/clip.ts", ntohs(address.sin_port));

  folder.write("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + url + "\n#EXT-X-ENDLIST\n");
  folder.write("list.mp4", "ffconcat version 1.0\nfile '" + url + "'\n");
  EXPECT_THAT(failure_of("list.m3u8"), HasSubstr("playlist"));
  EXPECT_THAT(failure_of("list.mp4"), HasSubstr("playlist"));
  EXPECT_THAT(input_error_of([&] { open_video(*device, url, {}, 1); }), HasSubstr("only local files"));
  EXPECT_LT(accept(server, nullptr, nullptr), 0);
  close(server);
}

TEST_F(VideoInput, WhatIsNotVideoIsRefusedByName) {
  folder.write("empty.mp4", "");
  folder.write("notes.txt", std::string(5000, 'a'));
  folder.write("huge.y4m", "YUV4MPEG2 W16000 H16000 F30:1 Cmono\nFRAME\nabc");
  ASSERT_EQ(mkfifo((folder / "pipe.mp4").c_str(), 0600), 0);
  for (const char* name : {"empty.mp4", "notes.txt", "missing.mp4", "pipe.mp4"})
    EXPECT_THAT(failure_of(name), HasSubstr(name));
  EXPECT_THAT(failure_of("huge.y4m"), HasSubstr("16000x16000 passes the limit"));
}

TEST_F(VideoInput, AnExplicitGpuDecoderNeverFallsBack) {
  encode_disc("-pix_fmt yuv420p clip.mp4", 2);
  EXPECT_EQ(open("clip.mp4")->info().decoder, "software (h264)");
  EXPECT_THAT(failure_of("clip.mp4", {.decoder = Decoder::kNvdec}), HasSubstr("not a GPU"));
  EXPECT_THAT(failure_of("clip.mp4", {.decoder = Decoder::kCudacodec}), HasSubstr("cudacodec"));
}

}  // namespace
}  // namespace rpca::test

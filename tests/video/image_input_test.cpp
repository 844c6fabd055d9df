#include <fmt/core.h>
#include <tiffio.h>

#include <algorithm>

#include "host/text/natural_order.hpp"
#include "host/video/image_files.hpp"
#include "tests/video/clips.hpp"

namespace rpca::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

struct TiffStyle {
  const char* mode = "w";
  bool is_tiled = false;
  int sample_format = SAMPLEFORMAT_UINT;
  int photometric = PHOTOMETRIC_MINISBLACK;
  int orientation = ORIENTATION_TOPLEFT;
  const char* notes = "";
};

class ImageInput : public Clips {
 protected:
  static constexpr int kWidth = 21;
  static constexpr int kHeight = 19;

  static int sample(int x, int y, int page) { return 1000 * page + 30 * y + x; }

  void write_tiff(const std::string& name, int pages, const TiffStyle& style = {}) {
    TIFF* tiff = TIFFOpen((folder / name).c_str(), style.mode);
    for (int page = 0; page < pages; ++page) {
      for (const auto& [tag, value] :
           std::initializer_list<std::pair<int, int>>{{TIFFTAG_IMAGEWIDTH, kWidth},
                                                      {TIFFTAG_IMAGELENGTH, kHeight},
                                                      {TIFFTAG_BITSPERSAMPLE, 16},
                                                      {TIFFTAG_PHOTOMETRIC, style.photometric},
                                                      {TIFFTAG_SAMPLEFORMAT, style.sample_format},
                                                      {TIFFTAG_ORIENTATION, style.orientation},
                                                      {TIFFTAG_COMPRESSION, COMPRESSION_LZW}}) {
        TIFFSetField(tiff, tag, value);
      }
      TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, style.notes);
      style.is_tiled ? write_tiles(tiff, page) : write_lines(tiff, page);
      TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
  }

  static void write_lines(TIFF* tiff, int page) {
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 4);
    for (int y = 0; y < kHeight; ++y) {
      std::array<std::uint16_t, kWidth> line{};
      for (int x = 0; x < kWidth; ++x) line[x] = sample(x, y, page);
      TIFFWriteScanline(tiff, line.data(), y, 0);
    }
  }

  static void write_tiles(TIFF* tiff, int page) {
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
    TIFFSetField(tiff, TIFFTAG_TILELENGTH, 16);
    for (const auto& [left, top] : {std::pair(0, 0), {16, 0}, {0, 16}, {16, 16}}) {
      std::array<std::uint16_t, 256> tile{};
      for (int index = 0; index < 256; ++index)
        tile[index] = sample(left + index % 16, top + index / 16, page);
      TIFFWriteTile(tiff, tile.data(), left, top, 0, 0);
    }
  }

  void write_pgm(const std::string& name, int level, int width = 4) {
    folder.write(name, fmt::format("P5 {} 1 255\n{}", width, std::string(width, static_cast<char>(level))));
  }
};

TEST(NaturalOrder, CountsAsPeopleDo) {
  const std::vector<std::string> ordered = {
      "a", "a1", "A02", "a2", "a2b", "a10", "a99999999999999999999999", "B0", "b1_9", "b1_10"};
  for (std::size_t left = 0; left < ordered.size(); ++left) {
    for (std::size_t right = 0; right < ordered.size(); ++right) {
      EXPECT_EQ(natural_less(ordered[left], ordered[right]), left < right)
          << ordered[left] << " " << ordered[right];
    }
  }
}

TEST_F(ImageInput, FoldersAndPatternsAreInNaturalOrderWithoutStrays) {
  write_pgm("f%d_10.PGM", 10);
  write_pgm("f%d_2.pgm", 2);
  write_pgm("F%d_1.pgm", 1);
  write_pgm("g.pgm", 99);
  folder.write("Thumbs.db", "stray");
  folder.write("._f%d_2.pgm", "stray");
  std::filesystem::create_directory(folder / "old.png");

  const auto source = open("");
  ASSERT_EQ(source->info().frames(), 4);
  for (const auto& [frame, level] : {std::pair(3, 99), {0, 1}, {1, 2}, {2, 10}})
    EXPECT_EQ(luma(*source, frame).at(0, 0), level);
  EXPECT_THAT(source->info().warnings, Contains(HasSubstr("set 'video.frame_rate'")));
  EXPECT_EQ(open("f*.pgm")->info().frames(), 3);
  EXPECT_THAT(failure_of("*.jpg"), HasSubstr("no images"));

  write_pgm("h.pgm", 0, 8);
  EXPECT_THAT(failure_of(""), AllOf(HasSubstr("h.pgm"), HasSubstr("8x1")));
}

TEST_F(ImageInput, EveryFormatIsReadAndSixteenBitsAreKept) {
  encode_disc(
      "-vf 'format=gray16le,geq=1000+100*gt(lum(X\\,Y)\\,30000)' f%d.png -q:v 2 f%d.jpg f%d.bmp "
      "-pix_fmt rgb24 f%d.tif -pix_fmt pal8 f%d.tiff animated.gif",
      11);
  for (const char* pattern : {"*.png", "*.jpg", "*.bmp", "*.tif", "*.tiff", "animated.gif"}) {
    const auto source = open(pattern);
    ASSERT_EQ(source->info().frames(), 11) << pattern;
    const auto [x, y] = disc_centre(luma(*source, 9));
    EXPECT_NEAR(x, 29, 0.5) << pattern;
    EXPECT_NEAR(y, 40, 0.5) << pattern;
  }
  const Image deep = luma(*open("f2.png"), 0);
  EXPECT_EQ(deep.at(21, 40), 1100);
  EXPECT_EQ(deep.at(0, 0), 1000);

  for (const std::string extension : {".png", ".jpg"}) {
    const std::string whole = read_file(folder / ("f3" + extension));
    folder.write("f3" + extension, whole.substr(0, whole.size() * 3 / 4));
    EXPECT_THAT(failure_of("*" + extension), HasSubstr("f3" + extension));
  }
}

TEST_F(ImageInput, AJpegIsTurnedByItsExifData) {
  using namespace std::string_literals;
  encode_disc("-q:v 2 plain.jpg", 1);
  const std::string quarter_turn =
      "\xff\xe1\0\x22"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  folder.write("turned.jpg", read_file(folder / "plain.jpg").insert(2, quarter_turn));
  for (const char* name : {"turned.jpg", "t*.jpg"}) {
    const auto [x, y] = disc_centre(luma(*open(name), 0));
    EXPECT_NEAR(x, 79, 0.5) << name;
    EXPECT_NEAR(y, 20, 0.5) << name;
  }
}

TEST_F(ImageInput, EveryPageOfATiffIsAFrame) {
  for (const TiffStyle& style : {TiffStyle{}, TiffStyle{"wb"}, TiffStyle{"w8", true}}) {
    write_tiff("stack.tif", 5, style);
    const auto source = open("stack.tif");
    ASSERT_EQ(source->info().frames(), 5);
    for (const int page : {4, 0, 2}) {
      const Image image = luma(*source, page);
      for (int index = 0; index < kWidth * kHeight; ++index)
        ASSERT_EQ(image.samples[index], sample(index % kWidth, index / kWidth, page));
    }
  }
  write_tiff("stack2.tif", 3);
  EXPECT_EQ(open("")->info().frames(), 8);
}

TEST_F(ImageInput, TiffTagsAreHonoured) {
  write_tiff("signed.tif", 1, {.sample_format = SAMPLEFORMAT_INT});
  EXPECT_EQ(luma(*open("signed.tif"), 0).at(3, 0), 32768 + 3);
  write_tiff("white.tif", 1, {.photometric = PHOTOMETRIC_MINISWHITE});
  EXPECT_EQ(luma(*open("white.tif"), 0).at(3, 0), 65535 - 3);
  write_tiff("turned.tif", 1, {.orientation = ORIENTATION_RIGHTTOP});
  EXPECT_EQ(luma(*open("turned.tif"), 0).at(0, 1), sample(1, kHeight - 1, 0));
  write_tiff("timed.tif", 2, {.notes = "ImageJ=1.53\nimages=2\nfinterval=0.25\n"});
  EXPECT_EQ(open("timed.tif")->info().times[1], 0.25);
  write_tiff("float.tif", 1, {.sample_format = SAMPLEFORMAT_IEEEFP});
  EXPECT_THAT(failure_of("float.tif"), HasSubstr("floating-point"));
}

TEST_F(ImageInput, AnImageJIntervalCountsInItsOwnUnit) {
  const auto timed = [&](const std::string& unit) {
    const std::string notes = "ImageJ=1.53\nimages=2\nfinterval=2.5\ntunit=" + unit + "\nloop=false\n";
    write_tiff("timed.tif", 2, {.notes = notes.c_str()});
    return open("timed.tif")->info();
  };
  const std::vector<std::pair<std::string, double>> units = {
      {"ms", 1e-3},   {"msec", 1e-3}, {"\\u00B5s", 1e-6}, {"s", 1},
      {"Seconds", 1}, {"min", 60},    {"hours", 3600}};
  for (const auto& [unit, seconds] : units) {
    const VideoInfo info = timed(unit);
    EXPECT_DOUBLE_EQ(info.times[1], 2.5 * seconds) << unit;
    EXPECT_THAT(info.warnings, testing::IsEmpty()) << unit;
  }
  for (const char* unit : {"frame", "steps"})
    EXPECT_THAT(timed(unit).warnings, Contains(HasSubstr("no timestamps"))) << unit;
}

TEST_F(ImageInput, AShortStackIsNotTakenForAWholeOne) {
  write_tiff("stack.tif", 10);
  const std::string whole = read_file(folder / "stack.tif");
  folder.write("cut.tif", whole.substr(0, whole.size() * 55 / 100));
  EXPECT_THAT(failure_of("cut.tif"), HasSubstr("after 5 frames"));
  write_tiff("large.tif", 1, {.notes = "ImageJ=1.53\nimages=9000\n"});
  EXPECT_THAT(failure_of("large.tif"), HasSubstr("9000 images"));
}

TEST_F(ImageInput, APrintResolutionDoesNotStretchASingleImage) {
  for (const std::string name : {"one.png", "one.jpg"}) {
    encode_disc("-vf setsar=3 " + name, 1);
    EXPECT_EQ(open(name)->info().width, 160) << name;
  }
}

TEST_F(ImageInput, ImagesWithoutExtensionsCountUnlessTheyAreStrays) {
  encode_disc("-f gif a.happy", 1);
  std::filesystem::copy_file(folder / "a.happy", folder / "a.sad");
  std::filesystem::copy_file(folder / "a.happy", folder / "b.gif");
  folder.write("Readme", "GIF files");
  EXPECT_EQ(list_images(folder.path()).size(), 3);
  std::filesystem::copy_file(folder / "a.happy", folder / "c.gif");
  EXPECT_EQ(list_images(folder.path()).size(), 2);
}

}  // namespace
}  // namespace rpca::test

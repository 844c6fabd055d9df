#include "host/video/codecs/tiff_file.hpp"

#include <fmt/core.h>
#include <tiffio.h>

#include <cstring>
#include <fstream>

#include "host/text/text.hpp"
#include "host/video/codecs/demuxer.hpp"

namespace rpca {
namespace {

/// Eight bytes for each pixel of the largest picture.
constexpr Index kLargestBlockBytes = 8 * kMostPixels;

int keep_error(TIFF* /*tiff*/, void* error, const char* /*module*/, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  *static_cast<std::string*>(error) = text.data();
  return 1;
}

int ignore_warning(TIFF* /*tiff*/, void* /*unused*/, const char* /*module*/, const char* /*format*/,
                   va_list /*arguments*/) {
  return 1;
}

/// The rest of the line that starts with "key=", or nothing.
std::string noted_text(const std::string& notes, const std::string& key) {
  const std::size_t place = notes.find("\n" + key + "=");
  if (place == std::string::npos) return {};
  const std::size_t start = place + key.size() + 2;
  return notes.substr(start, notes.find_first_of("\r\n", start) - start);
}

/// 0 unless it is there. The locale of a program that embeds this library does not count.
double noted_number(const std::string& notes, const std::string& key) {
  double number = 0;
  return read_whole(noted_text(notes, key), number) ? number : 0;
}

/// ImageJ's unit of time is free text, with escapes for what is not ASCII. 0 if it is unknown.
double seconds_in(std::string unit) {
  constexpr std::array<std::pair<std::string_view, double>, 7> kUnits = {
      {{" ns nsec nanosecond ", 1e-9},
       {R"( us usec \u00b5s \u00b5sec \u03bcs \u03bcsec microsec microsecond )", 1e-6},
       {" ms msec millisec millisecond ", 1e-3},
       {" s sec second ", 1},
       {" m min minute ", 60},
       {" h hr hour ", 3600},
       {" d day ", 86400}}};
  unit = unit.empty() ? "sec" : lower_case(unit);
  const auto lists = [](std::string_view names, const std::string& name) {
    return names.find(' ' + name + ' ') != std::string_view::npos;
  };
  for (const auto& [names, seconds] : kUnits) {
    const bool may_be_plural = unit.size() > 2 && unit.ends_with('s');
    if (lists(names, unit) || (may_be_plural && lists(names, unit.substr(0, unit.size() - 1))))
      return seconds;
  }
  return 0;
}

void read_imagej_notes(const std::string& notes, TiffPages& pages) {
  const double interval = noted_number(notes, "finterval") * seconds_in(noted_text(notes, "tunit"));
  if (std::isnormal(interval) && interval > 0) pages.frame_rate = 1 / interval;
  // Above 4 GB, ImageJ lists only the first page.
  if (const double images = noted_number(notes, "images");
      images > static_cast<double>(pages.offsets.size())) {
    pages.damage = fmt::format("ImageJ noted {} images; save a stack above 4 GB as BigTIFF", images);
  }
  if (noted_number(notes, "channels") > 1 ||
      (noted_number(notes, "slices") > 1 && noted_number(notes, "frames") > 1)) {
    pages.warnings.emplace_back(
        "it is a hyperstack, and every channel and slice is read as a frame: save one alone");
  }
}

/// The eight values of the Orientation tag, from 1.
constexpr std::array<Orientation, 8> kOrientations = {{{false, false, false},
                                                       {false, true, false},
                                                       {false, true, true},
                                                       {false, false, true},
                                                       {true, false, false},
                                                       {true, true, false},
                                                       {true, true, true},
                                                       {true, false, true}}};

}  // namespace

bool is_tiff(const std::filesystem::path& file) {
  using namespace std::string_literals;
  std::string start(4, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "II*\0"s || start == "MM\0*"s || start == "II+\0"s || start == "MM\0+"s;
}

std::string tiff_version() {
  const std::string notice = TIFFGetVersion();
  return notice.substr(0, notice.find('\n'));
}

TiffFile::TiffFile(std::filesystem::path file) : file_(std::move(file)), tiff_(nullptr, TIFFClose) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_error, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), ignore_warning, nullptr);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kLargestBlockBytes);
  // Not mapped, or a long stack would count as memory in use.
  tiff_.reset(TIFFOpenExt(file_.c_str(), "rm", options.get()));
  if (!tiff_) refuse(error_);
}

template <class T>
T TiffFile::field(std::uint32_t tag) const {
  T value{};
  TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
  return value;
}

void TiffFile::refuse(const std::string& cause) const {
  throw InputError(fmt::format("{}: cannot read the TIFF file ({}): save it again with 8 or 16 bits",
                               file_.string(), cause));
}

TiffPages TiffFile::list_pages() {
  TiffPages pages;
  const char* description = field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string notes = description == nullptr ? "" : description;
  if (field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT) {
    pages.warnings.emplace_back("its samples are signed, and are read with half their range added");
  }
  while (true) {
    if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
      pages.offsets.push_back(TIFFCurrentDirOffset(tiff_.get()));
    }
    if (TIFFLastDirectory(tiff_.get()) != 0) break;
    if (TIFFReadDirectory(tiff_.get()) == 0) {
      pages.damage = error_.empty() ? "its list of pages is broken" : error_;
      break;
    }
  }
  if (pages.offsets.empty()) refuse("it holds only thumbnails");
  if (notes.starts_with("ImageJ=")) read_imagej_notes(notes, pages);
  return pages;
}

RawPicture TiffFile::read_page(std::uint64_t offset) {
  if (TIFFSetSubDirectory(tiff_.get(), offset) == 0) refuse(error_);
  RawPicture picture;
  picture.width = field<std::uint32_t>(TIFFTAG_IMAGEWIDTH);
  picture.height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  check_picture_size(file_, picture.width, picture.height);
  picture.orientation = kOrientations[clamped<int>(field<std::uint16_t>(TIFFTAG_ORIENTATION), 1, 8) - 1];

  const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int channels = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  const int colours = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const bool is_gray = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;
  const bool is_packed = channels == 1 || field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG;
  const bool is_plain =
      is_packed && (is_gray ? channels <= 2 : colours == PHOTOMETRIC_RGB && (channels == 3 || channels == 4));
  if (field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_IEEEFP)
    refuse("its samples are floating-point");
  if (is_plain && (bits == 8 || bits == 16)) {
    picture.bit_depth = bits;
    picture.model = is_gray ? ColourModel::kGray : ColourModel::kRgb;
    read_samples(picture, channels);
  } else if (bits <= 8 && (!is_gray || channels <= 2)) {
    read_as_rgba(picture);
  } else {
    refuse(fmt::format("it has {} channels of {} bits{}", channels, bits,
                       is_packed ? "" : " in separate planes"));
  }
  picture.channels = {{{0, 0}, {0, 1}, {0, 2}}};
  return picture;
}

void TiffFile::read_samples(RawPicture& picture, int channels) {
  const Index pixel_bytes = Index{channels} * picture.bit_depth / 8;
  const Index pitch = picture.width * pixel_bytes;
  pixels_.resize(ceil_div(pitch * picture.height, kBytes<std::uint32_t>));
  auto* bytes = reinterpret_cast<char*>(pixels_.data());
  picture.planes[0] = {bytes, pitch, channels};

  if (TIFFIsTiled(tiff_.get()) != 0) {
    read_tiles(picture, pixel_bytes);
  } else {
    const Index strip_lines = clamped<Index>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), 1, picture.height);
    for (Index top = 0; top < picture.height; top += strip_lines) {
      const Index size = lesser(strip_lines, picture.height - top) * pitch;
      if (TIFFReadEncodedStrip(tiff_.get(), top / strip_lines, bytes + top * pitch, size) != size)
        refuse(error_);
    }
  }

  // Flipping the top bit makes a signed sample unsigned, and flipping all turns white-is-zero around.
  std::uint32_t flips = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE ? ~0U : 0;
  if (field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT)
    flips ^= picture.bit_depth == 8 ? 0x80808080 : 0x80008000;
  if (flips == 0) return;
  for (std::uint32_t& word : pixels_) word ^= flips;
}

void TiffFile::read_tiles(const RawPicture& picture, Index pixel_bytes) {
  const Index tile_width = field<std::uint32_t>(TIFFTAG_TILEWIDTH);
  const Index tile_height = field<std::uint32_t>(TIFFTAG_TILELENGTH);
  check_picture_size(file_, tile_width, tile_height);
  std::vector<char> tile(tile_width * tile_height * pixel_bytes);
  auto* bytes = reinterpret_cast<char*>(pixels_.data());
  for (Index top = 0; top < picture.height; top += tile_height) {
    for (Index left = 0; left < picture.width; left += tile_width) {
      const std::uint32_t number = TIFFComputeTile(tiff_.get(), left, top, 0, 0);
      if (TIFFReadEncodedTile(tiff_.get(), number, tile.data(), std::ssize(tile)) != std::ssize(tile))
        refuse(error_);
      for (Index line = 0; line < lesser(tile_height, picture.height - top); ++line) {
        std::memcpy(bytes + ((top + line) * picture.width + left) * pixel_bytes,
                    &tile[line * tile_width * pixel_bytes],
                    lesser(tile_width, picture.width - left) * pixel_bytes);
      }
    }
  }
}

void TiffFile::read_as_rgba(RawPicture& picture) {
  pixels_.resize(picture.width * picture.height);
  // Asking for the file's own orientation leaves the lines as they are stored.
  if (TIFFReadRGBAImageOriented(tiff_.get(), picture.width, picture.height, pixels_.data(),
                                field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) == 0) {
    refuse(error_);
  }
  picture.model = ColourModel::kRgb;
  picture.planes[0] = {pixels_.data(), picture.width * 4, 4};
}

}  // namespace rpca

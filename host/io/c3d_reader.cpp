#include "host/io/c3d_reader.hpp"

#include <fmt/core.h>

#ifdef RPCA_EZC3D
#include <ezc3d/Data.h>
#include <ezc3d/Header.h>
#include <ezc3d/Parameters.h>
#include <ezc3d/ezc3d.h>

#include <cmath>
#include <cstring>

#include "host/io/cell_text.hpp"
#include "host/io/file.hpp"
#endif

namespace rpca {

#ifdef RPCA_EZC3D
namespace {

/// The frames that the header promises. ezc3d returns a file that was cut short as if it were whole.
Index promised_frames(std::string_view bytes) {
  constexpr std::size_t kBlock = 512;
  constexpr std::uint16_t kKey = 0x50;
  constexpr std::uint16_t kTooManyToCount = 0xFFFF;
  struct {
    std::uint16_t key, points, analogs, first_frame, last_frame, gap, scale_low, scale_high, data_block;
  } header{};
  if (bytes.size() >= kBlock) std::memcpy(&header, bytes.data(), sizeof header);
  if (header.key >> 8 != kKey) throw Error("it does not start as a C3D file does");
  if (header.points == 0) throw Error("it holds no points");
  if (bytes.size() + kBlock <= header.data_block * kBlock) throw Error("it ends before its first frame");
  return header.last_frame == kTooManyToCount ? 0 : header.last_frame - header.first_frame + 1;
}

PointFile convert(const ezc3d::c3d& c3d) {
  PointFile file{.geometry = Geometry::kSpace, .labels = c3d.pointNames()};
  file.labels.resize(c3d.header().nb3dPoints());
  if (c3d.header().frameRate() > 0) file.recording.rate = c3d.header().frameRate();
  const auto& units = c3d.parameters().group("POINT").parameter("UNITS").valuesAsString();
  if (!units.empty()) file.recording.unit = trim_cell(units.front());

  auto frame = static_cast<Index>(c3d.header().firstFrame());
  for (const ezc3d::DataNS::Frame& data : c3d.data().frames()) {
    const std::size_t before = file.detections.size();
    for (int label = 0; label < std::ssize(file.labels); ++label) {
      const auto& point = data.points().point(label);
      const Coordinates at{point.x(), point.y(), point.z()};
      if (point.residual() < 0 || !std::isfinite(at[0] + at[1] + at[2]) || at == Coordinates{}) continue;
      file.detections.push_back({frame, at, 0, label});
    }
    if (file.detections.size() == before) file.empty_frames.push_back(frame);
    ++frame;
  }
  return file;
}

}  // namespace

PointFile read_c3d(const std::filesystem::path& path) {
  const MappedFile file(path);
  try {
    const Index promised = promised_frames(file.bytes());
    const ezc3d::c3d c3d(path.string());
    const auto frames = static_cast<Index>(c3d.data().nbFrames());
    if (frames < promised) throw Error(fmt::format("it ends after {} of its {} frames", frames, promised));
    return convert(c3d);
  } catch (const std::exception& error) {
    throw InputError(
        fmt::format("{}: cannot read the C3D file: {}; export it again", path.string(), error.what()));
  }
}
#else
PointFile read_c3d(const std::filesystem::path& path) {
  throw InputError(
      fmt::format("{}: reading C3D needs the ezc3d library, which this build lacks; run scripts/get-ezc3d "
                  "and build again, or export the file as TRC",
                  path.string()));
}
#endif

}  // namespace rpca

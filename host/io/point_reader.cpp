#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/io/c3d_reader.hpp"
#include "host/io/points.hpp"
#include "host/io/table_reader.hpp"
#include "host/text/text.hpp"
#include "kernels/core/thread_pool.hpp"

namespace rpca {
namespace {

using Columns = std::vector<std::size_t>;

/// Nothing if all the cells are empty, which is how files show a hidden point.
std::optional<Coordinates> read_coordinates(const TableReader& table, const Columns& columns) {
  constexpr double kLargest = 1e30;
  Coordinates at{};
  std::size_t missing = 0;
  for (std::size_t axis = 0; axis < columns.size(); ++axis) {
    at[axis] = table.number(columns[axis]);
    missing += std::isnan(at[axis]) ? 1 : 0;
    if (std::abs(at[axis]) > kLargest)
      table.refuse("a coordinate is beyond 1e30; leave a missing point empty");
  }
  if (missing == columns.size()) return std::nullopt;
  if (missing > 0) table.refuse("a point lacks some of its coordinates; give all of them, or none");
  return at;
}

PointFile read_csv(TableReader table, std::size_t frame_column, const Columns& columns,
                   std::optional<std::size_t> label_column) {
  PointFile file{.geometry = columns.size() == 3 ? Geometry::kSpace : Geometry::kPlane};
  std::map<std::string, int> labels;
  file.detections.reserve(table.count_lines());
  while (table.next_row()) {
    const Index frame = table.integer(frame_column);
    int label = -1;
    if (label_column) {
      const auto [entry, is_new] = labels.emplace(table.text(*label_column), labels.size());
      if (entry->first.empty()) table.refuse("the particle is empty; name it, or delete the row");
      if (is_new) file.labels.push_back(entry->first);
      label = entry->second;
    }
    if (const std::optional<Coordinates> at = read_coordinates(table, columns)) {
      file.detections.push_back({frame, *at, 0, label});
    } else {
      file.empty_frames.push_back(frame);
    }
  }
  return file;
}

PointFile read_unlabelled_csv(const TableReader& table, std::size_t frame_column, const Columns& columns,
                              int threads) {
  const std::vector<TableReader> tables = table.divide(threads);
  std::vector<PointFile> parts(tables.size());
  ThreadPool(static_cast<int>(parts.size())).run(std::ssize(parts), [&](Index part) {
    parts[part] = read_csv(tables[part], frame_column, columns, std::nullopt);
  });
  if (parts.size() == 1) return std::move(parts.front());
  PointFile file{.geometry = parts.front().geometry};
  std::size_t points = 0;
  for (const PointFile& part : parts) points += part.detections.size();
  file.detections.reserve(points);
  for (const PointFile& part : parts) {
    file.detections.insert(file.detections.end(), part.detections.begin(), part.detections.end());
    file.empty_frames.insert(file.empty_frames.end(), part.empty_frames.begin(), part.empty_frames.end());
  }
  return file;
}

/// TRC and MOTChallenge count frames from 1, though some programs write them from 0.
void count_frames_from_zero(PointFile& file) {
  const bool has_zero = std::ranges::find(file.detections, 0, &Detection::frame) != file.detections.end() ||
                        std::ranges::find(file.empty_frames, 0) != file.empty_frames.end();
  file.recording.frame_base = has_zero ? 0 : 1;
  for (Detection& detection : file.detections) detection.frame -= file.recording.frame_base;
  for (Index& frame : file.empty_frames) frame -= file.recording.frame_base;
}

/// frame, id, left, top, width, height, confidence, and more that is not used.
PointFile read_mot(TableReader& table) {
  PointFile file{.geometry = Geometry::kBoxes};
  const Columns columns{2, 3, 4, 5};
  Index flat = 0;
  while (table.next_row()) {
    const Index frame = table.integer(0);
    table.integer(1);
    const std::optional<Coordinates> box = read_coordinates(table, columns);
    if (!box) table.refuse("the row has no box; write frame,id,left,top,width,height,confidence");
    const auto [left, top, width, height] = *box;
    if (width < 0 || height < 0) table.refuse("a box's width and height cannot be negative");
    const double confidence = table.number(6);
    if (width == 0 || height == 0) {
      ++flat;
      continue;
    }
    file.detections.push_back({frame,
                               {left + width / 2, top + height / 2, width, height},
                               std::isnan(confidence) ? 1 : static_cast<float>(confidence)});
  }
  if (flat > 0) file.warnings.push_back(fmt::format("boxes without an area were left out: {}", flat));
  count_frames_from_zero(file);
  return file;
}

/// Reads the row under "DataRate CameraRate NumFrames NumMarkers Units", and returns the number of frames.
double read_trc_settings(TableReader& table, Recording& recording) {
  table.set_width(std::numeric_limits<std::size_t>::max());
  table.next_row();
  // Some programs pad this row with extra tabs.
  Columns filled;
  for (std::size_t column = 0; column < table.cells(); ++column) {
    if (!table.text(column).empty()) filled.push_back(column);
  }
  if (filled.size() < 5) table.refuse("expected DataRate, CameraRate, NumFrames, NumMarkers and Units");
  if (table.number(filled[0]) > 0) recording.rate = table.number(filled[0]);
  recording.unit = table.text(filled[4]);
  return table.number(filled[2]);
}

PointFile read_trc(TableReader& table) {
  PointFile file{.geometry = Geometry::kSpace};
  const double promised = read_trc_settings(table, file.recording);
  if (!table.find_header({"frame#", "time"})) table.refuse("no row of Frame#, Time and marker names follows");
  for (std::size_t column = 2; column < table.cells(); ++column) {
    if (!table.text(column).empty()) file.labels.push_back(table.text(column));
  }
  table.set_width(2 + 3 * file.labels.size());

  Index rows = 0;
  Columns columns(3);
  while (table.next_row()) {
    if (rows == 0 && (table.text(0).empty() || table.text(0).starts_with('X'))) continue;
    const Index frame = table.integer(0);
    if (rows++ == 0 && file.recording.rate && !std::isnan(table.number(1))) {
      file.recording.start_time =
          table.number(1) - static_cast<double>(std::max<Index>(frame - 1, 0)) / *file.recording.rate;
    }
    const std::size_t before = file.detections.size();
    for (std::size_t label = 0; 2 + 3 * label < table.cells(); ++label) {
      columns = {2 + 3 * label, 3 + 3 * label, 4 + 3 * label};
      const std::optional<Coordinates> at = read_coordinates(table, columns);
      // Some systems write a hidden marker as zeros.
      if (at && *at != Coordinates{}) file.detections.push_back({frame, *at, 0, static_cast<int>(label)});
    }
    if (file.detections.size() == before) file.empty_frames.push_back(frame);
  }
  if (static_cast<double>(rows) < promised) {
    table.refuse(fmt::format("the file ends after {} of its {} frames; export it again, or correct NumFrames",
                             rows, promised));
  }
  count_frames_from_zero(file);
  return file;
}

PointFile read_table(const std::filesystem::path& path, PointLabels labels, int threads) {
  TableReader table(path);
  if (table.find_header({"datarate", "numframes"})) return read_trc(table);
  const bool may_be_mot = labels == PointLabels::kIgnored;
  if (may_be_mot && table.find_header({"frame", "id", "bb_left", "bb_top"})) return read_mot(table);
  if (table.find_header({"frame", "x", "y"})) {
    Columns columns{table.required_column("x"), table.required_column("y")};
    if (table.column("z")) columns.push_back(table.required_column("z"));
    const std::size_t frame = table.required_column("frame");
    return labels == PointLabels::kRequired
               ? read_csv(table, frame, columns, table.required_column("particle"))
               : read_unlabelled_csv(table, frame, columns, threads);
  }
  // A table with other names for its columns is not a list of boxes.
  for (const std::string_view name : {"frame", "x", "y"}) {
    if (!table.find_header({name})) continue;
    for (const std::string_view needed : {"frame", "x", "y"}) table.required_column(needed);
  }
  if (may_be_mot && table.find_numbers(6)) return read_mot(table);
  throw InputError(fmt::format("{}: found no header; start the table with the line {}", path.string(),
                               labels == PointLabels::kRequired
                                   ? "frame,particle,x,y or frame,particle,x,y,z, or give a TRC or C3D file"
                                   : "frame,x,y or frame,x,y,z, or give a MOTChallenge, TRC or C3D file"));
}

}  // namespace

PointFile read_points(const std::filesystem::path& path, PointLabels labels, int threads) {
  PointFile file = has_extension(path, {".c3d"}) ? read_c3d(path) : read_table(path, labels, threads);
  file.name = path.string();
  if (file.detections.empty()) throw InputError(file.name + ": the file holds no points");
  return file;
}

}  // namespace rpca

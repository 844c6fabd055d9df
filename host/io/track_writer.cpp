#include "host/io/track_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "host/io/csv_writer.hpp"
#include "host/io/text_blocks.hpp"

namespace rpca {
namespace {

/// Enough work to hand to a thread, and text that stays in its cache.
constexpr Index kPointsPerBlock = 4096;

struct PointPlace {
  int step;
  int track;
};

/// Every point, in order of step and then of track.
std::vector<PointPlace> in_order_of_step(const LinkedTracks& tracks) {
  std::vector<std::size_t> starts(tracks.timeline.steps + 1);
  for (const LinkedTrack& track : tracks.tracks) {
    require(track.first_step + std::ssize(track.points) <= tracks.timeline.steps,
            "tracks within their timeline");
    for (std::size_t k = 0; k < track.points.size(); ++k) ++starts[track.first_step + k + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<PointPlace> places(starts.back());
  for (int number = 0; number < std::ssize(tracks.tracks); ++number) {
    const LinkedTrack& track = tracks.tracks[number];
    for (int step = track.first_step; step - track.first_step < std::ssize(track.points); ++step)
      places[starts[step]++] = {step, number};
  }
  return places;
}

/// Null if the track has no position at that step.
const LinkedPoint* known_point(const LinkedTrack& track, Index step) {
  const Index place = step - track.first_step;
  if (place < 0 || place >= std::ssize(track.points)) return nullptr;
  return track.points[place].status == SampleStatus::kLost ? nullptr : &track.points[place];
}

/// TRC has no quoting, and spreadsheets open it.
std::string trc_cell(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == '"'; }, '_');
  return text.find_first_of("=+-@#") == 0 ? '_' + text : text;
}

/// The columns `before`, then those of the coordinates, then those `after`.
std::vector<std::string> columns_of(std::vector<std::string> before, Geometry geometry,
                                    const std::vector<std::string>& after) {
  before.insert(before.end(), {"x", "y"});
  if (geometry == Geometry::kSpace) before.emplace_back("z");
  if (geometry == Geometry::kBoxes) before.insert(before.end(), {"width", "height"});
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

/// Calls use(x, y, ...) with as many coordinates as the geometry has.
template <class Use>
void with_coordinates(Geometry geometry, const Coordinates& at, Use use) {
  if (geometry == Geometry::kPlane) use(at[0], at[1]);
  if (geometry == Geometry::kSpace) use(at[0], at[1], at[2]);
  if (geometry == Geometry::kBoxes) use(at[0], at[1], at[2], at[3]);
}

}  // namespace

void write_tracks_csv(const std::filesystem::path& path, const LinkedTracks& tracks, int threads) {
  const std::vector<std::string> columns =
      columns_of({"frame", "particle"}, tracks.geometry, {"status", "score"});
  const std::vector<PointPlace> places = in_order_of_step(tracks);
  const auto text_of = [&](Index first, Index end) {
    CsvRows rows(columns.size());
    for (const PointPlace& place : std::span(places).subspan(first, end - first)) {
      const LinkedTrack& track = tracks.tracks[place.track];
      const LinkedPoint& point = track.points[place.step - track.first_step];
      with_coordinates(tracks.geometry, point.at, [&](auto... at) {
        rows.row(tracks.timeline.frame(place.step), track.name, at..., status_name(point.status),
                 point.score);
      });
    }
    return std::move(rows.text());
  };
  write_blocks(path, csv_header(columns), std::ssize(places), kPointsPerBlock, threads, text_of);
}

void write_points_csv(const std::filesystem::path& path, Geometry geometry,
                      const std::vector<Detection>& points) {
  CsvWriter table(path, columns_of({"frame"}, geometry, {}));
  for (const Detection& point : points) {
    with_coordinates(geometry, point.at, [&](auto... at) { table.row(point.frame, at...); });
  }
  table.finish();
}

void write_tracks_mot(const std::filesystem::path& path, const LinkedTracks& tracks,
                      const Recording& recording, int threads) {
  const std::vector<PointPlace> places = in_order_of_step(tracks);
  const auto text_of = [&](Index first, Index end) {
    std::string text;
    for (const PointPlace& place : std::span(places).subspan(first, end - first)) {
      const LinkedPoint* point = known_point(tracks.tracks[place.track], place.step);
      if (point == nullptr) continue;
      text +=
          fmt::format("{},{},", tracks.timeline.frame(place.step) + recording.frame_base, place.track + 1);
      const auto [x, y, third, fourth] = point->at;
      text += tracks.geometry == Geometry::kBoxes
                  ? fmt::format("{:.7g},{:.7g},{:.7g},{:.7g},{},-1,-1,-1\n", x - third / 2, y - fourth / 2,
                                third, fourth, point->score)
                  : fmt::format("-1,-1,-1,-1,{},{},{},{}\n", point->score, x, y, third);
    }
    return text;
  };
  write_blocks(path, "", std::ssize(places), kPointsPerBlock, threads, text_of);
}

void write_tracks_trc(const std::filesystem::path& path, const LinkedTracks& tracks,
                      const Recording& recording, int threads) {
  const Timeline& timeline = tracks.timeline;
  const double rate = recording.rate.value_or(0);
  require(rate > 0 && !recording.unit.empty(), "a rate and a unit");
  std::string head = fmt::format(
      "PathFileType\t4\t(X/Y/Z)\t{0}\n"
      "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames\n"
      "{1}\t{1}\t{2}\t{3}\t{4}\t{1}\t{5}\t{2}\nFrame#\tTime",
      path.filename().string(), rate, timeline.steps, tracks.tracks.size(), trc_cell(recording.unit),
      timeline.first_frame + recording.frame_base);
  for (const LinkedTrack& track : tracks.tracks) head += '\t' + trc_cell(track.name) + "\t\t";
  head += "\n\t";
  for (std::size_t number = 1; number <= tracks.tracks.size(); ++number)
    head += fmt::format("\tX{0}\tY{0}\tZ{0}", number);
  head += "\n\n";

  const double start = recording.start_time + static_cast<double>(timeline.first_frame) / rate;
  const auto text_of = [&](Index first, Index end) {
    std::string text;
    for (Index step = first; step < end; ++step) {
      text += fmt::format("{}\t{:.6f}", timeline.frame(step) + recording.frame_base,
                          start + static_cast<double>(step) / rate);
      for (const LinkedTrack& track : tracks.tracks) {
        const LinkedPoint* point = known_point(track, step);
        text += point == nullptr ? "\t\t\t"
                                 : fmt::format("\t{}\t{}\t{}", point->at[0], point->at[1],
                                               tracks.geometry == Geometry::kSpace ? point->at[2] : 0);
      }
      text += '\n';
    }
    return text;
  };
  write_blocks(path, head, timeline.steps, ceil_div(kPointsPerBlock, std::ssize(tracks.tracks) + 1), threads,
               text_of);
}

}  // namespace rpca

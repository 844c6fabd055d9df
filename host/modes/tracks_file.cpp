#include "host/modes/tracks_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "host/config/option_set.hpp"
#include "host/io/table_reader.hpp"
#include "kernels/core/thread_pool.hpp"

namespace rpca {
namespace {

using Samples = std::vector<TrackSample>;
/// By camera, then by particle.
using Tracks = std::map<Index, std::map<Index, Samples>>;

SampleStatus parse_status(const TableReader& table, std::size_t column) {
  std::string word = table.text(column);
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (word == "measured" || word.empty()) return SampleStatus::kMeasured;
  if (word == "predicted") return SampleStatus::kPredicted;
  if (word != "lost")
    table.refuse(fmt::format("the status is '{}': use measured, predicted or lost", table.text(column)));
  return SampleStatus::kLost;
}

Tracks read_rows(TableReader& table, bool reads_times) {
  using Column = std::optional<std::size_t>;
  const std::size_t frame = table.required_column("frame");
  const std::size_t x = table.required_column("x");
  const std::size_t y = table.required_column("y");
  const std::size_t steady_x = table.column("steady_x").value_or(x);
  const std::size_t steady_y = table.column("steady_y").value_or(y);
  const Column time = reads_times ? table.column("time") : std::nullopt;
  const Column camera = table.column("camera");
  const Column particle = table.column("particle");
  const Column status = table.column("status");
  const Column spin = table.column("spin");

  Tracks tracks;
  while (table.next_row()) {
    TrackSample sample{.frame = table.integer(frame),
                       .time = time ? table.number(*time) : 0,
                       .x = table.number(x),
                       .y = table.number(y),
                       .steady_x = table.number(steady_x),
                       .steady_y = table.number(steady_y),
                       .status = status ? parse_status(table, *status) : SampleStatus::kMeasured,
                       .spin = spin ? table.number(*spin) : kUnknown};
    if (std::isnan(sample.steady_x + sample.steady_y)) sample.status = SampleStatus::kLost;
    if (std::isnan(sample.time)) {
      if (sample.status == SampleStatus::kLost) continue;
      table.refuse("the time is empty: fill it in, or give --frame-rate");
    }
    tracks[camera ? table.integer(*camera) : 0][particle ? table.integer(*particle) : 0].push_back(sample);
  }
  return tracks;
}

Tracks read_in_parts(const TableReader& table, bool reads_times, int threads) {
  if (reads_times && !table.column("time"))
    table.refuse("there is no time column: add one in seconds, or give --frame-rate");
  std::vector<TableReader> tables = table.divide(threads);
  std::vector<Tracks> parts(tables.size());
  ThreadPool(static_cast<int>(parts.size())).run(std::ssize(parts), [&](Index part) {
    parts[part] = read_rows(tables[part], reads_times);
  });
  Tracks tracks = std::move(parts.front());
  for (const Tracks& part : std::span(parts).subspan(1)) {
    for (const auto& [camera, particles] : part) {
      for (const auto& [particle, samples] : particles)
        std::ranges::copy(samples, std::back_inserter(tracks[camera][particle]));
    }
  }
  return tracks;
}

/// Sorts the samples, and checks that frames and times rise together.
void put_in_order(Samples& samples, const std::string& where) {
  if (!std::ranges::is_sorted(samples, {}, &TrackSample::frame))
    std::ranges::stable_sort(samples, {}, &TrackSample::frame);
  for (std::size_t i = 1; i < samples.size(); ++i) {
    if (samples[i].frame == samples[i - 1].frame) {
      throw InputError(
          fmt::format("{} has frame {} twice: keep one recording to a file, and tell its tracks apart by the "
                      "columns camera and particle",
                      where, samples[i].frame));
    }
    if (samples[i].time < samples[i - 1].time) {
      throw InputError(
          fmt::format("{} goes back in time at frame {}: correct the times, or give --frame-rate", where,
                      samples[i].frame));
    }
  }
  if (samples.size() > 1 && samples.back().time == samples.front().time) {
    throw InputError(
        fmt::format("{} has the same time in every frame: correct the times, or give --frame-rate", where));
  }
}

}  // namespace

void declare(OptionSet& set, TracksFileOptions& options) {
  set.add("particle", options.particle, "The particle to analyse. auto is the lowest number in each camera.");
  set.add("frame_rate", options.frame_rate,
          "Frames a second, in place of the time column: one value, or one for each camera.")
      .above(0);
}

std::vector<CameraTrack> read_tracks(const std::filesystem::path& path, const TracksFileOptions& options,
                                     const std::function<void(const std::string&)>& warn, int threads) {
  const std::string file = path.string();
  const std::vector<double>& rates = options.frame_rate;
  TableReader table(path);
  if (!table.find_header({"frame", "x", "y"})) {
    throw InputError(file +
                     ": no row names the columns frame, x and y: give the tracks.csv that `track` wrote, or "
                     "a table like it");
  }
  if (table.column("z")) warn(file + ": the analysis takes x and y, and leaves z out");
  Tracks tracks = read_in_parts(table, rates.empty(), threads);
  if (tracks.empty()) throw InputError(file + ": the table has no rows: give one with a track in it");
  if (rates.size() > 1 && rates.size() != tracks.size()) {
    throw InputError(
        fmt::format("'frame_rate' has {} values for {} camera(s): give one for all, or one for each",
                    rates.size(), tracks.size()));
  }

  std::vector<CameraTrack> cameras;
  for (auto& [number, particles] : tracks) {
    const Index particle = options.particle.value_or(particles.begin()->first);
    if (!options.particle && particles.size() > 1) {
      warn(fmt::format("{} holds several particles, and number {} is analysed: set 'particle' for another",
                       file, particle));
    }
    CameraTrack camera{.samples = std::move(particles[particle])};
    if (number != std::ssize(cameras)) camera.name = fmt::format("number {} in the table", number);
    if (!rates.empty()) {
      for (TrackSample& sample : camera.samples)
        sample.time = static_cast<double>(sample.frame) / rates[std::min(cameras.size(), rates.size() - 1)];
    }
    put_in_order(camera.samples, fmt::format("{}: particle {} of camera {}", file, particle, number));
    cameras.push_back(std::move(camera));
  }
  if (std::ranges::all_of(cameras, [](const CameraTrack& camera) { return camera.samples.empty(); })) {
    throw InputError(fmt::format("{}: there is no particle {}: set 'particle' to one that the table has",
                                 file, options.particle.value_or(0)));
  }
  return cameras;
}

}  // namespace rpca

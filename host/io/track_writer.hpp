#pragma once

// Each writes its rows in order of frame. The bytes do not depend on the number of threads.

#include "host/io/points.hpp"

namespace rpca {

/// frame,particle,x,y,status,score, with z, or width and height, after y.
void write_tracks_csv(const std::filesystem::path& path, const LinkedTracks& tracks, int threads = 1);

/// frame,x,y, and z, or width and height.
void write_points_csv(const std::filesystem::path& path, Geometry geometry,
                      const std::vector<Detection>& points);

/// Ids count from 1, in the order of the tracks. Points have no box, and go in the columns for world
/// coordinates.
void write_tracks_mot(const std::filesystem::path& path, const LinkedTracks& tracks,
                      const Recording& recording, int threads = 1);

/// One marker for each track. The recording must have a rate and a unit.
void write_tracks_trc(const std::filesystem::path& path, const LinkedTracks& tracks,
                      const Recording& recording, int threads = 1);

}  // namespace rpca

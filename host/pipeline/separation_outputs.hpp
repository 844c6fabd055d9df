#pragma once

#include <map>

#include "host/io/csv_writer.hpp"
#include "host/pipeline/picture_stream.hpp"
#include "host/separation/level_range.hpp"
#include "host/separation/separator.hpp"

namespace rpca {

enum class Saved { kBackground, kForeground, kMask, kBlobs, kOverlay };
enum class ForegroundScale { kSigned, kDisplay };

struct SaveOptions {
  std::vector<Saved> save{Saved::kMask, Saved::kBlobs};
  PictureFormat format = PictureFormat::kVideo;
  ForegroundScale foreground = ForegroundScale::kSigned;
};

void declare(OptionSet& set, SaveOptions& options);

/// Streams a separation to the files that were asked for, in pieces. Make its `Pieces` first: they check the
/// saved files, which this may create anew.
class SeparationOutputs {
 public:
  /// `has_colour` says whether the frames will come with chroma. `suffix` goes after each file's name.
  SeparationOutputs(JobContext& context, FrameSource& source, bool has_colour, const SaveOptions& options,
                    const std::string& suffix = "");

  /// Adds what the outputs need to a run.
  void prepare(SeparationRun& run) const;
  template <class T>
  void write(const SeparatedFrames<T>& frames);
  Checkpoints::Record close_piece(FrameRange frames);
  /// Makes the outputs of pieces that cover the video.
  void join(const std::vector<FrameRange>& pieces);

 private:
  template <class T>
  void write_foreground(const SeparatedFrames<T>& frames, PictureStream& stream);
  template <class T>
  void write_overlay(const SeparatedFrames<T>& frames, PictureStream& stream);
  void write_blobs(Index first, FramesView<const std::uint8_t> masks);
  std::filesystem::path blobs_piece(Index first) const;

  JobContext& context_;
  const VideoInfo& video_;
  SaveOptions options_;
  std::map<Saved, PictureStream> streams_;
  /// Empty unless blobs are saved.
  std::filesystem::path blobs_output_;
  std::optional<CsvWriter> blobs_;
  Index stream_memory_ = 0;
  /// What the overlay shows as black and white.
  LevelRange shown_{};
};

/// A run with the job's threads, memory, progress and timers.
SeparationRun run_within(JobContext& context);

/// Passes the warnings on, and adds the figures to `to`.
void report(JobContext& context, const SeparationSummary& separation, const Summary& to);

}  // namespace rpca

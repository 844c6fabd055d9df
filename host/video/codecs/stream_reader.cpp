#include <fmt/core.h>

#include <algorithm>

#include "host/video/codecs/frame_decoder.hpp"
#include "host/video/codecs/frame_layout.hpp"
#include "host/video/codecs/module.hpp"
#include "host/video/codecs/nvdec.hpp"
#include "host/video/codecs/packet_feed.hpp"
#include "host/video/codecs/stream_index.hpp"

namespace rpca {
namespace {

/// Reads any frame of a video file. Each packet is tagged on its way into the decoder, so each frame that
/// comes out says which it is, and one that is lost or out of order cannot pass for another.
class StreamReader final : public PictureReader {
 public:
  StreamReader(std::shared_ptr<const StreamIndex> index, const DecodeResources& resources)
      : index_(std::move(index)),
        resources_(resources),
        feed_(index_->file, index_->stream, index_->packets) {}

  const InputScan& footage() const override { return index_->footage; }

  std::string locate(Index frame) const override {
    return fmt::format("{}, frame {} ({:.3f} s)", index_->file.string(), frame, footage().times[frame]);
  }

  std::unique_ptr<PictureReader> fork(const DecodeResources& resources) const override {
    const auto cuda = footage().is_decoded_on_gpu ? resources.cuda : std::nullopt;
    return std::make_unique<StreamReader>(index_, DecodeResources{cuda, resources.threads});
  }

  RawPicture picture(Index frame) override {
    if (!is_in_step_ || frame != next_frame_ - 1) decode(frame);
    RawPicture picture = describe_frame(decoder_->frame(), decoder_->stream_bit_depth(), converter_);
    check_picture_size(index_->file, picture.width, picture.height);
    picture.orientation = index_->orientation;
    if (index_->pixel_aspect > 0) picture.pixel_aspect = index_->pixel_aspect;
    return picture;
  }

  /// Why NVDEC cannot give the first frame just as software does, or nothing.
  std::string nvdec_obstacle() {
    StreamReader software(index_, {});
    const RawPicture expected = software.picture(0);
    try {
      take_logged_error();
      if (picture(0).is_on_device) {
        return surface_equals(decoder_->frame(), expected) ? ""
                                                           : "its first frame differs from that of software";
      }
      const std::string logged = take_logged_error();
      return logged.empty() ? "it does not take this pixel format" : logged;
    } catch (const Error& error) {
      return decoder_ && !decoder_->first_error().empty() ? decoder_->first_error() : error.what();
    }
  }

 private:
  enum class Outcome { kDecoded, kLost, kDamaged, kNeedsOneThread };

  void decode(Index frame) {
    const auto& entries = index_->entries;
    Index entry = std::ranges::upper_bound(entries, frame, {}, &EntryPoint::frame) - entries.begin() - 1;
    bool goes_on = is_in_step_ && frame >= next_frame_ && entries[entry].frame <= next_frame_;
    is_in_step_ = false;
    // A start may fail although the file is sound, and is then tried from further back: a key frame can be
    // mislabelled, and FFmpeg withholds the last frames of H.264 when it starts at an open group just before
    // them.
    constexpr Index kLongestStepBack = 256;
    for (Index step_back = 1;; goes_on = false) {
      if (!goes_on) start_at(entries[entry]);
      const Outcome outcome = decode_through(frame);
      if (outcome == Outcome::kDecoded) break;
      if (outcome == Outcome::kNeedsOneThread) {
        resources_.threads = 1;
        decoder_.reset();
      } else if (entry > 0 && step_back <= kLongestStepBack &&
                 ((decoder_->is_draining() && step_back <= 2) ||
                  (!goes_on && next_frame_ == entries[entry].frame))) {
        entry = std::max<Index>(entry - step_back, 0);
        step_back *= 2;
      } else {
        refuse(outcome);
      }
    }
    is_in_step_ = true;
  }

  void start_at(const EntryPoint& entry) {
    if (!decoder_) {
      decoder_ = std::make_unique<FrameDecoder>(index_->file.string(), *index_->parameters, resources_);
    } else if (decoder_->is_draining() || !index_->packets[entry.packet].is_reset) {
      // Left out where it can be, because it makes FFmpeg build its H.264 decoder on the GPU anew.
      decoder_->flush();
    }
    feed_.seek(entry.packet);
    first_tag_ += std::ssize(index_->packets);
    start_frame_ = next_frame_ = entry.frame;
  }

  Outcome decode_through(Index wanted) {
    while (next_frame_ <= wanted) {
      if (!decoder_->receive()) {
        if (decoder_->is_draining()) return Outcome::kLost;
        const Index tag = first_tag_ + feed_.next_number();
        decoder_->send_tagged(feed_.next(), tag);
        continue;
      }
      const Index tag = decoder_->frame().pts;
      const Index frame =
          tag < first_tag_ ? StreamIndex::kNoFrame : index_->frame_of_packet.at(tag - first_tag_);
      if (frame < start_frame_) continue;
      if (decoder_->may_hide_damage()) return Outcome::kNeedsOneThread;
      if (frame != next_frame_) return Outcome::kLost;
      if (decoder_->frame_is_damaged()) return Outcome::kDamaged;
      ++next_frame_;
    }
    return Outcome::kDecoded;
  }

  [[noreturn]] void refuse(Outcome outcome) const {
    const std::string& error = decoder_->first_error();
    throw InputError(
        fmt::format("{}: the frame {}{}. Copy the file again, or set 'video.first_frame' and 'video.frames' "
                    "to leave this part out",
                    locate(next_frame_), outcome == Outcome::kLost ? "cannot be decoded" : "is damaged",
                    error.empty() ? "" : " (" + error + ")"));
  }

  std::shared_ptr<const StreamIndex> index_;
  DecodeResources resources_;
  PacketFeed feed_;
  std::unique_ptr<FrameDecoder> decoder_;
  FormatConverter converter_;
  /// The tag of packet 0. It grows with each seek, so that frames left over from before are known.
  Index first_tag_ = 0;
  Index start_frame_ = 0;
  Index next_frame_ = 0;
  /// Whether the decoder holds the frame before `next_frame_`, and can go on.
  bool is_in_step_ = false;
};

}  // namespace

std::unique_ptr<PictureReader> open_stream(const std::filesystem::path& file, Decoder decoder,
                                           Index frames_wanted, const DecodeResources& resources) {
  const auto index = std::make_shared<StreamIndex>(index_stream(file, frames_wanted, resources.threads));
  InputScan& footage = index->footage;
  const char* codec = avcodec_get_name(index->parameters->codec_id);
  footage.decoder = fmt::format("software ({})", codec);

  if (decoder == Decoder::kCudacodec)
    return open_cudacodec(*index, StreamReader(index, {}).picture(0), resources);
  if (decoder == Decoder::kNvdec || (decoder == Decoder::kAuto && resources.cuda)) {
    auto reader = std::make_unique<StreamReader>(index, resources);
    const std::string obstacle = resources.cuda ? reader->nvdec_obstacle() : "the device is not a GPU";
    if (obstacle.empty()) {
      footage.decoder = fmt::format("nvdec ({})", codec);
      footage.is_decoded_on_gpu = true;
      return reader;
    }
    if (decoder == Decoder::kNvdec) {
      throw InputError(fmt::format("{}: NVDEC cannot decode it ({}): set 'video.decoder' to auto",
                                   file.string(), obstacle));
    }
    footage.decoder = fmt::format("software ({}; not NVDEC: {})", codec, obstacle);
    footage.warnings.push_back(fmt::format("decoded in software, not by NVDEC: {}", obstacle));
  }
  return std::make_unique<StreamReader>(index, DecodeResources{.threads = resources.threads});
}

}  // namespace rpca

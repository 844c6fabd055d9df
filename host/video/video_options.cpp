#include "host/video/video_options.hpp"

#include "host/config/option_set.hpp"
#include "host/io/open_array.hpp"

namespace rpca {

void declare(OptionSet& set, VideoOptions& options) {
  set.add("crop", options.crop,
          "[left, top, width, height] of the part to read, in the pixels of the input as a player shows it. "
          "Empty reads the whole picture.")
      .length(4)
      .at_least(0);
  set.add("scale", options.scale, "Resizes frames by this factor after the crop, averaging over areas.")
      .above(0);
  set.add("first_frame", options.first_frame, "The first frame to read, counted from 0.").at_least(0);
  set.add("frames", options.frames, "How many frames to read. 0 reads to the end.").at_least(0);
  set.add("frame_rate", options.frame_rate,
          "Frames a second, in place of the input's timestamps. 0 keeps them, and assumes 30 for images.")
      .at_least(0);
  set.add("decoder", options.decoder,
          {{"auto", Decoder::kAuto},
           {"software", Decoder::kSoftware},
           {"nvdec", Decoder::kNvdec},
           {"cudacodec", Decoder::kCudacodec}},
          "auto takes NVDEC on a GPU that can decode the input, and software otherwise. No other choice "
          "falls back.");
  set.add("variable", options.variable, kVariableDoc);
  set.add("axes", options.axes,
          "The axes of an array: t, h, w and c for time, height, width and colour. Empty is thw or thwc for "
          ".npy, and hwt or hwct for MATLAB.");
}

}  // namespace rpca

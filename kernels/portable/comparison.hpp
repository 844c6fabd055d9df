#pragma once

#include "kernels/core/device.hpp"
#include "kernels/portable/background_kernels.hpp"
#include "kernels/portable/evidence_kernels.hpp"

namespace rpca {

/// One plane of a batch, the model of its background, and the room to render that in.
template <class T>
struct ModelledPlane {
  FramesView<const T> frames;
  FramesView<const float> modes;
  FramesView<const float> sensitivity;
  FramesView<T> background;

  ComparedPlane<T> compared() const { return {frames, background, sensitivity}; }
};

/// Renders the background of a batch's luma, and finds the evidence against it.
template <class T>
struct CompareLuma {
  ModelledPlane<T> luma;
  Span<const Lighting> lighting;
  float largest;
  float darkening_weight;
  FramesView<std::uint8_t> evidence;

  void run_portable(Device& device) const {
    device.launch(RenderBackground<T>{luma.modes, lighting, true, 0, largest, luma.background});
    device.launch(LumaEvidence<T>{luma.compared(), darkening_weight, evidence});
  }
};

template <class T>
struct CompareChroma {
  ModelledPlane<T> cb;
  ModelledPlane<T> cr;
  Span<const Lighting> lighting;
  float largest;
  float neutral;
  FramesView<std::uint8_t> evidence;

  void run_portable(Device& device) const {
    device.launch(RenderBackground<T>{cb.modes, lighting, false, neutral, largest, cb.background});
    device.launch(RenderBackground<T>{cr.modes, lighting, false, neutral, largest, cr.background});
    device.launch(ChromaEvidence<T>{cb.compared(), cr.compared(), evidence});
  }
};

}  // namespace rpca

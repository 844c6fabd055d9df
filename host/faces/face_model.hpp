#pragma once

// Face recognition:
//
//   const auto vision = open_face_vision();
//   FaceGallery gallery;
//   gallery.add("Ada", sight_faces(*vision, image, gallery.method, 24).front().face);   // and so on
//   const FaceModel model = train_faces(device, *vision, gallery).model;
//   Projector projector(device, model.space.pca);
//   identify_faces(projector, model, look_for_faces(*vision, other_image, gallery.method, 24));

#include "host/faces/calibration.hpp"

namespace rpca {

/// The aligned training faces. A model keeps them, so that enrolling gives what training anew would.
struct FaceGallery {
  FaceMethod method = FaceMethod::kDiscriminant;
  /// The most eigenfaces.
  std::optional<Index> components;
  std::vector<std::string> names;
  /// For each face, an index into `names`.
  std::vector<Index> people;
  /// One face after the other, in the method's frame.
  std::vector<std::uint8_t> pixels;

  /// A name that is there already gains a face.
  void add(const std::string& name, const GrayImage& face);
};

struct FaceModel {
  FaceGallery gallery;
  FaceSpace space;
  FaceThresholds thresholds;
};

struct TrainedFaces {
  FaceModel model;
  Calibration calibration;
};

/// Fewer than two different faces are an InputError. `threads` describe the faces.
TrainedFaces train_faces(Device& device, const FaceVision& vision, FaceGallery gallery, int threads = 1,
                         const Progress& progress = {});

void save_faces(const FaceModel& model, const std::filesystem::path& file);
/// `path` is the file, or its folder.
FaceModel load_faces(const std::filesystem::path& path);

/// What may be faces in one image, with their features one after the other.
struct FaceCandidates {
  std::vector<FaceSighting> sightings;
  std::vector<float> features;
};

/// The part of identifying that needs no device, and so can run on many threads.
FaceCandidates look_for_faces(const FaceVision& vision, const GrayImage& image, FaceMethod method,
                              double least_size);

enum class Verdict { kKnown, kUnknown, kNotFace };

struct Identity {
  FaceBox box;
  Verdict verdict;
  FaceMatch match;
};

/// One per face, or one kNotFace for the whole image. `projector` holds the model's PCA.
std::vector<Identity> identify_faces(Projector& projector, const FaceModel& model,
                                     const FaceCandidates& candidates);

}  // namespace rpca

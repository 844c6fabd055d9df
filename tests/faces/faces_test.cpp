#include <gmock/gmock.h>

#include "host/device/open_device.hpp"
#include "host/faces/face_model.hpp"
#include "tests/support/device_test.hpp"
#include "tests/support/drawn_faces.hpp"
#include "tests/support/scratch_folder.hpp"

namespace rpca::test {
namespace {

FaceVision& shared_vision() {
  static const std::unique_ptr<FaceVision> vision = open_face_vision();
  return *vision;
}

GrayImage gray_of(const DrawnPicture& picture) { return {picture.width, picture.height, picture.pixels}; }

FaceGallery drawn_gallery(FaceMethod method, unsigned people, unsigned shots) {
  FaceGallery gallery{method};
  for (unsigned face = 0; face < people * shots; ++face) {
    const GrayImage image = gray_of(drawn_portrait(face / shots, face % shots));
    gallery.add(std::to_string(face / shots), sight_faces(shared_vision(), image, method, 24).front().face);
  }
  return gallery;
}

std::vector<Identity> identities_in(Device& device, const FaceModel& model, const DrawnPicture& picture) {
  Projector projector(device, model.space.pca);
  return identify_faces(projector, model,
                        look_for_faces(shared_vision(), gray_of(picture), model.space.method, 24));
}

TEST(FaceVision, FindsEachFaceWhereItIsDrawn) {
  DrawnPicture scene{320, 200};
  draw_face(scene, 1, 0, 60, 70, 44);
  draw_face(scene, 2, 0, 220, 100, 130);
  const std::vector<FaceSighting> found =
      sight_faces(shared_vision(), gray_of(scene), FaceMethod::kDiscriminant, 24);
  ASSERT_EQ(found.size(), 2);
  EXPECT_NEAR(found[0].box.left + found[0].box.width / 2.0, 220, 6);
  EXPECT_NEAR(found[0].box.top + found[0].box.height / 2.0, 100, 10);
  EXPECT_NEAR(found[0].box.width, 130, 20);
  EXPECT_NEAR(found[1].box.left + found[1].box.width / 2.0, 60, 3);
  EXPECT_EQ(found[1].evidence, FaceSighting::Evidence::kSure);
  EXPECT_FALSE(found[0].is_crop);
}

TEST(FaceVision, CutsARampAtEveryScaleAndAngle) {
  GrayImage ramp{600, 500, std::vector<std::uint8_t>(300000)};
  for (int at = 0; at < 300000; ++at) ramp.pixels[at] = static_cast<std::uint8_t>((at % 600 + at / 600) / 5);
  for (const double size : {20.0, 70.0, 300.0}) {
    const GrayImage cut = shared_vision().cut(ramp, {310, 240, size, 0.2}, {9, 9, {4, 4, 10}});
    // Three pixels to the right of the centre.
    const double reach = 3 * size / 10;
    EXPECT_NEAR(cut.pixels[4 * 9 + 7], (310 + reach * std::cos(0.2) + 240 + reach * std::sin(0.2)) / 5, 1.2);
  }
}

TEST(FaceVision, ADescriptionIgnoresLightAndMirroring) {
  const auto face_of = [](unsigned person) {
    return shared_vision().cut(gray_of(drawn_portrait(person, 0)), {35, 46, 66}, kDescribedFrame);
  };
  const GrayImage face = face_of(1);
  const auto distance_to = [own = shared_vision().describe(face)](const GrayImage& other) {
    const std::vector<float> features = shared_vision().describe(other);
    return std::sqrt(std::transform_reduce(own.begin(), own.end(), features.begin(), 0.0, std::plus<>(),
                                           [](double a, double b) { return (a - b) * (a - b); }));
  };
  GrayImage mirrored = face;
  GrayImage shaded = face;
  for (int at = 0; at < face.width * face.height; ++at) {
    const int x = at % face.width;
    mirrored.pixels[at] = face.pixels[at - x + face.width - 1 - x];
    shaded.pixels[at] = static_cast<std::uint8_t>(face.pixels[at] * (0.3 + 0.7 * x / face.width));
  }
  EXPECT_EQ(shared_vision().describe(face).size(), kDescriptionLength);
  EXPECT_LT(distance_to(mirrored), 1e-4);
  EXPECT_LT(distance_to(shaded), distance_to(face_of(2)) / 4);
}

DEVICE_SUITE(Faces);

TEST_P(Faces, NamesTheEnrolledAndKeepsStrangersOut) {
  for (const unsigned people : {1, 5}) {
    const FaceModel model =
        train_faces(device(), shared_vision(), drawn_gallery(FaceMethod::kDiscriminant, people, 4)).model;
    for (unsigned person = 0; person < 8; ++person) {
      const std::vector<Identity> found = identities_in(device(), model, drawn_portrait(person, 9));
      ASSERT_EQ(found.size(), 1);
      EXPECT_EQ(found[0].verdict, person < people ? Verdict::kKnown : Verdict::kUnknown)
          << person << " of " << people;
      if (person < people) {
        EXPECT_EQ(found[0].match.person, person);
      }
    }
  }
}

TEST_P(Faces, PlainEigenfacesMeasureTheDistanceToTheNearestFace) {
  FaceGallery gallery = drawn_gallery(FaceMethod::kEigenfaces, 3, 2);
  gallery.components = 5;
  const FaceModel model = train_faces(device(), shared_vision(), gallery).model;
  const DrawnPicture picture = drawn_portrait(1, 7);
  const GrayImage face = shared_vision().resized(gray_of(picture), frame_of(gallery.method));
  std::vector<double> squares(6);
  for (std::size_t at = 0; at < gallery.pixels.size(); ++at) {
    squares[at / face.pixels.size()] +=
        std::pow(gallery.pixels[at] - face.pixels[at % face.pixels.size()], 2);
  }
  // With every mode kept, the two distances are the sides of a right triangle.
  const FaceMatch match = identities_in(device(), model, picture).at(0).match;
  EXPECT_NEAR(std::hypot(match.distance, match.residual), std::sqrt(std::ranges::min(squares)), 0.1);
  EXPECT_EQ(match.person, (std::ranges::min_element(squares) - squares.begin()) / 2);
}

TEST_P(Faces, PicturesWithNoFaceAreNotFaces) {
  std::mt19937 random(1);
  std::vector<DrawnPicture> pictures{{72, 88}, {1, 1}, {300, 2}, {3, 200}, {72, 88}, {160, 120}};
  for (std::uint8_t& pixel : pictures[4].pixels) pixel = static_cast<std::uint8_t>(random());
  for (int at = 0; at < 160 * 120; ++at)
    pictures[5].pixels[at] = (at % 160 / 20 + at / 3200) % 2 == 0 ? 40 : 200;
  for (const FaceMethod method : {FaceMethod::kDiscriminant, FaceMethod::kEigenfaces}) {
    const FaceModel model = train_faces(device(), shared_vision(), drawn_gallery(method, 3, 2)).model;
    for (const DrawnPicture& picture : pictures) {
      const std::vector<Identity> found = identities_in(device(), model, picture);
      ASSERT_EQ(found.size(), 1);
      EXPECT_EQ(found[0].verdict, Verdict::kNotFace) << picture.width << "x" << picture.height;
    }
  }
}

TEST_P(Faces, TwoFacesAreEnoughAndOneIsNot) {
  for (const FaceMethod method : {FaceMethod::kDiscriminant, FaceMethod::kEigenfaces}) {
    for (const unsigned people : {1, 2}) {
      const FaceModel model =
          train_faces(device(), shared_vision(), drawn_gallery(method, people, 2 / people)).model;
      const Identity own = identities_in(device(), model, drawn_portrait(people - 1, 0)).at(0);
      EXPECT_EQ(own.verdict, Verdict::kKnown);
      EXPECT_EQ(own.match.person, people - 1);
    }
    EXPECT_THROW(train_faces(device(), shared_vision(), drawn_gallery(method, 1, 1)), InputError);
  }
}

TEST(FaceFile, AModelOfVersionOneStillNamesItsPeople) {
  const std::unique_ptr<Device> cpu = open_device("cpu");
  const FaceModel model = load_faces(RPCA_FIXTURES "/version1.npz");
  EXPECT_THAT(model.gallery.names, testing::ElementsAre("Ada", "Bo"));
  const Identity found = identities_in(*cpu, model, drawn_portrait(1, 5)).at(0);
  EXPECT_EQ(found.verdict, Verdict::kKnown);
  EXPECT_EQ(found.match.person, 1);

  // Today's features of the stored faces must be those that the model was fitted to.
  const FaceModel again = train_faces(*cpu, shared_vision(), model.gallery).model;
  EXPECT_THAT(again.space.pca.mean, testing::Pointwise(testing::DoubleNear(1e-5), model.space.pca.mean));

  const ScratchFolder folder;
  save_faces(model, folder / "model.npz");
  const FaceModel loaded = load_faces(folder.path());
  EXPECT_EQ(loaded.space.metric, model.space.metric);
  EXPECT_EQ(loaded.space.points, model.space.points);
  EXPECT_EQ(loaded.thresholds.distance, model.thresholds.distance);
}

}  // namespace
}  // namespace rpca::test

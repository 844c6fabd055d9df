#include "host/faces/opencv/cascade.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <opencv2/objdetect.hpp>

#include "tests/support/drawn_faces.hpp"

namespace rpca::test {
namespace {

faces::Cascade cascade_in(const std::string& file) {
  return faces::Cascade(cv::FileStorage(file, cv::FileStorage::READ));
}

TEST(HaarCascade, FindsTheWindowsThatOpenCvFinds) {
  // Wide enough for several bands, with faces across their borders.
  DrawnPicture scene{331, 160};
  for (unsigned person = 0; person < 4; ++person)
    draw_face(scene, person, 0, 45 + 85 * person, 70, 26 + 16 * person);
  const cv::Mat image(scene.height, scene.width, CV_8U, scene.pixels.data());
  // The first has two tests to a tree, and the second has one.
  for (const char* name : {"haarcascade_frontalface_alt2.xml", "haarcascade_frontalface_alt.xml"}) {
    const std::string file = std::string(RPCA_CASCADES) + name;
    std::vector<cv::Rect> expected;
    cv::CascadeClassifier(file).detectMultiScale(image, expected, 1.1, 0, 0, {22, 22}, {90, 90});
    ASSERT_GT(expected.size(), 50);
    const faces::Cascade cascade = cascade_in(file);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_THAT(cascade.detect(image, 1.1, 22, 90), testing::UnorderedElementsAreArray(expected))
          << name << " on " << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(HaarCascade, OtherKindsAreRefused) {
  for (const char* name : {"haarcascade_eye_tree_eyeglasses.xml", "haarcascade_fullbody.xml",
                           "../lbpcascades/lbpcascade_frontalface.xml"}) {
    const cv::FileStorage file(std::string(RPCA_CASCADES) + name, cv::FileStorage::READ);
    ASSERT_TRUE(file.isOpened()) << name;
    EXPECT_THROW(faces::Cascade{file}, cv::Exception) << name;
  }
}

}  // namespace
}  // namespace rpca::test

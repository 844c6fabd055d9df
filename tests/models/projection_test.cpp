#include <gmock/gmock.h>

#include "host/device/open_device.hpp"
#include "made_examples.hpp"
#include "tests/support/device_test.hpp"

namespace rpca::test {
namespace {

constexpr Index kWaveWidth = 40;
constexpr Index kWaveHeight = 30;

/// Images from about 40 to 200: a fixed pattern, five smooth waves of random strength, and noise.
Plain<double> wave_images(Index count, unsigned seed, double noise = 2) {
  std::mt19937 random(seed);
  const Plain<double> strengths = gaussian<double>(5, count, random);
  Plain<double> images = gaussian<double>(kWaveWidth * kWaveHeight, count, random);
  for (Index at = 0; at < std::ssize(images.values); ++at) {
    const Index line = at % images.rows / kWaveWidth;
    const auto x = static_cast<double>(at % kWaveWidth);
    const auto y = static_cast<double>(line);
    images.values[at] = noise * images.values[at] + 120 + 30 * std::sin(x / 3) * std::cos(y / 4);
    for (int wave = 0; wave < 5; ++wave) {
      images.values[at] +=
          12 * strengths(wave, at / images.rows) * std::cos(0.11 * wave * x + 0.07 * (4 - wave) * y);
    }
  }
  return images;
}

/// Covers each image's pixels, at random or with a block of a third of its area, and returns where.
Plain<std::uint8_t> cover(Plain<double>& images, double share, double value, unsigned seed) {
  std::mt19937 random(seed);
  Plain<std::uint8_t> covered(images.rows, images.cols);
  for (Index image = 0; image < images.cols; ++image) {
    const auto left = static_cast<Index>(random() % (kWaveWidth - 20));
    const auto top = static_cast<Index>(random() % (kWaveHeight - 20));
    for (Index pixel = 0; pixel < images.rows; ++pixel) {
      const Index x = pixel % kWaveWidth - left;
      const Index y = pixel / kWaveWidth - top;
      if (share > 0 ? std::bernoulli_distribution(share)(random) : x >= 0 && x < 20 && y >= 0 && y < 20) {
        images(pixel, image) = value;
        covered(pixel, image) = 255;
      }
    }
  }
  return covered;
}

DEVICE_SUITE(PcaProjection);

TEST_P(PcaProjection, FollowsTheModelsFormula) {
  const Plain<double> data = factor_data(30, 12, 6, 0.8, 0.2, 1);
  const PcaModel model = fit_pca(device(), {examples_of(data)}, {.components = 3, .standardise = true});
  Plain<double> centred = data;
  for (Index at = 0; at < std::ssize(data.values); ++at) {
    centred.values[at] = (data.values[at] - model.mean[at % 30]) / model.scale[at % 30];
  }
  const Plain<double> coefficients = times(transpose(modes_of(model)), centred);
  const Plain<double> inside = times(modes_of(model), coefficients);
  const Projection found = Projector(device(), model).project(examples_of(data));
  EXPECT_THAT(found.coefficients, testing::Pointwise(testing::DoubleNear(1e-5), coefficients.values));
  EXPECT_NEAR(found.residuals[7],
              std::sqrt(30) * rms_difference(columns_of(inside, 7, 1), columns_of(centred, 7, 1)), 1e-5);
  EXPECT_NEAR(rebuilt(device(), model, examples_of(data))(4, 7),
              model.mean[4] + model.scale[4] * inside(4, 7), 1e-5);
}

TEST_P(PcaProjection, RobustIsCloseToProjectingTheCleanImage) {
  const Plain<double> training = wave_images(30, 1);
  const Plain<double> clean = wave_images(4, 2);
  for (const Index width : {kWaveWidth, Index{0}}) {
    const PcaModel model = fit_pca(device(), {examples_of(training, width)}, {.components = 5});
    const double best = rms_difference(rebuilt(device(), model, examples_of(clean)), clean);
    for (const auto& [share, value] :
         {std::pair(0.5, 255.0), std::pair(0.0, 0.0), std::pair(0.0, 200.0), std::pair(0.2, 1e20)}) {
      SCOPED_TRACE(testing::Message() << "width " << width << ", share " << share << ", value " << value);
      Plain<double> images = clean;
      const Plain<std::uint8_t> covered = cover(images, share, value, 3);
      EXPECT_GT(rms_difference(rebuilt(device(), model, examples_of(images)), clean), 5 * best);
      EXPECT_LT(rms_difference(rebuilt(device(), model, examples_of(images), {.robust = true}), clean),
                1.2 * best);
      Plain<std::uint8_t> found = covered;
      found.values = Projector(device(), model).project(examples_of(images), {.robust = true}).outliers;
      EXPECT_LT(std::pow(rms_difference(found, covered) / 255, 2), 0.02) << "the share of wrong pixels";
    }
    const Projection of_clean = Projector(device(), model).project(examples_of(clean), {.robust = true});
    EXPECT_LT(std::ranges::count(of_clean.outliers, 255), 25);
  }
}

TEST_P(PcaProjection, TheLargestFloatsAreOutliersLikeAnyOther) {
  const Plain<double> clean = factor_data(300, 20, 2, 1, 0.01, 1);
  const PcaModel model = fit_pca(device(), {examples_of(clean)}, {.components = 2});
  Plain<double> marked = clean;
  marked(3, 0) = std::numeric_limits<float>::max();
  marked(4, 0) = std::numeric_limits<float>::lowest();
  EXPECT_LT(rms_difference(rebuilt(device(), model, examples_of(marked), {.robust = true}), clean), 0.02);
}

TEST_P(PcaProjection, MissingAndWeightlessPixelsAreFilledIn) {
  const Plain<double> training = wave_images(12, 1, 0);
  const PcaModel model = fit_pca(device(), {examples_of(training)}, {.components = 5});
  const Plain<double> clean = wave_images(3, 2, 0);
  Plain<double> missing = clean;
  Plain<double> spoilt = clean;
  cover(missing, 0, NAN, 4);
  Plain<double> weights = cover(spoilt, 0, 999, 4).as<double>();
  for (double& weight : weights.values) weight = weight > 0 ? 0 : 0.7;
  const ArrayExamples given = examples_of(weights);
  EXPECT_LT(rms_difference(rebuilt(device(), model, examples_of(missing)), clean), 0.01);
  EXPECT_LT(rms_difference(rebuilt(device(), model, examples_of(missing), {.robust = true}), clean), 0.01);
  EXPECT_LT(rms_difference(rebuilt(device(), model, examples_of(spoilt), {.pixel_weights = &given}), clean),
            0.01);

  const Plain<double> nothing(clean.rows, 1, NAN);
  EXPECT_EQ(rebuilt(device(), model, examples_of(nothing), {.robust = true}).values, model.mean);
  weights(5, 1) = 255;
  EXPECT_THAT([&] { rebuilt(device(), model, examples_of(spoilt), {.pixel_weights = &given}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("between 0 and 1")));
}

TEST_P(PcaProjection, IncrementalFitsLearnThroughCoveredPixels) {
  const Plain<double> clean = wave_images(GetParam() == "cpu" ? 150 : 40, 5);
  const Plain<double> truth = modes_of(fit_pca(device(), {examples_of(clean)}, {.components = 5}));
  Plain<double> spoilt = clean;
  Plain<double> missing = clean;
  cover(missing, 0.15, NAN, 6);
  Plain<double> weights = cover(spoilt, 0.15, 255, 6).as<double>();
  for (double& weight : weights.values) weight = weight > 0 ? 0 : 1;
  const ArrayExamples given = examples_of(weights);
  const auto gap = [&](const TrainingData& data, bool is_robust) {
    const PcaOptions options{.components = 5, .method = PcaMethod::kIncremental, .robust = is_robust};
    return subspace_gap(modes_of(fit_pca(device(), data, options)), truth);
  };
  EXPECT_GT(gap({examples_of(spoilt, kWaveWidth)}, false), 0.4);
  EXPECT_LT(gap({examples_of(spoilt, kWaveWidth)}, true), 0.05);
  EXPECT_LT(gap({examples_of(clean, kWaveWidth)}, true), 0.01) << "what is new is no outlier";
  EXPECT_LT(gap({examples_of(spoilt), {}, &given}, false), 0.05);
  EXPECT_LT(gap({examples_of(missing)}, false), 0.05);
}

TEST(PcaThreads, BatchesKeepTheirPlacesAndNameTheirBadEntry) {
  // A batch holds 4,096 of these.
  Plain<double> data = factor_data(12, 13000, 6, 0.8, 0.2, 1);
  const Plain<double> weights(12, 1, 1);
  const auto one_thread = open_device("cpu", 1);
  const auto five_threads = open_device("cpu", 5);
  const PcaModel model = fit_pca(*one_thread, {examples_of(data)}, {.components = 12});
  EXPECT_EQ(fit_pca(*five_threads, {examples_of(data)}, {.components = 12}).components, model.components);
  EXPECT_LE(rms_difference(rebuilt(*five_threads, model, examples_of(data)), data), 1e-5 * rms(data));
  const auto shared_weights = examples_of(weights);
  const auto project = [&](Device& device) {
    return Projector(device, model).project(examples_of(data), {.pixel_weights = &shared_weights});
  };
  EXPECT_TRUE(project(*one_thread).coefficients == project(*five_threads).coefficients);
  data(3, 9000) = INFINITY;
  EXPECT_THAT([&] { project(*five_threads); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("[9000, 3] is infinite")));
}

TEST_P(PcaProjection, ExamplesOfAnotherSizeAreRefused) {
  const Plain<double> images = wave_images(4, 1);
  const PcaModel model = fit_pca(device(), {examples_of(images, kWaveWidth)}, {});
  EXPECT_THAT(
      [&] { rebuilt(device(), model, examples_of(images, kWaveHeight)); },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("has 30x40 pixels, and the model takes 40x30")));
  EXPECT_THAT([&] { update_pca(device(), model, {examples_of(transpose(images))}, {}); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("transpose")));
}

}  // namespace
}  // namespace rpca::test

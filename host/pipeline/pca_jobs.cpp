#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "host/io/csv_writer.hpp"
#include "host/io/npy.hpp"
#include "host/models/model_file.hpp"
#include "host/models/projector.hpp"
#include "host/pipeline/example_files.hpp"
#include "host/pipeline/jobs.hpp"
#include "host/pipeline/model_pictures.hpp"

namespace rpca {
namespace {

/// The examples of a job, and the weights of their pixels.
struct ExampleInputs {
  std::filesystem::path input;
  std::filesystem::path pixel_weights;
  VideoOptions video;

  void declare_in(OptionSet& options) {
    options.add("input", input, kExamplesDoc).required();
    options.add(
        "pixel_weights", pixel_weights,
        "A weight for each pixel: a matrix from 0 to 1, or images from black to white. It has a row or "
        "image for each example, or one for all.");
    options.group("video", video);
  }

  ExampleFile open_pixel_weights(JobContext& context) const {
    if (pixel_weights.empty()) return {};
    return open_examples(context, pixel_weights, {.crop = video.crop, .scale = video.scale}, 0);
  }
};

PcaModel load_plain_model(const std::filesystem::path& path) {
  const models::ModelReader file(path);
  if (file.has("people")) {
    throw InputError(file.path().string() + ": this is a model of faces: use it with the 'faces' commands");
  }
  return file.pca();
}

class PcaFitJob final : public Job {
 public:
  JobInfo info() const override {
    return {"pca fit",
            "Fit a PCA model to images or to the rows of a matrix, or add them to a model.",
            "input",
            {{"--components", "components"},
             {"--energy", "energy"},
             {"--method", "method"},
             {"--standardise", "standardise"},
             {"--robust", "robust"},
             {"--weights", "weights"},
             {"--model", "model"}}};
  }

  void declare_options(OptionSet& options) override {
    inputs_.declare_in(options);
    options.add("model", model_, "A saved model to add the examples to. The result is a new model.");
    options.add("weights", weights_, "A .npy, MATLAB or CSV file with one weight per example.");
    declare(options, pca_);
    options.add("pictures", pictures_, "How many modes of an image model to draw, beside its mean.")
        .at_least(0);
  }

  void run(JobContext& context) override {
    const std::filesystem::path model_file = context.output(models::kModelName);
    const std::filesystem::path table_file = context.output("variances.csv");
    const std::optional<PcaModel> earlier =
        model_.empty() ? std::nullopt : std::optional(load_plain_model(model_));
    const bool reads_once = earlier || pca_.method == PcaMethod::kIncremental;
    const ExampleFile data =
        open_examples(context, inputs_.input, inputs_.video, reads_once ? 0 : context.memory_cap() / 3);
    const ExampleFile pixel_weights = inputs_.open_pixel_weights(context);
    const std::vector<double> weights = weights_.empty() ? std::vector<double>() : read_numbers(weights_);
    const bool draws = (earlier ? earlier->shape : data.examples->shape()).width > 0;
    const std::filesystem::path pictures = draws ? context.output("pictures") : "";

    PcaOptions options = pca_;
    options.memory = context.memory_cap() - data.held_bytes;
    const PcaModel model = [&] {
      const auto timer = context.time("solve");
      const TrainingData training{*data.examples, weights, pixel_weights.examples.get()};
      return earlier ? update_pca(context.device(), *earlier, training, options, context.progress())
                     : fit_pca(context.device(), training, options, context.progress());
    }();
    if (!pca_.energy && model.modes() < pca_.components.value_or(0)) {
      context.warn(fmt::format("the {} examples vary in only {} directions, so the model has that many modes",
                               model.examples, model.modes()));
    }

    const auto timer = context.time("write");
    save_pca(model, model_file);
    if (draws) write_model_pictures(model, pictures_, pictures);
    CsvWriter table(table_file, {"mode", "variance", "energy", "cumulative_energy"});
    const double total = model.total_variance();
    double held = 0;
    for (Index mode = 0; mode < model.modes(); ++mode) {
      held += model.variances[mode];
      table.row(mode, model.variances[mode], model.variances[mode] / total, held / total);
    }
    table.finish();
    context.summary()
        .set("examples", model.examples)
        .set("features", model.shape.features)
        .set("components", model.modes())
        .set("energy", held / total)
        .set("total_variance", total)
        .set("eigenvalues", model.variances);
  }

 private:
  ExampleInputs inputs_;
  std::filesystem::path model_;
  std::filesystem::path weights_;
  PcaOptions pca_;
  Index pictures_ = kUsualPictures;
};

class PcaApplyJob final : public Job {
 public:
  JobInfo info() const override {
    return {"pca apply",
            "Project examples onto a PCA model, and rebuild them from it.",
            "input",
            {{"--model", "model"}, {"--robust", "robust"}}};
  }

  void declare_options(OptionSet& options) override {
    inputs_.declare_in(options);
    options.add("model", model_, "The output folder of pca fit, or its model.npz.").required();
    options.add("robust", robust_, "Finds the pixels that the model cannot explain, and leaves them out.");
    options.add("reconstruct", reconstructs_, "Whether to write reconstruction.npy.");
  }

  void run(JobContext& context) override {
    const PcaModel model = load_plain_model(model_);
    const ExampleFile data = open_examples(context, inputs_.input, inputs_.video, 0);
    check_fits(model, *data.examples);
    if (data.is_double) return run_as<double>(context, model, *data.examples);
    run_as<float>(context, model, *data.examples);
  }

 private:
  template <class Real>
  void run_as(JobContext& context, const PcaModel& model, const Examples& examples) const {
    const ExampleFile pixel_weights = inputs_.open_pixel_weights(context);
    const std::vector<Index> shape{examples.count(), examples.features()};
    NpyWriter coefficients(context.output("coefficients.npy"), kNpyType<Real>,
                           {examples.count(), model.modes()});
    NpyWriter residuals(context.output("residuals.npy"), kNpyType<Real>, {examples.count()});
    std::optional<NpyWriter> reconstruction;
    std::optional<NpyWriter> outliers;
    if (reconstructs_) reconstruction.emplace(context.output("reconstruction.npy"), kNpyType<Real>, shape);
    if (robust_) outliers.emplace(context.output("outliers.npy"), kNpyType<std::uint8_t>, shape);

    std::atomic<Index> outlier_count = 0;
    std::atomic<Index> done = 0;
    const auto write = [&](Index first, const Projection& batch, std::span<const Real> rebuilt) {
      const auto timer = context.time("write");
      const auto write_as_real = [](NpyWriter& file, Index at, const std::vector<double>& values) {
        file.write(at, std::ssize(values), std::vector<Real>(values.begin(), values.end()).data());
      };
      write_as_real(coefficients, first * model.modes(), batch.coefficients);
      write_as_real(residuals, first, batch.residuals);
      if (reconstruction) reconstruction->write(first * shape[1], std::ssize(rebuilt), rebuilt.data());
      if (outliers) outliers->write(first * shape[1], std::ssize(batch.outliers), batch.outliers.data());
      outlier_count += std::ranges::count(batch.outliers, 255);
      context.progress().report(static_cast<double>(done += std::ssize(batch.residuals)) /
                                static_cast<double>(shape[0]));
    };
    {
      const auto timer = context.time("solve");
      Projector(context.device(), model)
          .project_batches<Real>(examples, {robust_, pixel_weights.examples.get(), context.memory_cap() / 2},
                                 reconstructs_, write);
    }
    coefficients.finish();
    residuals.finish();
    if (reconstruction) reconstruction->finish();
    context.summary().set("examples", examples.count()).set("components", model.modes());
    if (!outliers) return;
    outliers->finish();
    context.summary().set("outlier_share",
                          static_cast<double>(outlier_count) / static_cast<double>(shape[0] * shape[1]));
  }

  ExampleInputs inputs_;
  std::filesystem::path model_;
  bool robust_ = false;
  bool reconstructs_ = true;
};

}  // namespace

std::unique_ptr<Job> make_pca_fit_job() { return std::make_unique<PcaFitJob>(); }
std::unique_ptr<Job> make_pca_apply_job() { return std::make_unique<PcaApplyJob>(); }

}  // namespace rpca

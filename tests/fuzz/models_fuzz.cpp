#include <sstream>

#include "fuzzing.hpp"
#include "host/faces/face_model.hpp"
#include "host/models/npz.hpp"

namespace rpca::fuzz {
namespace {

bool try_model(const std::filesystem::path& file) {
  const bool is_pca = accepts([&] {
    const PcaModel model = load_pca(file);
    require(model.modes() > 0 && std::ssize(model.components) == model.modes() * model.shape.features,
            "a mode for each variance");
  });
  const bool is_faces = accepts([&] {
    const FaceModel model = load_faces(file);
    for (const Index person : model.space.point_people) {
      require(person >= 0 && person < std::ssize(model.gallery.names), "a name for each point");
    }
  });
  return is_pca || is_faces;
}

/// A changed archive fails its checksums, so the input is also read as a recipe for a sound one. A line is an
/// array's name, its shape, a colon, and values that repeat to fill it.
void write_recipe(std::string_view recipe, const std::filesystem::path& file) {
  constexpr Index kMostValues = 12000;
  models::NpzWriter writer(file);
  std::istringstream lines{std::string(recipe)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    words >> name;
    std::vector<Index> shape;
    Index size = 1;
    for (Index length = 0; shape.size() < 3 && words >> length && length >= 0 && length <= kMostValues;) {
      shape.push_back(length);
      size *= length;
    }
    words.clear();
    words.ignore(kMostValues, ':');
    std::vector<double> values;
    for (double value = 0; words >> value;) values.push_back(value);
    if (values.empty() || size > kMostValues) continue;
    for (std::size_t at = 0; std::ssize(values) < size; ++at) values.push_back(values[at]);
    writer.add(name, shape, values.data());
  }
  writer.finish();
}

}  // namespace

bool try_models(std::string_view bytes) {
  const MemoryFile file(bytes);
  if (!bytes.starts_with("PK")) write_recipe(bytes, file.path());
  return try_model(file.path());
}

}  // namespace rpca::fuzz

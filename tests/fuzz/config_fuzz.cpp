#include "fuzzing.hpp"
#include "host/batch/request.hpp"

namespace rpca::fuzz {
namespace {

/// An option of every type.
struct EveryOption {
  enum class Output { kMask, kBlobs };

  EveryOption() {
    set.add("inputs", inputs, "");
    set.add("solver.lambda", lambda, "").above(0);
    set.add("solver.iterations", iterations, "").at_least(1);
    set.add("save", save, {{"mask", Output::kMask}, {"blobs", Output::kBlobs}}, "");
    set.add("lags", lags, "");
    set.add("crop", crop, "").length(4);
    set.add("memory", memory, "");
    set.add("title", title, "");
    set.add("stabilise", stabilise, "");
    set.add(kBatchKey, batch, "");
  }

  /// Returns the config that the program would write.
  std::string read(std::string_view text) const {
    const ConfigFile file(MemoryFile(text).path());
    if (file.has_job()) file.job({"track", "pca fit"});
    Request request{"track", "inputs"};
    request.read_config(file, set);
    set_all(request);
    return to_config_text("track", set);
  }

  void set_all(const Request& request) const {
    request.from_file(set);
    for (const BatchEntry& entry : request.entries) {
      if (entry.each) entry.each(set);
      if (entry.overrides) entry.overrides(set);
    }
    for (const Sweep& sweep : request.sweeps) {
      require(!sweep.values.empty(), "a sweep with values");
      for (const SetKeys& set_value : sweep.values) set_value(set);
    }
  }

  std::vector<std::filesystem::path> inputs;
  std::optional<double> lambda;
  int iterations = 1;
  std::vector<Output> save;
  std::vector<std::optional<double>> lags;
  std::vector<Index> crop;
  ByteSize memory;
  std::string title;
  bool stabilise = false;
  Index batch = 1;
  OptionSet set;
};

}  // namespace

bool try_config(std::string_view bytes) {
  EveryOption given;
  std::string written;
  bool is_taken = accepts([&] { written = given.read(bytes); });
  if (is_taken) {
    // A path is resolved again, and what it leads to under /proc may have changed.
    EveryOption again;
    require(again.read(written) == written || !given.inputs.empty(),
            "a written config to read back the same");
  }
  for (const char* key : {"lags", "memory", "save"}) {
    is_taken |= accepts([&] { assign_argument(given.set.at(key), std::string(bytes)); });
    is_taken |= accepts([&] {
      Request request;
      request.add_sweep(given.set.at(key), std::string(bytes));
      given.set_all(request);
    });
  }
  return is_taken;
}

}  // namespace rpca::fuzz

#pragma once

#include <memory>

#include "host/config/option_set.hpp"

namespace rpca {

/// The newest layout of config files that this program reads, and the one that it writes.
inline constexpr int kConfigFormatVersion = 1;

/// The top-level key under which a file lists many runs of its job.
inline constexpr const char* kBatchKey = "batch";

/// Whether a job has a key of that name too, as `pca fit` does. A plain value there is then the job's.
bool has_own_batch_key(const OptionSet& options);

class ConfigPart;

/// A YAML file that describes one job. Every fault in it is an InputError with the file and the line.
class ConfigFile {
 public:
  explicit ConfigFile(const std::filesystem::path& path);
  ~ConfigFile();

  bool has_job() const;
  /// The value of the `job` key, which must be one of `names`.
  std::string job(const std::vector<std::string>& names) const;
  /// Sets the options that the file names. Its relative paths start at its own folder.
  void apply(const OptionSet& options) const;
  /// The runs that the file lists for a job with these options, which `apply` leaves out.
  std::optional<ConfigPart> batch(const OptionSet& options) const;

 private:
  friend class ConfigPart;
  class Document;
  std::unique_ptr<Document> document_;
};

/// A value in a config file whose layout no OptionSet describes. The file must outlive it.
class ConfigPart {
 public:
  bool is_list() const;
  bool is_group() const;
  /// Fails unless this is one plain value.
  std::string text() const;
  /// Anything but a list counts as a list of one.
  std::vector<ConfigPart> elements() const;
  /// The keys of a group, with their values.
  std::vector<std::pair<std::string, ConfigPart>> entries() const;

  /// Sets the option `key` to this value.
  void assign(const OptionSet& options, const std::string& key) const;
  /// Sets the options that this group names, and passes over the keys in `except`.
  void apply(const OptionSet& options, const std::vector<std::string>& except) const;
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  friend class ConfigFile;
  struct Place;
  explicit ConfigPart(const Place& place);

  std::shared_ptr<const Place> place_;
};

/// Sets an option from a word of the command line. A list is written as a,b or [a, b].
void assign_argument(const Option& option, const std::string& text);

/// A config file that sets every option to its present value.
std::string to_config_text(const std::string& job, const OptionSet& options);

}  // namespace rpca

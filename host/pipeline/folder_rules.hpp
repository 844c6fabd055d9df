#pragma once

// What the output folder of a run and that of a batch have in common.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace rpca {

inline constexpr const char* kConfigName = "config.yaml";
inline constexpr const char* kSummaryName = "summary.json";
/// Marks the folder of a finished run.
inline constexpr const char* kRecordName = ".rpca-run";
inline constexpr const char* kSlurmLogsName = "rpca-slurm-logs";

/// The names in a folder, but for those that this program keeps for itself: its state, and Slurm's logs.
std::vector<std::filesystem::path> contents_of(const std::filesystem::path& folder);

/// The reason to refuse a folder with contents that nothing accounts for.
inline constexpr const char* kHoldsOtherFiles = "the folder holds other files";

/// Throws the InputError for a folder that only `--overwrite` may write to.
[[noreturn]] void refuse_folder(const std::filesystem::path& folder, const std::string& reason);
/// Throws the InputError for a file under an output's name that `writer` has no record of.
[[noreturn]] void refuse_to_replace(const std::filesystem::path& file, std::string_view writer);

}  // namespace rpca

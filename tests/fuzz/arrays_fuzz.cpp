#include <cmath>

#include "fuzzing.hpp"
#include "host/io/mat_records.hpp"
#include "host/io/npy.hpp"

namespace rpca::fuzz {
namespace {

void try_npy(std::string_view bytes) {
  const NpyReader array(MemoryFile(bytes).path());
  require(array.size() * array.type().bytes <= std::ssize(bytes), "no more values than the file holds");
  std::vector<std::uint16_t> samples(array.size());
  array.read(0, array.size(), samples.data());
  array.scan([&](Index at, const std::vector<double>& values) {
    for (const double value : values) {
      const double nearest = value > 0 ? lesser(value, 65535.0) : 0;
      require(std::abs(samples[at++] - nearest) < 0.51, "the same values in any type");
    }
  });
}

void try_mat(std::string_view bytes) {
  for (const MatRecord& record : list_mat_records(bytes)) {
    require(record.unpacked_size() <= record.capacity(), "a record within its capacity");
  }
}

}  // namespace

bool try_arrays(std::string_view bytes) {
  return accepts([&] { mat_version(bytes) == MatVersion::kRecords ? try_mat(bytes) : try_npy(bytes); });
}

}  // namespace rpca::fuzz

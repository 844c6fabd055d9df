#include <fmt/core.h>

#include "host/api/tables.hpp"
#include "host/io/npy.hpp"
#include "host/pipeline/folder_rules.hpp"
#include "host/text/text.hpp"
#include "rpca/jobs.hpp"

namespace rpca {

std::filesystem::path Results::file(const std::string& name) const {
  if (std::filesystem::exists(folder_ / name)) return folder_ / name;
  const std::vector<std::filesystem::path> written = contents_of(folder_);
  throw InputError(fmt::format("the job wrote no {}, only {}: check its settings, such as 'save'", name,
                               comma_list({written.begin(), written.end()})));
}

std::string Results::summary() const { return std::string(MappedFile(file(kSummaryName)).bytes()); }

Array Results::array(const std::string& name) const {
  const NpyReader npy(file(name + ".npy"));
  Array array(npy.held().bytes.data(), npy.shape(),
              npy.order() == NpyOrder::kC ? Order::kC : Order::kFortran);
  array.dtype = {static_cast<Dtype::Kind>(npy.type().kind), static_cast<int>(npy.type().bytes)};
  array.owner = npy.held().owner;
  return array;
}

Table Results::table(const std::string& name) const { return read_result_table(file(name + ".csv")); }

}  // namespace rpca

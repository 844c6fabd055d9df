#include "host/pipeline/jobs.hpp"

namespace rpca {

JobList all_jobs() {
  JobList jobs;
  jobs.push_back(make_decompose_job());
  jobs.push_back(make_separate_job());
  jobs.push_back(make_track_job());
  jobs.push_back(make_link_job());
  jobs.push_back(make_modes_job());
  jobs.push_back(make_pca_fit_job());
  jobs.push_back(make_pca_apply_job());
  jobs.push_back(make_faces_train_job());
  jobs.push_back(make_faces_identify_job());
  jobs.push_back(make_simulate_job());
  jobs.push_back(make_bench_job());
  jobs.push_back(make_doctor_job());
  return jobs;
}

std::vector<std::string> job_names() {
  std::vector<std::string> names;
  for (const auto& job : all_jobs()) names.push_back(job->info().name);
  return names;
}

}  // namespace rpca

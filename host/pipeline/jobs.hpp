#pragma once

#include "host/pipeline/job.hpp"

namespace rpca {

// One function per job, each defined in its own NAME_job.cpp.
std::unique_ptr<Job> make_decompose_job();
std::unique_ptr<Job> make_doctor_job();
std::unique_ptr<Job> make_track_job();
std::unique_ptr<Job> make_link_job();
std::unique_ptr<Job> make_modes_job();
std::unique_ptr<Job> make_separate_job();
std::unique_ptr<Job> make_pca_fit_job();
std::unique_ptr<Job> make_pca_apply_job();
std::unique_ptr<Job> make_faces_train_job();
std::unique_ptr<Job> make_faces_identify_job();
std::unique_ptr<Job> make_simulate_job();
std::unique_ptr<Job> make_bench_job();

/// A new instance of every job, in the order of `--help`.
JobList all_jobs();
std::vector<std::string> job_names();

}  // namespace rpca

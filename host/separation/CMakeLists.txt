rpca_module(separation PUBLIC rpca_estimation rpca_rpca rpca_stabilisation rpca_video PRIVATE rpca_vision fmt::fmt Eigen3::Eigen)

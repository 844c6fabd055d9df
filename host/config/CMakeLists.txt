rpca_module(config PUBLIC rpca_core PRIVATE rpca_text fmt::fmt yaml-cpp)

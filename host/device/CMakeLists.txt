rpca_module(device PUBLIC rpca_core PRIVATE rpca_cpu rpca_loader rpca_text fmt::fmt PkgConfig::OpenBLAS ${CMAKE_DL_LIBS})

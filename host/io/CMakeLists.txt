rpca_module(io PUBLIC rpca_core rpca_text PRIVATE rpca_loader fmt::fmt Threads::Threads ZLIB::ZLIB)

# matio loads HDF5 and some thirty other libraries, which only MATLAB files should wait for.
rpca_on_demand(matlab FOLDER matlab LOADED_BY rpca_io PRIVATE rpca_core Matio::Matio)

# ezc3d is optional. The glob makes CMake run again once scripts/get-ezc3d has installed it.
set(installed ${PROJECT_SOURCE_DIR}/build/ezc3d)
file(GLOB watched CONFIGURE_DEPENDS ${installed}/ezc3d/libezc3d.so)
find_library(EZC3D_LIBRARY ezc3d HINTS ${installed} PATH_SUFFIXES ezc3d)
find_path(EZC3D_HEADERS ezc3d/ezc3d.h HINTS ${installed}/include)
if(EZC3D_LIBRARY AND EZC3D_HEADERS)
  target_include_directories(rpca_io SYSTEM PRIVATE ${EZC3D_HEADERS})
  target_link_libraries(rpca_io PRIVATE ${EZC3D_LIBRARY})
  set_source_files_properties(c3d_reader.cpp PROPERTIES COMPILE_DEFINITIONS RPCA_EZC3D)
endif()

# glibc has iconv built in, but where GNU libiconv is installed, as by conda, its header takes over.
find_library(RPCA_ICONV iconv)
if(RPCA_ICONV)
  target_link_libraries(rpca_io PRIVATE ${RPCA_ICONV})
endif()

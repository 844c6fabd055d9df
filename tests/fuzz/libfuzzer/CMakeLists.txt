# A project of its own, which scripts/fuzz builds with clang. It compiles only the parsers.
cmake_minimum_required(VERSION 3.25)
project(rpca_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
find_package(fmt 9 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
include_directories(${root} ${root}/include)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})

# The linker takes from an archive what each target needs.
set(patterns
  host/config/*.cpp host/io/*.cpp host/batch/request.cpp host/faces/face_file.cpp host/faces/sighting.cpp
  host/models/model_file.cpp host/models/npz.cpp host/modes/tracks_file.cpp kernels/core/*.cpp)
list(TRANSFORM patterns PREPEND ${root}/)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_library(parsers STATIC ${sources})
target_link_libraries(parsers PUBLIC fmt::fmt yaml-cpp ZLIB::ZLIB)

# Each folder of seeds has a target NAME_fuzz, made of NAME_fuzz.cpp.
file(GLOB names RELATIVE ${root}/tests/fuzz/seeds ${root}/tests/fuzz/seeds/*)
foreach(name IN LISTS names)
  add_executable(${name}_fuzz entry.cpp ../${name}_fuzz.cpp)
  target_compile_definitions(${name}_fuzz PRIVATE RPCA_FUZZ_TARGET=try_${name})
  target_link_libraries(${name}_fuzz PRIVATE parsers)
endforeach()

# A project of its own, which scripts/fuzz builds with clang. Each target compiles only the parsers that it tries.
cmake_minimum_required(VERSION 3.25)
project(rpca_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
find_package(fmt 9 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
include_directories(${root} ${root}/include)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})

# Builds <name>_fuzz from <name>_fuzz.cpp and sources under host/. It starts from the files in seeds/<name>.
# rpca_fuzzer(<name> SOURCES <source>... [LINK <target>...])
function(rpca_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  list(TRANSFORM arg_SOURCES PREPEND ${root}/host/)
  add_executable(${name}_fuzz entry.cpp ../${name}_fuzz.cpp ${root}/host/io/file.cpp ${arg_SOURCES})
  target_compile_definitions(${name}_fuzz PRIVATE RPCA_FUZZ_TARGET=try_${name})
  target_link_libraries(${name}_fuzz PRIVATE fmt::fmt ${arg_LINK})
endfunction()

set(options config/option.cpp config/option_set.cpp config/quoted_yaml.cpp)
rpca_fuzzer(arrays SOURCES io/array_file.cpp io/lent_array.cpp io/mat_records.cpp io/npy_reader.cpp LINK ZLIB::ZLIB)
rpca_fuzzer(config SOURCES
  batch/request.cpp config/config_file.cpp ${options} config/yaml_text.cpp LINK yaml-cpp)
rpca_fuzzer(tables SOURCES
  ${options} io/array_file.cpp io/c3d_reader.cpp io/cell_text.cpp io/point_reader.cpp
  io/table_matrix.cpp io/table_reader.cpp modes/tracks_file.cpp ../kernels/core/thread_pool.cpp)
rpca_fuzzer(models SOURCES
  faces/face_file.cpp faces/sighting.cpp io/array_file.cpp io/lent_array.cpp io/npy_reader.cpp io/npy_writer.cpp
  models/model_file.cpp models/npz.cpp LINK ZLIB::ZLIB)

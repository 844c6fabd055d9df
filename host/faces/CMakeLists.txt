rpca_module(faces PUBLIC rpca_models PRIVATE rpca_estimation rpca_loader fmt::fmt)

# OpenCV is slow to load, and only faces need it. Debian keeps its CMake files in a package that pulls in every
# module, so the parts are found one by one.
find_path(OpenCV_HEADERS opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(OpenCV_CORE opencv_core)
find_library(OpenCV_IMGPROC opencv_imgproc)
if(OpenCV_HEADERS AND OpenCV_IMGPROC)
  rpca_on_demand(opencv FOLDER opencv LOADED_BY rpca_faces
    PRIVATE ${OpenCV_IMGPROC} ${OpenCV_CORE} PkgConfig::Highway)
  # Highway includes it again for every instruction set.
  set_source_files_properties(opencv/haar_scan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(rpca_opencv SYSTEM PRIVATE ${OpenCV_HEADERS})
else()
  message(STATUS "Building without the faces commands, which need OpenCV 4.")
endif()

find_path(OpenCV_DATA haarcascades PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH} PATH_SUFFIXES share/opencv4)
if(NOT OpenCV_DATA)
  set(OpenCV_DATA /usr/share/opencv4)
endif()
target_compile_definitions(rpca_faces PRIVATE RPCA_OPENCV_DATA="${OpenCV_DATA}")

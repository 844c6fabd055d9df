# A program of its own, because it alone links OpenCV's detector, which is the oracle of ours.
find_library(OpenCV_OBJDETECT opencv_objdetect REQUIRED)

rpca_tests(faces_opencv rpca_faces PkgConfig::Highway ${OpenCV_OBJDETECT} ${OpenCV_IMGPROC} ${OpenCV_CORE})
target_sources(faces_opencv_tests PRIVATE $<TARGET_OBJECTS:rpca_opencv>)
target_include_directories(faces_opencv_tests SYSTEM PRIVATE ${OpenCV_HEADERS})
target_compile_definitions(faces_opencv_tests PRIVATE RPCA_CASCADES="${OpenCV_DATA}/haarcascades/")

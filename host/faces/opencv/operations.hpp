#pragma once

#include "host/faces/face_vision.hpp"
#include "host/faces/opencv/cascade.hpp"

namespace rpca::faces {

cv::Mat cut_face(const cv::Mat& image, const FacePose& face, const FaceFrame& frame);
std::vector<FacePose> find_faces(const Cascade& cascade, const cv::Mat& image, double least_size);
std::vector<float> describe_face(const cv::Mat& face);

}  // namespace rpca::faces

#include "video.h"

#include <cstdio>
#include <memory>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/videoio.hpp>
#include <opencv2/videoio/registry.hpp>

namespace {

// An exception that reached Go would end the process, so it becomes a zero result.
template <typename Call> auto guarded(Call call) -> decltype(call()) {
    try {
        return call();
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return {};
    }
}

cv::VideoCapture &of(void *capture) { return *static_cast<cv::VideoCapture *>(capture); }

} // namespace

bool video_has_backend(int backend) {
    return guarded([&] { return cv::videoio_registry::hasBackend(static_cast<cv::VideoCaptureAPIs>(backend)); });
}

void *video_open(const char *address, int backend) {
    return guarded([&]() -> void * {
        auto capture = std::make_unique<cv::VideoCapture>(address, backend);
        return capture->isOpened() ? capture.release() : nullptr;
    });
}

bool video_grab(void *capture) {
    return guarded([&] { return of(capture).grab(); });
}

bool video_retrieve(void *capture, void *mat) {
    return guarded([&] { return of(capture).retrieve(*static_cast<cv::Mat *>(mat)); });
}

bool video_decode_image(void *data, int length, void *mat) {
    return guarded([&] {
        // Decoding into the caller's Mat would leave the last frame in it when this one is damaged.
        cv::Mat &picture = *static_cast<cv::Mat *>(mat);
        picture = cv::imdecode(cv::Mat(1, length, CV_8U, data), cv::IMREAD_COLOR | cv::IMREAD_IGNORE_ORIENTATION);
        return !picture.empty();
    });
}

double video_get(void *capture, int property) {
    return guarded([&] { return of(capture).get(property); });
}

bool video_set(void *capture, int property, double value) {
    return guarded([&] { return of(capture).set(property, value); });
}

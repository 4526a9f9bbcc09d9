#include "shim.h"

#include <cstring>
#include <memory>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/objdetect.hpp>

namespace {

// An exception that reached Go would abort the process.
template <typename Work>
char* guarded(Work work) {
    try {
        work();
        return nullptr;
    } catch (const cv::Exception& e) {
        return strdup(e.err.c_str());
    } catch (const std::exception& e) {
        return strdup(e.what());
    } catch (...) {
        return strdup("unknown exception");
    }
}

}  // namespace

void shim_single_thread(void) { cv::setNumThreads(0); }

char* shim_decode(const void* data, size_t size, int flags, void* mat) {
    return guarded([&] {
        cv::Mat encoded(1, static_cast<int>(size), CV_8U, const_cast<void*>(data));
        *static_cast<cv::Mat*>(mat) = cv::imdecode(encoded, flags);
    });
}

char* shim_cascade_load(const char* path, void** cascade) {
    return guarded([&] {
        std::unique_ptr<cv::CascadeClassifier> c(new cv::CascadeClassifier);
        if (!c->load(path)) throw std::runtime_error("it is not a cascade");
        *cascade = c.release();
    });
}

char* shim_cascade_run(void* cascade, void* mat, double step, shim_hit* hits, int* count) {
    return guarded([&] {
        std::vector<cv::Rect> boxes;
        std::vector<int> votes;
        auto* classifier = static_cast<cv::CascadeClassifier*>(cascade);
        classifier->detectMultiScale(*static_cast<cv::Mat*>(mat), boxes, votes, step, 1);
        *count = std::min(*count, static_cast<int>(boxes.size()));
        for (int i = 0; i < *count; i++) {
            hits[i] = {boxes[i].x, boxes[i].y, boxes[i].width, boxes[i].height, votes.at(i)};
        }
    });
}

void shim_cascade_free(void* cascade) { delete static_cast<cv::CascadeClassifier*>(cascade); }

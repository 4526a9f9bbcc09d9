#include "shim.h"

#include <cstring>
#include <memory>
#include <opencv2/dnn.hpp>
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

struct Network {
    cv::dnn::Net net;
    std::vector<cv::String> names;
    std::vector<cv::Mat> planes, outputs;
    cv::Mat blob;
};

}  // namespace

void shim_single_thread(void) { cv::setNumThreads(0); }

char* shim_decode(const void* data, size_t size, int flags, void* mat) {
    return guarded([&] {
        cv::Mat encoded(1, static_cast<int>(size), CV_8U, const_cast<void*>(data));
        *static_cast<cv::Mat*>(mat) = cv::imdecode(encoded, flags);
    });
}

char* shim_net_load(const void* data, size_t size, void** net) {
    return guarded([&] {
        std::unique_ptr<Network> n(new Network);
        n->net = cv::dnn::readNetFromONNX(static_cast<const char*>(data), size);
        if (n->net.empty()) throw std::runtime_error("it has no layers");
        *net = n.release();
    });
}

void shim_net_add_output(void* net, const char* name) { static_cast<Network*>(net)->names.push_back(name); }

char* shim_net_run(void* net, void* mat, shim_output* outputs) {
    return guarded([&] {
        Network& n = *static_cast<Network*>(net);
        const cv::Mat& picture = *static_cast<cv::Mat*>(mat);
        const int shape[] = {1, picture.channels(), picture.rows, picture.cols};
        n.blob.create(4, shape, CV_32F);
        cv::split(picture, n.planes);
        for (int c = 0; c < picture.channels(); c++) {
            cv::Mat plane(picture.size(), CV_32F, n.blob.ptr(0, c));
            n.planes.at(c).convertTo(plane, CV_32F);
        }
        n.net.setInput(n.blob);
        if (n.names.empty()) n.names.push_back(n.net.getUnconnectedOutLayersNames().at(0));
        n.net.forward(n.outputs, n.names);
        for (size_t i = 0; i < n.names.size(); i++) {
            outputs[i] = {n.outputs.at(i).ptr<float>(), n.outputs.at(i).total()};
        }
    });
}

void shim_net_free(void* net) { delete static_cast<Network*>(net); }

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

"""Prints the CPU milliseconds that one piece of a peer's work takes on one thread.

    peers.py opencv|onnxruntime MOBILEFACENET    per face
    peers.py read|grab VIDEO                     per frame: decoded to BGR, or only decoded
"""

import sys
import time
from collections.abc import Callable

import numpy as np

FACE = np.random.default_rng(1).uniform(-1, 1, (1, 3, 112, 112)).astype(np.float32)


def repeat(step: Callable[[], object], count: int) -> float:
    step()
    start = time.process_time()
    for _ in range(count):
        step()
    return 1000 * (time.process_time() - start) / count


def measure(work: str, path: str) -> float:
    # The two libraries are installed for different Pythons.
    if work == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return repeat(lambda: session.run(None, {"input": FACE}), 400)
    import cv2

    cv2.setNumThreads(1)
    if work == "opencv":
        net = cv2.dnn.readNet(path)
        return repeat(lambda: (net.setInput(FACE), net.forward()), 150)
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
    return repeat(getattr(video, work), int(video.get(cv2.CAP_PROP_FRAME_COUNT)) - 1)


if __name__ == "__main__":
    print(measure(*sys.argv[1:3]))

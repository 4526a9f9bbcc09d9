"""Prints the CPU milliseconds that one piece of a peer's work takes on one thread.

    peers.py float|quantised NETWORK    per face, in ONNX Runtime
    peers.py read|grab VIDEO            per frame, in OpenCV: decoded to BGR, or only decoded
"""

import logging
import sys
import tempfile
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


def run_network(path: str) -> float:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return min(repeat(lambda: session.run(None, {"face": FACE}), 30) for _ in range(5))


def run_quantised(path: str) -> float:
    """The fastest of the forms that quantize_static can give. Their speed does not depend on the calibration."""
    from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

    class Calibration:
        def __init__(self) -> None:
            self.inputs = iter([{"face": FACE}])

        def get_next(self) -> object:
            return next(self.inputs, None)

    logging.disable(logging.WARNING)
    times = []
    with tempfile.NamedTemporaryFile(suffix=".onnx") as quantised:
        for form in QuantFormat:
            quantize_static(path, quantised.name, Calibration(), quant_format=form, activation_type=QuantType.QUInt8)
            times.append(run_network(quantised.name))
    return min(times)


def measure(work: str, path: str) -> float:
    # The two libraries are installed for different Pythons, so each is imported where it is used.
    if work in ("float", "quantised"):
        return run_network(path) if work == "float" else run_quantised(path)
    import cv2

    cv2.setNumThreads(1)
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG)
    return repeat(getattr(video, work), int(video.get(cv2.CAP_PROP_FRAME_COUNT)) - 1)


if __name__ == "__main__":
    print(measure(*sys.argv[1:3]))

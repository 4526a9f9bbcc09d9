"""MobileFaceNet, whose descriptors the network learns to imitate."""

from pathlib import Path

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional


class Teacher:
    """Runs the ONNX graph in PyTorch: the file takes one face at a time, and training needs batches."""

    def __init__(self, path: Path, device: str) -> None:
        self.graph = onnx.load(path).graph
        self.weights = {t.name: torch.tensor(numpy_helper.to_array(t), device=device) for t in self.graph.initializer}

    @torch.no_grad()
    def __call__(self, faces: Tensor) -> Tensor:
        """Unit descriptors of grey 112x112 faces from 0 to 1."""
        # On a CPU, a few faces' activations stay in the cache.
        parts = faces.split(4 if faces.is_cpu else 256)
        return functional.normalize(torch.cat([self.run((part * 255 - 127.5) / 128) for part in parts]))

    def run(self, grey: Tensor) -> Tensor:
        colour = grey.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)
        values = {**self.weights, self.graph.input[0].name: colour}
        for node in self.graph.node:
            values[node.output[0]] = apply(node, *(values[name] for name in node.input))
        return values[self.graph.output[0].name]


def apply(node: onnx.NodeProto, x: Tensor, *others: Tensor) -> Tensor:
    match node.op_type:
        case "Conv":
            given = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            top, left, bottom, right = given.get("pads", (0, 0, 0, 0))
            if (top, left) != (bottom, right):
                x, top, left = functional.pad(x, (left, right, top, bottom)), 0, 0
            return functional.conv2d(
                x, *others, stride=given.get("strides", 1), padding=(top, left), groups=given.get("group", 1)
            )
        case "PRelu":
            return functional.prelu(x, others[0].flatten())
        case "Add":
            return x + others[0]
        case "Flatten":
            return x.flatten(1)
    raise ValueError(f"the teacher has a {node.op_type} node, which MobileFaceNet has not")

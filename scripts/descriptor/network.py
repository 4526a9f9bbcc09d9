"""The descriptor's network, its input and its ONNX export."""

from pathlib import Path

import torch
from torch import Tensor, nn

SIDE = 64
SIZE = 192
# For each halving of the picture: its channels and residual blocks.
STAGES = ((16, 0), (32, 1), (64, 2), (128, 1))


def convolution(before: int, after: int, stride: int = 1, relu: bool = True) -> nn.Sequential:
    layers = [nn.Conv2d(before, after, 3, stride, padding=1, bias=False), nn.BatchNorm2d(after)]
    return nn.Sequential(*layers, nn.ReLU()) if relu else nn.Sequential(*layers)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.f = nn.Sequential(convolution(channels, channels), convolution(channels, channels, relu=False))

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.f(x))


def build(weights: Path | None = None) -> nn.Sequential:
    """The network, with random weights unless a file of them is given."""
    layers: list[nn.Module] = []
    before = 1
    for channels, blocks in STAGES:
        layers += [convolution(before, channels, stride=2), *(Residual(channels) for _ in range(blocks))]
        before = channels
    features = before * (SIDE >> len(STAGES)) ** 2
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(features, SIZE), nn.BatchNorm1d(SIZE))
    if weights:
        network.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
    return network


def standardise(faces: Tensor) -> Tensor:
    """Turns grey faces from 0 to 1 into the network's input."""
    spread, mean = torch.std_mean(faces, dim=(1, 2, 3), keepdim=True)
    return (faces - mean) / (spread + 0.02)


def save(network: nn.Module, folder: Path) -> None:
    """Writes descriptor.pt, to train on from, and descriptor.onnx, to embed."""
    network = network.cpu().eval().to(memory_format=torch.contiguous_format)
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(network.state_dict(), folder / "descriptor.pt")
    # The TorchScript exporter folds batch norm into each Conv and leaves the last one a node, as the Go reader expects.
    torch.onnx.export(
        network,
        (torch.zeros(1, 1, SIDE, SIDE),),
        str(folder / "descriptor.onnx"),
        input_names=["face"],
        output_names=["descriptor"],
        opset_version=11,
        dynamo=False,
    )

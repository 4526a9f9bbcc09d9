"""Operations on batches of square grey pictures, shaped (count, 1, side, side), from 0 to 1."""

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    """One random value for each picture."""
    return low + (high - low) * torch.rand(len(like), 1, 1, 1, device=like.device)


def normal(like: Tensor, spread: float) -> Tensor:
    """One random value for each picture."""
    return spread * torch.randn(len(like), 1, 1, 1, device=like.device)


def sometimes(share: float, changed: Tensor, unchanged: Tensor) -> Tensor:
    return torch.where(uniform(changed, 0, 1) < share, changed, unchanged)


def resize(pictures: Tensor, side: int) -> Tensor:
    return functional.interpolate(pictures, (side, side), mode="bilinear", antialias=side < pictures.shape[-1])


def soften(pictures: Tensor, side: int) -> Tensor:
    """Keeps only the detail that fits in a smaller picture."""
    return resize(resize(pictures, side), pictures.shape[-1])


def smooth_noise(like: Tensor, cells: int) -> Tensor:
    """A random field for each picture, that changes about so many times across it."""
    coarse = torch.randn(len(like), 1, cells, cells, device=like.device)
    return functional.interpolate(coarse, like.shape[-2:], mode="bicubic", align_corners=True)


def coordinates(side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The x and y of each pixel's centre, where the picture reaches from -1 to 1."""
    steps = (2 * torch.arange(side, device=device) + 1) / side - 1
    x, y = torch.meshgrid(steps, steps, indexing="xy")
    return x[None, None], y[None, None]


def sample(pictures: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """Reads the pictures at coordinates, repeating their border."""
    grid = torch.stack((x[:, 0], y[:, 0]), dim=-1).expand(len(pictures), -1, -1, -1)
    return functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)

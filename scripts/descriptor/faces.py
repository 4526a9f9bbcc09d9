"""Fresh faces of people who do not exist, made from unlabelled ones, for the teacher to describe."""

import tarfile
from pathlib import Path

import numpy as np
import torch
from imaging import coordinates, resize, sample, smooth_noise, soften, sometimes
from PIL import Image
from torch import Tensor

SIDE = 112
TILE = 32
# The left eye's x, the right eye's x and their y, as fractions of the picture.
EYES = (38.79 / SIDE, 74.03 / SIDE, 52.1 / SIDE)
TILE_EYES = (0.32, 0.68, 0.30)


def read_aligned(archive: Path) -> Tensor:
    """The 112x112 faces in a tar file, as bytes."""
    with tarfile.open(archive) as tar:
        files = (tar.extractfile(member) for member in tar)
        return torch.from_numpy(np.stack([np.array(Image.open(f).convert("L")) for f in files if f]))[:, None]


def read_tiles(sheet: Path) -> Tensor:
    """The 32x32 faces in one large picture, as bytes."""
    pixels = torch.from_numpy(np.array(Image.open(sheet).convert("L")))
    return pixels.unfold(0, TILE, TILE).unfold(1, TILE, TILE).reshape(-1, 1, TILE, TILE)


def draw(faces: Tensor, count: int) -> Tensor:
    """Some of the faces at random, half of them mirrored."""
    drawn = faces[torch.randint(len(faces), (count,), device=faces.device)] / 255
    return sometimes(0.5, drawn.flip(-1), drawn)


def enlarge(tiles: Tensor) -> Tensor:
    """Tiles framed like the aligned faces."""
    zoom = (TILE_EYES[1] - TILE_EYES[0]) / (EYES[1] - EYES[0])
    x, y = coordinates(SIDE, tiles.device)
    return sample(resize(tiles, SIDE), zoom * x, zoom * (y - (2 * EYES[2] - 1)) + 2 * TILE_EYES[2] - 1)


def fresh(aligned: Tensor, tiles: Tensor, count: int) -> Tensor:
    """Blends of two faces, or the detail of one over a tile's shape and shading, each slightly warped."""
    faces, others = draw(aligned, count), draw(aligned, count)
    faces = sometimes(0.8, torch.lerp(faces, others, torch.sigmoid(2 * smooth_noise(faces, 4))), faces)
    faces = sometimes(0.4, enlarge(draw(tiles, count)) + others - soften(others, TILE), faces)
    x, y = coordinates(SIDE, faces.device)
    return sample(faces, x + 0.02 * smooth_noise(faces, 6), y + 0.02 * smooth_noise(faces, 6)).clamp(0, 1)

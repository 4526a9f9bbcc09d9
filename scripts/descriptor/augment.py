"""What a door camera does to a face. The network sees this; its teacher does not."""

import math

import torch
from imaging import (
    coordinates,
    normal,
    resize,
    sample,
    smooth_noise,
    soften,
    sometimes,
    uniform,
)
from network import SIDE
from torch import Tensor

# The network's frame within the teacher's, which reaches from -1 to 1: half its side, and its middle.
ZOOM, MIDDLE_X, MIDDLE_Y = 0.895, 0.001, 0.037


def frame(faces: Tensor, jitter: float = 0) -> Tensor:
    """The network's view of the teacher's faces, misaligned as a detector would at a jitter of 1."""
    x, y = coordinates(SIDE, faces.device)
    zoom, angle = ZOOM * normal(faces, 0.04 * jitter).exp(), normal(faces, math.radians(4) * jitter)
    cos, sin = zoom * angle.cos(), zoom * angle.sin()
    middle_x, middle_y = MIDDLE_X + normal(faces, 0.03 * jitter), MIDDLE_Y + normal(faces, 0.03 * jitter)
    # Reducing first keeps the sampling from aliasing.
    return sample(resize(faces, round(SIDE / ZOOM)), cos * x - sin * y + middle_x, sin * x + cos * y + middle_y)


def degrade(faces: Tensor) -> Tensor:
    """The network's view of the faces: misaligned, relit, blurred, dim, noisy, covered or tightly cropped."""
    faces = frame(faces, jitter=1)
    x, y = coordinates(SIDE, faces.device)

    half_width, top, bottom = uniform(faces, 0.55, 0.8), uniform(faces, -0.7, -0.45), uniform(faces, 0.85, 1)
    faces = sometimes(0.1, sample(faces, x.clamp(-half_width, half_width), y.clamp(top, bottom)), faces)

    across = (x - uniform(faces, -0.7, 0.7)).abs() < uniform(faces, 0.15, 0.8)
    down = (y - uniform(faces, -0.7, 0.9)).abs() < uniform(faces, 0.1, 0.3)
    cloth = (uniform(faces, 0, 0.8) + 0.1 * smooth_noise(faces, 12)).clamp(0, 1)
    faces = sometimes(0.1, torch.where(across & down, cloth, faces), faces)

    light = normal(faces, 0.6) * x + normal(faces, 0.3) * y + 0.2 * smooth_noise(faces, 4)
    faces = sometimes(0.6, (faces ** normal(faces, 0.25).exp() * light.exp()).clamp(0, 1), faces)
    for side in (40, 28, 20):
        faces = sometimes(0.1, soften(faces, side), faces)
    faces = sometimes(0.25, faces * uniform(faces, 0.1, 0.7), faces)
    return sometimes(0.5, faces + uniform(faces, 0, 0.02) * torch.randn_like(faces), faces).clamp(0, 1)

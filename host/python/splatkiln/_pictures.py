"""Pictures of a scene, and the comparison of two scenes by their pictures."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._commands import SceneLike, _native_scene
from ._exit import holds_exit
from ._options import PictureOptions, split_options

if TYPE_CHECKING:
    from typing import Unpack


@dataclass(frozen=True)
class PictureDifferences:
    psnr: float  # in decibels, over all views; 100 for equal pictures
    psnr_of_view: list[float]
    png: bytes = field(repr=False)  # shows both scenes and their difference
    text: str  # as splatkiln compare --pictures prints it
    details: dict[str, Any]  # as it prints with --json


@holds_exit()
def render(scene: SceneLike, **options: Unpack[PictureOptions]) -> NDArray[np.uint8]:
    """Draws the scene as the SuperSplat viewer does. The array is height x width x 3.

    If the background is not opaque, alpha is a fourth channel.
    """
    given, control = split_options(options, PictureOptions)
    height, width, pixels = _native_scene("scene", scene, control).render(given, control)
    return np.frombuffer(pixels, np.uint8).reshape(height, width, -1).copy()


@holds_exit()
def compare_pictures(
    a: SceneLike, b: SceneLike, **options: Unpack[PictureOptions]
) -> PictureDifferences:
    """Draws both scenes from views that suit `a`, and measures how the pictures differ."""
    given, control = split_options(options, PictureOptions)
    first, second = _native_scene("a", a, control), _native_scene("b", b, control)
    found = first.compare_pictures(second, given, control)
    return PictureDifferences(*found[:-1], json.loads(found[-1]))

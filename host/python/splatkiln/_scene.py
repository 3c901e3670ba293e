from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypedDict, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import (
    Comparison,
    Control,
    Path,
    RenderMode,
    choice,
    corners,
    file_name,
    native_control,
    number,
    vector,
    whole,
    wrong_type,
)
from ._exit import holds_exit
from ._options import WriteOptions, split_options
from ._tensors import Tensor, borrow_arrays

if TYPE_CHECKING:
    from typing import Unpack


class Arrays(TypedDict):
    means: NDArray[np.float32]
    scales: NDArray[np.float32]
    quats: NDArray[np.float32]
    opacities: NDArray[np.float32]
    sh0: NDArray[np.float32]
    shN: NDArray[np.float32]


class Scene:
    """Splats in the host's memory. It never changes: each edit returns a new scene.

    Get one from `load` or `Scene.from_arrays`. Its arrays are read-only, and have no broken splat.
    """

    def __init__(self, native: _native.Scene) -> None:
        self._native = native

    @staticmethod
    @holds_exit()
    def from_arrays(
        means: Tensor,
        scales: Tensor,
        quats: Tensor,
        opacities: Tensor,
        sh0: Tensor,
        shN: Tensor | None = None,
        *,
        render_mode: RenderMode = "default",
        stream: int | None = None,
        **control: Unpack[Control],
    ) -> Scene:
        """Copies the arrays that `compress` takes, for editing."""
        arrays = borrow_arrays((means, scales, quats, opacities, sh0, shN), render_mode, stream)
        return Scene(_native.Scene.copy(arrays, native_control(control)))

    @holds_exit()
    def _unpack(self, control: Control, writable: bool) -> tuple[Arrays, RenderMode]:
        flat, mode = self._native.splats(native_control(control))
        means, scales, quats, opacities, sh0, shN = flat
        for array in [] if writable else flat:
            array.flags.writeable = False
        count = len(opacities)
        arrays = Arrays(
            means=means.reshape(count, 3),
            scales=scales.reshape(count, 3),
            quats=quats.reshape(count, 4),
            opacities=opacities,
            sh0=sh0.reshape(count, 1, 3),
            shN=shN.reshape(count, len(shN) // (3 * count), 3),
        )
        return arrays, get_args(RenderMode)[mode]

    @cached_property
    def _unpacked(self) -> tuple[Arrays, RenderMode]:
        return self._unpack({}, writable=False)

    def arrays(self, **control: Unpack[Control]) -> Arrays:
        """New arrays that you may change, by their names in `compress`."""
        return self._unpack(control, writable=True)[0]

    @cached_property
    @holds_exit()
    def _count(self) -> int:
        return self._native.count(native_control({}))

    def __bool__(self) -> bool:
        """Or `if scene` would count its splats."""
        return True

    def __len__(self) -> int:
        return len(self.means) if "_unpacked" in vars(self) else self._count

    @property
    def means(self) -> NDArray[np.float32]:
        return self._unpacked[0]["means"]

    @property
    def scales(self) -> NDArray[np.float32]:
        return self._unpacked[0]["scales"]

    @property
    def quats(self) -> NDArray[np.float32]:
        return self._unpacked[0]["quats"]

    @property
    def opacities(self) -> NDArray[np.float32]:
        return self._unpacked[0]["opacities"]

    @property
    def sh0(self) -> NDArray[np.float32]:
        return self._unpacked[0]["sh0"]

    @property
    def shN(self) -> NDArray[np.float32]:
        return self._unpacked[0]["shN"]

    @property
    def render_mode(self) -> RenderMode:
        return self._unpacked[1]

    def translate(self, offset: ArrayLike) -> Scene:
        return Scene(self._native.translate(vector("offset", offset)))

    def rotate(self, degrees: ArrayLike) -> Scene:
        """About X, then Y, then Z."""
        return Scene(self._native.rotate(vector("degrees", degrees)))

    def scale(self, factor: float) -> Scene:
        return Scene(self._native.scale(number("factor", factor)))

    def filter_box(self, box: ArrayLike) -> Scene:
        """Keeps the centres between two corners, whose values may be infinite."""
        return Scene(self._native.filter_box(*corners("box", box)))

    def filter_sphere(self, centre: ArrayLike, radius: float) -> Scene:
        return Scene(self._native.filter_sphere(vector("centre", centre), number("radius", radius)))

    def filter_value(self, column: str, comparison: Comparison, value: float) -> Scene:
        """Keeps the splats whose column compares so, as in ("opacity", "gt", 0.5)."""
        if not isinstance(column, str):
            raise wrong_type("column", column, "a name such as 'opacity'")
        compare = choice("comparison", comparison, Comparison)
        return Scene(self._native.filter_value(column, compare, number("value", value)))

    def filter_harmonics(self, degree: int) -> Scene:
        """Drops the SH bands above `degree`."""
        return Scene(self._native.filter_harmonics(whole("degree", degree, most=3)))

    @holds_exit()
    def filter_floaters(
        self,
        size: float = 0.05,
        opacity: float = 0.1,
        least_share: float = 1 / 255,
        **control: Unpack[Control],
    ) -> Scene:
        """Keeps the splats that add to a solid voxel."""
        values = _voxel_filter(size, opacity, least_share)
        return Scene(self._native.filter_floaters(*values, native_control(control)))

    @holds_exit()
    def filter_cluster(
        self,
        seed: ArrayLike = (0, 0, 0),
        size: float = 1,
        opacity: float = 0.999,
        least_share: float = 0.1,
        **control: Unpack[Control],
    ) -> Scene:
        """Keeps the connected cluster at `seed`."""
        start, values = vector("seed", seed), _voxel_filter(size, opacity, least_share)
        return Scene(self._native.filter_cluster(start, *values, native_control(control)))

    @holds_exit()
    def decimate(
        self, count: int | None = None, *, percent: float | None = None, **control: Unpack[Control]
    ) -> Scene:
        """Merges similar splats until either `count` are left, or `percent` of them."""
        splats = 0 if count is None else whole("count", count)
        share = 0 if percent is None else number("percent", percent)
        return Scene(self._native.decimate(splats, share, native_control(control)))

    @holds_exit()
    def write(self, path: Path, **options: Unpack[WriteOptions]) -> None:
        """Writes the format that the name ends with, whole or not at all."""
        self._native.write(file_name("path", path), *split_options(options, WriteOptions))


def _voxel_filter(size: float, opacity: float, least_share: float) -> tuple[float, float, float]:
    return number("size", size), number("opacity", opacity), number("least_share", least_share)


@holds_exit()
def load(path: Path, *, level: int = 0, **control: Unpack[Control]) -> Scene:
    """Reads a scene in any format that the command reads. `level` is for a lod-meta.json."""
    name = file_name("path", path)
    return Scene(_native.Scene.read(name, whole("level", level, -(2**31)), native_control(control)))


@holds_exit()
def merge(scenes: Iterable[Scene]) -> Scene:
    """One scene after another."""
    if not isinstance(scenes, Iterable):
        raise wrong_type("scenes", scenes, "a list of scenes")
    parts = []
    for scene in scenes:
        if not isinstance(scene, Scene):
            raise wrong_type("scenes", scene, "a list of scenes")
        parts.append(scene._native)
    return Scene(_native.Scene.merge(parts, native_control({})))

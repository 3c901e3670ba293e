from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import (
    Control,
    MeshShape,
    Outside,
    Path,
    choice,
    doubles,
    file_name,
    native_control,
    number,
    vector,
)
from ._errors import ArgumentError
from ._exit import holds_exit
from ._findings import WalkCheck
from ._options import Steps, WalkOptions, split_options
from ._tensors import Tensor

if TYPE_CHECKING:
    from typing import Unpack


@dataclass(frozen=True, eq=False)
class Hits:
    """An entry a ray. A miss has an infinite distance, and NaN for its point and normal."""

    hit: NDArray[np.bool_]
    distance: NDArray[np.float64]
    point: NDArray[np.float64]
    normal: NDArray[np.float64]  # zero if the ray starts in a solid


@dataclass(frozen=True, eq=False)
class Contact:
    depth: float
    point: NDArray[np.float64]
    normal: NDArray[np.float64]  # zero if the capsule's segment itself meets the solid
    push: NDArray[np.float64] | None  # a move that frees the capsule, unless it is stuck


def _vectors(name: str, values: object) -> NDArray[np.float64]:
    if (array := doubles(name, values)).shape[-1:] != (3,):
        raise ArgumentError(f"{name}: its shape cannot be {array.shape}; give (3,) or (..., 3)")
    if not (np.abs(array) <= 1e30).all():
        raise ArgumentError(f"{name}: it holds a NaN or a number beyond 1e30; leave those out")
    return array


def _pieces(count: int) -> Iterator[slice]:
    """Between two of them, Ctrl-C gets its turn."""
    size = 1 << 16
    return (slice(first, first + size) for first in range(0, count, size))


class Voxels:
    """A voxel octree, in the world frame. Get one from `voxelize` or `load_voxels`.

    In a query, `outside` says what lies beyond the grid.
    """

    def __init__(self, native: _native.Voxels) -> None:
        self._native = native

    @property
    def size(self) -> float:
        """A voxel's edge."""
        return self._native.size()

    @property
    def bounds(self) -> NDArray[np.float64]:
        """The grid's least corner, then its greatest."""
        return np.array(self._native.bounds())

    @holds_exit()
    def json(self) -> bytes:
        return self._native.json()

    @holds_exit()
    def bin(self) -> bytes:
        return self._native.bin()

    @holds_exit()
    def write(self, path: Path, **control: Unpack[Control]) -> None:
        """Writes NAME.voxel.json and NAME.voxel.bin, both or neither."""
        self._native.write(file_name("path", path), native_control(control))

    @holds_exit()
    def mesh(self, shape: MeshShape = "smooth", **control: Unpack[Control]) -> bytes:
        """Their surface, as a .collision.glb."""
        return self._native.mesh(choice("shape", shape, MeshShape), native_control(control))

    @holds_exit()
    def fill(self, **steps: Unpack[Steps]) -> Voxels:
        """New voxels after `min_island`, `external_fill`, `floor_fill`, `carve` and `walk`.

        They run in that order, from `seed`: a point, or "auto" for the best floor.
        """
        return Voxels(self._native.fill(*split_options(steps, Steps)))

    @holds_exit()
    def check_walk(self, **options: Unpack[WalkOptions]) -> WalkCheck:
        """Whether a `walker` reaches `min_area` of floor from `seed`, and cannot fall out."""
        return WalkCheck(*self._native.check_walk(*split_options(options, WalkOptions)))

    @holds_exit()
    def raycast(
        self,
        origins: ArrayLike | Tensor,
        directions: ArrayLike | Tensor,
        max_distance: float = np.inf,
        *,
        outside: Outside = "empty",
    ) -> Hits:
        """Finds the first solid on each ray. The shapes are (..., 3), and broadcast."""
        starts, ways = _vectors("origins", origins), _vectors("directions", directions)
        if not ways.any(axis=-1).all():
            raise ArgumentError("directions: one is zero; give vectors of any other length")
        try:
            starts, ways = np.broadcast_arrays(starts, ways)
        except ValueError as error:
            raise ArgumentError(
                f"directions: its shape cannot be {ways.shape}; give (3,) or {starts.shape}"
            ) from error
        options = number("max_distance", max_distance), choice("outside", outside, Outside)
        found = np.empty((*starts.shape[:-1], 7))
        starts, ways, rows = starts.reshape(-1, 3), ways.reshape(-1, 3), found.reshape(-1, 7)
        for piece in _pieces(len(rows)):
            self._native.raycast(starts[piece], ways[piece], *options, rows[piece])
        return Hits(np.isfinite(found[..., 0]), found[..., 0], found[..., 1:4], found[..., 4:])

    @holds_exit()
    def is_solid(
        self, points: ArrayLike | Tensor, *, outside: Outside = "empty"
    ) -> NDArray[np.bool_]:
        """For points of shape (..., 3)."""
        places, beyond = _vectors("points", points), choice("outside", outside, Outside)
        solid = np.empty(places.shape[:-1], np.bool_)
        places, rows = places.reshape(-1, 3), solid.reshape(-1)
        for piece in _pieces(len(rows)):
            self._native.is_solid(places[piece], beyond, rows[piece])
        return solid

    def contact(
        self,
        centre: ArrayLike,
        radius: float,
        half_height: float = 0,
        *,
        outside: Outside = "empty",
    ) -> Contact | None:
        """The deepest contact of a sphere, or of a capsule around an upright segment."""
        found = self._native.contact(
            vector("centre", centre),
            number("radius", radius),
            number("half_height", half_height),
            choice("outside", outside, Outside),
        )
        if found is None:
            return None
        depth, point, normal, push = found
        return Contact(depth, np.array(point), np.array(normal), np.array(push) if push else None)


@holds_exit()
def load_voxels(path: Path, **control: Unpack[Control]) -> Voxels:
    """Reads NAME.voxel.json, with NAME.voxel.bin beside it."""
    return Voxels(_native.Voxels.read(file_name("path", path), native_control(control)))

"""What the command does, for a scene, a file's path or a trainer's arrays."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from . import _native
from ._arguments import Control, Path, file_name, native_control, whole, wrong_type
from ._errors import ArgumentError
from ._exit import holds_exit
from ._findings import Differences, Inspection, Published, WalkCheck
from ._options import InspectOptions, PublishOptions, WriteOptions, split_options
from ._scene import Scene
from ._tensors import NAMES, borrow_arrays
from ._voxels import Voxels

if TYPE_CHECKING:
    from typing import Unpack

# A mapping has the arrays under their names in `compress`, and may have render_mode and stream.
SceneLike: TypeAlias = Scene | Path | Mapping[str, Any]


def _native_scene(name: str, scene: object, control: _native.Control) -> _native.Scene:
    if isinstance(scene, Scene):
        return scene._native
    if isinstance(scene, str | os.PathLike):
        return _native.Scene.read(file_name(name, scene), 0, control)
    if not hasattr(scene, "keys"):  # PyTorch's ParameterDict is no Mapping
        raise wrong_type(name, scene, "a Scene, a file's path, or a dict of arrays")
    arrays = dict(cast(Mapping[str, Any], scene))
    for key in arrays.keys() - {*NAMES, "render_mode", "stream"}:
        raise ArgumentError(f"{name}: it cannot have the key {key!r}; give {', '.join(NAMES)}")
    tensors = tuple(map(arrays.get, NAMES))
    mode, stream = arrays.get("render_mode", "default"), arrays.get("stream")
    return _native.Scene.view(borrow_arrays(tensors, mode, stream))


def output_formats() -> list[str]:
    """The formats that `encode` and `Scene.write` know, such as "compressed.ply"."""
    return _native.output_formats()


@holds_exit()
def count_splats(path: Path, *, level: int = 0) -> int:
    """From a file's header, without reading its splats. Broken ones count too."""
    return _native.count_splats(file_name("path", path), whole("level", level, -(2**31)))


@holds_exit()
def encode(
    scene: SceneLike, format: str, *, name: str = "scene", **options: Unpack[WriteOptions]
) -> dict[str, bytes]:
    """Returns the files of one of the `output_formats()` by their names, the main one first.

    It takes the options of `voxelize` and `render`; `order`, `ply_columns`, `spz_version` and
    `mesh`; and those of a SOG, such as `sog_version`. A format uses those that it knows.
    """
    for argument, value in ("format", format), ("name", name):
        if not isinstance(value, str):
            raise wrong_type(argument, value, "a string")
    given, control = split_options(options, WriteOptions)
    return _native_scene("scene", scene, control).encode(format, name, given, control)


@holds_exit()
def publish(scene: SceneLike, folder: Path, **options: Unpack[PublishOptions]) -> Published:
    """Makes a folder that the SuperSplat viewer can walk, as splatkiln publish -w does.

    It takes the options of `voxelize`, and `order`, `mesh`, `min_area`, `auto`,
    `keep_rotation`, `format` and `known_length`.
    Raises NotWalkable if one cannot walk in it; the folder's preview.png then shows why.
    """
    given, control = split_options(options, PublishOptions)
    name = file_name("folder", folder)
    walk, report = _native_scene("scene", scene, control).publish(name, given, control)
    return Published(WalkCheck(*walk), json.loads(report))


@holds_exit()
def inspect(scene: SceneLike, **options: Unpack[InspectOptions]) -> Inspection:
    """Describes a scene, and finds which way is up, its floor and its ceiling."""
    given, control = split_options(options, InspectOptions)
    found = _native_scene("scene", scene, control).inspect(given, control)
    return Inspection(*found[:-1], json.loads(found[-1]))


@holds_exit()
def compare(
    a: SceneLike | Voxels, b: SceneLike | Voxels, **control: Unpack[Control]
) -> Differences:
    """Measures how two scenes, or two sets of voxels, differ."""
    how = native_control(control)

    def opened(name: str, one: object) -> _native.Scene | _native.Voxels:
        if isinstance(one, str | os.PathLike) and os.fsdecode(one).lower().endswith(".voxel.json"):
            return _native.Voxels.read(file_name(name, one), how)
        return one._native if isinstance(one, Voxels) else _native_scene(name, one, how)

    first, second = opened("a", a), opened("b", b)
    if type(first) is not type(second):
        raise ArgumentError("b: splats cannot be compared with voxels; give two of one kind")
    found = first.compare(cast(Any, second), how)
    return Differences(*found[:-1], json.loads(found[-1]))

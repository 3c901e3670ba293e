"""The keyword options that several calls share. One that is left out has the command's default."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, TypedDict, cast

from numpy.typing import ArrayLike

from . import _native
from ._arguments import (
    Control,
    MeshShape,
    Order,
    Path,
    PlyColumns,
    Projection,
    VoxelModel,
    choice,
    corners,
    doubles,
    file_name,
    native_control,
    number,
    vector,
    whole,
    wrong_type,
)
from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._scene import Scene


class Steps(Control, total=False):
    """The command's steps on voxels. True gives a step its usual sizes, and False turns it off."""

    min_island: bool | float
    external_fill: bool | float
    floor_fill: bool | float
    carve: bool | tuple[float, float]  # height, radius
    walk: bool | tuple[float, float] | tuple[float, float, float]  # height, radius, step
    seed: ArrayLike | Literal["auto"] | None


class VoxelOptions(Steps, total=False):
    size: float
    opacity: float
    model: VoxelModel
    box: ArrayLike | None
    auto_box: bool  # without a box, only the part where splats are dense


class _Camera(TypedDict, total=False):
    """With neither a position nor a target, the camera frames the scene."""

    camera_pos: ArrayLike | None
    camera_target: ArrayLike | None
    camera_up: ArrayLike
    camera_fov: float | None  # in degrees, from top to bottom
    camera_near: float | None
    projection: Projection
    ortho_height: float | None  # half of the height that is shown
    resolution: tuple[int, int] | None  # width, height
    background: ArrayLike  # red, green, blue and perhaps alpha, from 0 to 1
    aa_filter_size: float
    compensation: bool


class PictureOptions(Control, _Camera, total=False):
    pass


class _Sog(TypedDict, total=False):
    sog_version: Literal[2, 3]
    sh_color_error: float  # in colour levels of 255
    sh_palette_size: int | None  # in place of that error
    sh_iterations: int
    webp_effort: int | None
    sog_extras: object  # anything that json.dumps takes; None for a SOG input's
    sog_blind: str | Sequence[str]  # each image's fields, such as "id,heat:unorm8[0,40]"


class _Lod(TypedDict, total=False):
    """Counts are in units of 1,024 splats."""

    lod_levels: int | Literal["auto"] | None
    lod_chunk_count: int
    lod_chunk_extent: float
    lod_chunk_min: int
    lod_file_count: int | Sequence[int]
    coarser_levels: Sequence["Scene"]
    environment: "Scene | None"


class _Page(TypedDict, total=False):
    viewer: Path  # its npm package, in place of the built-in one
    viewer_settings: Path
    unbundled: bool
    title: str


class WriteOptions(VoxelOptions, _Camera, _Sog, _Lod, _Page, total=False):
    order: Order
    ply_columns: PlyColumns
    mesh: bool | MeshShape
    mesh_triangles: int
    spz_version: Literal[3, 4]


SiteFormat = Literal["compressed.ply", "sog", "streamed"]


class PublishOptions(VoxelOptions, total=False):
    order: Order
    mesh: bool | MeshShape
    mesh_triangles: int
    min_area: float
    viewer: Path
    viewer_settings: Path
    title: str
    auto: bool
    keep_rotation: bool
    format: SiteFormat
    known_length: tuple[ArrayLike, ArrayLike, float] | None


class WalkOptions(Control, total=False):
    walker: tuple[float, float] | tuple[float, float, float]
    seed: ArrayLike | Literal["auto"] | None
    min_area: float


class InspectOptions(Control, total=False):
    size: float  # of the voxels to estimate
    ceiling_height: float | None  # the true one in metres, to find the scale


_Check = Callable[[str, object], object]
_USUAL_FILL_SIZE = 1.6
_USUAL_ISLAND = 0.008  # as in publish


def _sizes(name: str, value: object) -> list[float]:
    array = doubles(name, value)
    if array.shape != (2,) and (name == "carve" or array.shape != (3,)):
        step = "" if name == "carve" else " or (height, radius, step)"
        raise ArgumentError(f"{name}: it cannot be {value!r}; give (height, radius){step}")
    return list(map(float, array))


def _resolution(name: str, value: object) -> list[int]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ArgumentError(f"{name}: it cannot be {value!r}; give (width, height)")
    return [whole(name, side, 1) for side in value]


def _colour(name: str, value: object) -> list[float]:
    if (array := doubles(name, value)).shape not in ((3,), (4,)):
        raise ArgumentError(f"{name}: it cannot be {value!r}; give (r, g, b) or (r, g, b, a)")
    return [*map(float, array), 1.0][:4]


def _json_text(name: str, value: object) -> str | None:
    try:
        return None if value is None else json.dumps(value, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name}: it cannot be written as JSON: {error}") from error


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, value, "text, or a list of texts")
    return value


def _path(name: str, value: object) -> str:
    return file_name(name, cast(str, value))


def _scene(name: str, value: object) -> _native.Scene:
    if not isinstance(native := getattr(value, "_native", None), _native.Scene):
        raise wrong_type(name, value, "a Scene")
    return native


def _level_count(name: str, value: object) -> int:
    return 0 if isinstance(value, str) and value == "auto" else whole(name, value, 1, 32)


def _known_length(name: str, value: object) -> object:
    if not isinstance(value, tuple | list) or len(value) != len(("from", "to", "metres")):
        raise wrong_type(name, value, "two points and their distance in metres")
    return vector(name, value[0]), vector(name, value[1]), number(name, value[2])


def _each(check: _Check) -> _Check:
    """For a list, or one value in place of it."""
    return lambda name, value: [
        check(name, one) for one in (value if isinstance(value, tuple | list) else [value])
    ]


def _switch(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(name, value, "True or False")
    return value


def _optional(check: _Check, if_true: object = True) -> _Check:
    def checked(name: str, value: object) -> object:
        if value is None or value is False:
            return None
        return if_true if value is True and if_true is not True else check(name, value)

    return checked


_CHECKS: dict[str, _Check] = {
    "size": number,
    "opacity": number,
    "model": partial(choice, literal=VoxelModel),
    "box": _optional(corners),
    "auto_box": _switch,
    "min_island": lambda name, value: _USUAL_ISLAND if value is True else number(name, value),
    "external_fill": _optional(number, _USUAL_FILL_SIZE),
    "floor_fill": _optional(number, _USUAL_FILL_SIZE),
    "carve": _optional(_sizes, []),
    "walk": _optional(_sizes, []),
    "walker": _sizes,
    "seed": _optional(vector),
    "order": partial(choice, literal=Order),
    "ply_columns": partial(choice, literal=PlyColumns),
    "mesh": _optional(partial(choice, literal=MeshShape), 0),
    "mesh_triangles": whole,
    "spz_version": whole,
    "sog_version": whole,
    "sh_color_error": number,
    "sh_palette_size": _optional(partial(whole, least=1, most=2**18)),
    "sh_iterations": whole,
    "webp_effort": _optional(whole),
    "sog_extras": _json_text,
    "sog_blind": _each(_text),
    "lod_levels": _optional(_level_count),
    "lod_chunk_count": whole,
    "lod_chunk_extent": number,
    "lod_chunk_min": whole,
    "lod_file_count": _each(whole),
    "coarser_levels": _each(_scene),
    "environment": _optional(_scene),
    "camera_pos": _optional(vector),
    "camera_target": _optional(vector),
    "camera_up": vector,
    "camera_fov": _optional(number),
    "camera_near": _optional(number),
    "projection": partial(choice, literal=Projection),
    "ortho_height": _optional(number),
    "resolution": _optional(_resolution),
    "background": _colour,
    "aa_filter_size": number,
    "compensation": _switch,
    "viewer": _path,
    "viewer_settings": _path,
    "unbundled": _switch,
    "title": _text,
    "min_area": number,
    "auto": _switch,
    "keep_rotation": _switch,
    "format": partial(choice, literal=SiteFormat),
    "known_length": _optional(_known_length),
    "ceiling_height": _optional(number),
}


def split_options(
    given: Mapping[str, object], known: type
) -> tuple[dict[str, object], _native.Control]:
    """Checks the keywords that `known` declares, and sets apart those that say how a call runs."""
    options: dict[str, object] = {}
    own = given.keys() & known.__annotations__.keys() & _CHECKS.keys()
    for name in sorted(own):
        value = given[name]
        if name == "seed":
            options["auto_seed"] = is_auto = isinstance(value, str) and value == "auto"
            value = None if is_auto else value
            if (
                known is not WalkOptions
                and isinstance(value, tuple | list)
                and len(value) == len("xz")
            ):
                options["seed_on_ground"] = True
                value = (value[0], 0, value[1])
        options[name] = _CHECKS[name](name, value)
    rest = {name: value for name, value in given.items() if name not in own}
    return options, native_control(cast(Control, rest), known)

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, overload

from numpy.typing import ArrayLike

from . import _native
from ._arguments import (
    Control,
    Order,
    Path,
    RenderMode,
    VoxelModel,
    choice,
    file_name,
    native_control,
    wrong_type,
)
from ._errors import ArgumentError
from ._exit import holds_exit
from ._options import Steps, VoxelOptions, split_options
from ._scene import Scene
from ._tensors import NAMES, Tensor, borrow_arrays
from ._voxels import Voxels

if TYPE_CHECKING:
    from typing import Unpack


def _scene_of(
    tensors: tuple[object, ...], render_mode: RenderMode | None, stream: int | None
) -> _native.Scene:
    if isinstance(scene := tensors[0], str | os.PathLike):
        raise wrong_type("means", scene, "the scene that splatkiln.load reads from that file")
    if isinstance(scene, Mapping):
        raise wrong_type("means", scene, "its arrays one by one, as ** does")
    if isinstance(tensors[1], str | os.PathLike):
        raise wrong_type("scales", tensors[1], "a file's path as save_to=")
    if not isinstance(scene, Scene):
        return _native.Scene.view(borrow_arrays(tensors, render_mode or "default", stream))
    others = *zip(NAMES[1:], tensors[1:], strict=True), ("render_mode", render_mode)
    for name, value in (*others, ("stream", stream)):
        if value is not None:
            raise TypeError(f"{name}: it is for arrays, and the first argument is a scene; omit it")
    return scene._native


@overload
def compress(
    means: Tensor | Scene,
    scales: Tensor | None = None,
    quats: Tensor | None = None,
    opacities: Tensor | None = None,
    sh0: Tensor | None = None,
    shN: Tensor | None = None,
    *,
    save_to: None = None,
    order: Order = "morton",
    render_mode: RenderMode | None = None,
    stream: int | None = None,
    **control: Unpack[Control],
) -> bytes: ...


@overload
def compress(
    means: Tensor | Scene,
    scales: Tensor | None = None,
    quats: Tensor | None = None,
    opacities: Tensor | None = None,
    sh0: Tensor | None = None,
    shN: Tensor | None = None,
    *,
    save_to: Path,
    order: Order = "morton",
    render_mode: RenderMode | None = None,
    stream: int | None = None,
    **control: Unpack[Control],
) -> None: ...


@holds_exit()
def compress(
    means: Tensor | Scene,
    scales: Tensor | None = None,
    quats: Tensor | None = None,
    opacities: Tensor | None = None,
    sh0: Tensor | None = None,
    shN: Tensor | None = None,
    *,
    save_to: Path | None = None,
    order: Order = "morton",
    render_mode: RenderMode | None = None,
    stream: int | None = None,
    **control: Unpack[Control],
) -> bytes | None:
    """Returns a compressed PLY, or writes it to `save_to`, which is NAME.compressed.ply.

    Give a Scene alone, or float32 arrays with any strides, all on the CPU or on one CUDA GPU:
    means (N, 3); scales (N, 3), as logarithms; quats (N, 4), as w, x, y, z; opacities (N,), as
    logits; sh0 (N, 1, 3); and if there are any, shN (N, K, 3), with K of 0, 3, 8 or 15.
    CUDA tensors are worked on where they lie, on `stream` or else the default stream.

    Like every long call, it also takes `device` ("auto", "cpu", "cuda" or "cuda:N"), `gpu_memory`,
    `threads`, `progress(stage, share)` and `cancel()`.
    """
    scene = _scene_of((means, scales, quats, opacities, sh0, shN), render_mode, stream)
    given, how = {"order": choice("order", order, Order)}, native_control(control)
    if save_to is None:
        return scene.encode("compressed.ply", "scene", given, how).popitem()[1]
    if not (name := file_name("save_to", save_to)).lower().endswith(".compressed.ply"):
        raise ArgumentError(
            f"save_to: {name} names another format; end it with .compressed.ply, "
            "or use splatkiln.encode for any other"
        )
    scene.write(name, given, how)
    return None


@holds_exit()
def voxelize(
    means: Tensor | Scene,
    scales: Tensor | None = None,
    quats: Tensor | None = None,
    opacities: Tensor | None = None,
    sh0: Tensor | None = None,
    shN: Tensor | None = None,
    *,
    save_to: Path | None = None,
    size: float = 0.05,
    opacity: float = 0.1,
    model: VoxelModel = "standard",
    box: ArrayLike | None = None,
    auto_box: bool = False,
    render_mode: RenderMode | None = None,
    stream: int | None = None,
    **control: Unpack[Steps],
) -> Voxels:
    """Returns the voxels of what `compress` takes, and writes them to `save_to`, NAME.voxel.json.

    A voxel of edge `size` is solid from `opacity` on. `box` is the only part to voxelize, as two
    corners in the world frame; `auto_box` picks the part where splats are dense. Colours only tell
    which splats are broken. It also takes the steps of `Voxels.fill`.
    """
    scene = _scene_of((means, scales, quats, opacities, sh0, shN), render_mode, stream)
    name = None if save_to is None else file_name("save_to", save_to)
    if name is not None and not name.lower().endswith(".voxel.json"):
        raise ArgumentError(f"save_to: {name} is no name for voxels; end it with .voxel.json")
    options = dict(control, size=size, opacity=opacity, model=model, box=box, auto_box=auto_box)
    given, how = split_options(options, VoxelOptions)
    voxels = scene.voxelize(given, how)
    if name is not None:
        voxels.write(name, how)
    return Voxels(voxels)

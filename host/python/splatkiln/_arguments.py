"""Turns arguments into what the C++ library takes. Each error starts with the argument's name."""

import difflib
import numbers
import os
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import FrameType
from typing import Any, Literal, TypeAlias, TypedDict, get_args

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentError, LossWarning

# Each lists its words in the order of the C++ enum.
Order: TypeAlias = Literal["morton", "kd"]
VoxelModel: TypeAlias = Literal["standard", "watertight"]
RenderMode: TypeAlias = Literal["default", "mip", "2dgs"]
Comparison: TypeAlias = Literal["lt", "lte", "gt", "gte", "eq", "neq"]
MeshShape: TypeAlias = Literal["smooth", "faces"]
PlyColumns: TypeAlias = Literal["usual", "logit_opacity", "inria"]
Projection: TypeAlias = Literal["pinhole", "equirect", "ortho"]
Outside: TypeAlias = Literal["empty", "solid"]

Path: TypeAlias = str | os.PathLike[str]


class Control(TypedDict, total=False):
    """How a call runs. None of this changes its result."""

    device: str | None
    gpu_memory: int | None
    threads: int | None
    progress: Callable[[str, float], object] | None
    cancel: Callable[[], object] | None


def wrong_type(name: str, value: object, expected: str) -> TypeError:
    return TypeError(f"{name}: it cannot be of type {type(value).__name__}; give {expected}")


def choice(name: str, word: object, literal: object) -> int:
    words = get_args(literal)
    if isinstance(word, str) and word in words:
        return words.index(word)
    raise ArgumentError(f"{name}: it cannot be {word!r}; give {' or '.join(map(repr, words))}")


def number(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise wrong_type(name, value, "a number")
    return float(value)


def whole(name: str, value: object, least: int = 0, most: int = 2**31 - 1) -> int:
    if not isinstance(value, numbers.Integral):
        raise wrong_type(name, value, "a whole number")
    if not least <= int(value) <= most:
        raise ArgumentError(f"{name}: it cannot be {value}; give a number from {least} to {most}")
    return int(value)


def file_name(name: str, path: Path) -> str:
    if not isinstance(path, str | os.PathLike):
        raise wrong_type(name, path, "a file's path")
    if "\0" in (text := os.fsdecode(path)):
        raise ArgumentError(f"{name}: it holds a null character; give a file's path")
    # Or writing would make a folder named ~.
    return os.path.expanduser(text)


def without_gradient(tensor: Any) -> Any:
    """PyTorch exports no tensor that has one. The memory is the same."""
    return tensor.detach() if getattr(tensor, "requires_grad", False) else tensor


def on_its_gpu(tensor: Any) -> AbstractContextManager[object]:
    """PyTorch exports only from its current GPU."""
    torch: Any = sys.modules.get("torch")
    is_on_gpu = torch and isinstance(tensor, torch.Tensor) and tensor.is_cuda
    return torch.cuda.device(tensor.device) if is_on_gpu else nullcontext()


def doubles(name: str, values: Any) -> NDArray[np.float64]:
    """From a list, a NumPy array or a DLPack tensor. One on a GPU is asked for a copy."""
    try:
        if hasattr(values, "__dlpack__") and not isinstance(values, np.ndarray):
            tensor = without_gradient(values)
            is_on_host = tensor.__dlpack_device__()[0] == 1
            with on_its_gpu(tensor):
                values = (
                    np.from_dlpack(tensor) if is_on_host else np.from_dlpack(tensor, device="cpu")
                )
        array = np.asarray(values)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(
            f"{name}: cannot read it: {error}; give numbers in the host's memory, as .cpu() does"
        ) from error
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name}: it cannot hold {array.dtype}; give numbers")
    return array.astype(np.float64)


def vector(name: str, values: object) -> list[float]:
    if (array := doubles(name, values)).shape != (3,):
        raise ArgumentError(f"{name}: its shape cannot be {array.shape}; give x, y, z")
    return list(map(float, array))


def corners(name: str, box: object) -> list[list[float]]:
    if isinstance(box, str):
        raise wrong_type(name, box, "six numbers, as splatkiln inspect shows; or set auto_box")
    if (array := doubles(name, box)).shape not in ((6,), (2, 3)):
        raise ArgumentError(
            f"{name}: its shape cannot be {array.shape}; give the least x, y, z, then the greatest"
        )
    return [list(map(float, corner)) for corner in array.reshape(2, 3)]


def _warn(message: str, code: str, count: int) -> None:
    level = 1
    frame: FrameType | None = sys._getframe()
    ours = "splatkiln.", "functools", "contextlib"
    while frame and frame.f_globals.get("__name__", "").startswith(ours):
        level, frame = level + 1, frame.f_back
    warning = LossWarning(message)
    warning.code, warning.count = code, count
    warnings.warn(warning, stacklevel=level)


def native_control(control: Control, keywords: type = Control) -> _native.Control:
    """`keywords` declares all that the caller's function takes, for the message."""
    for name in control.keys() - Control.__annotations__.keys():
        known = list(keywords.__annotations__)
        near = difflib.get_close_matches(name, known, 1)
        advice = (
            f"did you mean {near[0]}?" if near else f"besides its own, it takes {', '.join(known)}"
        )
        raise TypeError(f"{name}: there is no such argument; {advice}")
    given = {name: value for name, value in control.items() if value is not None}
    # A torch.device prints as its name.
    device = str(given.get("device", "auto"))
    if not (named := re.fullmatch(r"auto|cpu|cuda(?::(\d{1,6}))?", device)):
        raise ArgumentError(f"device: it cannot be {device!r}; give auto, cpu, cuda or cuda:N")
    progress, cancel = control.get("progress"), control.get("cancel")
    for name, callback in ("progress", progress), ("cancel", cancel):
        if callback is not None and not callable(callback):
            raise wrong_type(name, callback, "a function")

    def report(stage: str, share: float) -> None:
        if progress is not None:
            progress(stage, share)

    # Asked even without `cancel`: running any Python code lets Ctrl-C raise its error.
    def is_cancelled() -> bool:
        return cancel is not None and bool(cancel())

    return _native.Control(
        ("auto", "cpu", "cuda").index(device.partition(":")[0]),
        int(named[1]) if named[1] else None,
        whole("gpu_memory", given.get("gpu_memory", 0), most=2**63),
        whole("threads", given.get("threads", 0)),
        report,
        is_cancelled,
        _warn,
    )

"""Turns Gaussian splats into a compressed PLY and a voxel octree.

Arrays are laid out as gsplat's exporter takes them, and hold what a PLY file holds. Edits, voxels
and queries are in the world frame, where x and y have the other sign and Y is up.
"""

from . import _native
from ._arguments import (
    Comparison,
    Control,
    MeshShape,
    Order,
    Outside,
    PlyColumns,
    Projection,
    RenderMode,
    VoxelModel,
)
from ._commands import compare, count_splats, encode, inspect, output_formats, publish
from ._errors import (
    ArgumentError,
    Cancelled,
    DeviceError,
    Error,
    InputError,
    LimitError,
    LossWarning,
    NotWalkable,
    OutputError,
)
from ._findings import Differences, Inspection, Published, WalkCheck
from ._jobs import compress, voxelize
from ._pictures import PictureDifferences, compare_pictures, render
from ._scene import Arrays, Scene, load, merge
from ._tensors import Tensor
from ._voxels import Contact, Hits, Voxels, load_voxels

__version__ = _native.version()
__all__ = [
    "ArgumentError",
    "Arrays",
    "Cancelled",
    "Comparison",
    "Contact",
    "Control",
    "DeviceError",
    "Differences",
    "Error",
    "Hits",
    "InputError",
    "Inspection",
    "LimitError",
    "LossWarning",
    "MeshShape",
    "NotWalkable",
    "Order",
    "OutputError",
    "Outside",
    "PictureDifferences",
    "PlyColumns",
    "Projection",
    "Published",
    "RenderMode",
    "Scene",
    "Tensor",
    "VoxelModel",
    "Voxels",
    "WalkCheck",
    "compare",
    "compare_pictures",
    "compress",
    "count_splats",
    "encode",
    "inspect",
    "load",
    "load_voxels",
    "merge",
    "output_formats",
    "publish",
    "render",
    "voxelize",
]

"""Uses every public name, method, property and keyword of the release's Python package."""

import hashlib
import inspect
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
import splatkiln
from numpy.testing import assert_allclose, assert_array_equal

STORED = Path(__file__).parent / "stored"
NAMES = ("means", "scales", "quats", "opacities", "sh0", "shN")
CONTROL: splatkiln.Control = {
    "device": "cpu",
    "gpu_memory": 1 << 30,
    "threads": 1,
    "progress": lambda stage, share: None,
    "cancel": lambda: False,
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def room():
    return splatkiln.load(STORED / "room.compressed.ply")


@pytest.fixture
def voxels():
    return splatkiln.load_voxels(STORED / "room.voxel.json")


@pytest.fixture
def arrays():
    """Three balls along x, at 1, 2 and 3 in the world frame."""
    return splatkiln.Arrays(
        means=np.float32([[-1, 0, 0], [-2, 0, 0], [-3, 0, 0]]),
        scales=np.full((3, 3), -2, np.float32),
        quats=np.float32([[1, 0, 0, 0]] * 3),
        opacities=np.float32([1, 2, 3]),
        sh0=np.full((3, 1, 3), 0.5, np.float32),
        shN=np.full((3, 3, 3), 0.25, np.float32),
    )


@pytest.fixture
def balls(arrays):
    return splatkiln.Scene.from_arrays(**arrays)


def hash_of(data):
    """Without a PLY's header, which has the version."""
    return hashlib.sha256(data.split(b"end_header\n", 1)[-1]).hexdigest()[:16]


def test_exports_its_names():
    names = """ArgumentError Arrays Cancelled Comparison Contact Control DeviceError Error Hits
        InputError LimitError LossWarning Order OutputError Outside RenderMode Scene Tensor
        VoxelModel Voxels compress load load_voxels merge voxelize"""
    assert set(names.split()) <= set(splatkiln.__all__) <= set(dir(splatkiln))
    assert isinstance(splatkiln.__version__, str)


def test_types_keep_their_words():
    assert {"morton", "kd"} <= set(get_args(splatkiln.Order))
    assert {"standard", "watertight"} <= set(get_args(splatkiln.VoxelModel))
    assert {"default", "mip", "2dgs"} <= set(get_args(splatkiln.RenderMode))
    assert {"lt", "lte", "gt", "gte", "eq", "neq"} <= set(get_args(splatkiln.Comparison))
    assert {"empty", "solid"} <= set(get_args(splatkiln.Outside))
    assert set(CONTROL) <= splatkiln.Control.__optional_keys__
    assert set(NAMES) <= set(splatkiln.Arrays.__annotations__)
    assert hasattr(splatkiln.Tensor, "__dlpack_device__")


@pytest.mark.parametrize(
    ("method", "defaults"),
    [
        ("filter_floaters", {"size": 0.05, "opacity": 0.1, "least_share": 1 / 255}),
        ("filter_cluster", {"seed": (0, 0, 0), "size": 1, "opacity": 0.999, "least_share": 0.1}),
    ],
)
def test_voxel_filters_keep_their_defaults(method, defaults):
    parameters = inspect.signature(getattr(splatkiln.Scene, method)).parameters
    assert {name: parameters[name].default for name in defaults} == defaults


def test_takes_and_gives_arrays(arrays):
    scene = splatkiln.Scene.from_arrays(**arrays, render_mode="mip", stream=None, **CONTROL)
    assert scene and len(scene) == 3 and scene.render_mode == "mip"
    copies = scene.arrays(**CONTROL)
    for name in NAMES:
        assert_array_equal(getattr(scene, name), arrays[name])
        assert_array_equal(copies[name], arrays[name])
        assert copies[name].dtype == np.float32
        assert copies[name].flags.writeable and not getattr(scene, name).flags.writeable
    # Users pass the dict on with **, so each key must stay an argument.
    assert splatkiln.compress(**scene.arrays(), render_mode="mip") == splatkiln.compress(scene)

    plain = splatkiln.Scene.from_arrays(*(arrays[name] for name in NAMES[:5]))
    assert plain.shN.shape == (3, 0, 3) and plain.render_mode == "default"


def test_takes_any_dlpack_tensor(arrays, balls):
    class Foreign(splatkiln.Tensor):
        def __dlpack__(self, **options):
            return arrays["means"].__dlpack__(**options)

        def __dlpack_device__(self):
            return arrays["means"].__dlpack_device__()

    others = {"opacities": arrays["opacities"][:, None], "sh0": arrays["sh0"][:, 0]}
    assert splatkiln.compress(**arrays | others | {"means": Foreign()}) == splatkiln.compress(balls)


def test_edits_in_the_world_frame(balls, room):
    for moved in (
        balls.scale(2).rotate((0, 0, 90)).translate([1, 2, 3]),
        balls.scale(factor=2).rotate(degrees=(0, 0, 90)).translate(offset=np.array([1, 2, 3])),
    ):
        assert_allclose(moved.means[0], (-1, -4, 3), atol=1e-6)
    assert len(balls.filter_box([1.5, -np.inf, -1, np.inf, 1, 1])) == 2
    assert len(balls.filter_box(box=((1.5, -1, -1), (2.5, 1, 1)))) == 1
    assert len(balls.filter_sphere((3, 0, 0), 1.5)) == 2
    assert len(balls.filter_sphere(centre=(3, 0, 0), radius=0.5)) == 1
    assert balls.filter_harmonics(0).shN.shape == (3, 0, 3)
    assert balls.filter_harmonics(degree=3).shN.shape == (3, 3, 3)
    assert len(splatkiln.merge([balls, room])) == 997
    assert len(splatkiln.merge(scenes=iter([balls, balls]))) == 6


@pytest.mark.parametrize(
    ("comparison", "kept"),
    [("lt", [1]), ("lte", [1, 2]), ("gt", [3]), ("gte", [2, 3]), ("eq", [2]), ("neq", [1, 3])],
)
def test_filters_by_value(balls, comparison, kept):
    assert list(balls.filter_value("opacity_raw", comparison, 2).opacities) == kept
    assert list(balls.filter_value(column="x", comparison=comparison, value=2).opacities) == kept


def test_filters_by_voxels(balls, room):
    assert len(room.filter_floaters()) == 994
    assert len(room.filter_floaters(0.25, 0.99, 0.3)) == 96
    assert len(room.filter_floaters(size=0.25, opacity=0.99, least_share=0.3, **CONTROL)) == 96
    assert len(room.filter_cluster()) == 994
    for cluster in (
        balls.filter_cluster((3, 0, 0), 0.05, 0.5, 0.1),
        balls.filter_cluster(seed=(3, 0, 0), size=0.05, opacity=0.5, least_share=0.1, **CONTROL),
    ):
        assert list(cluster.opacities) == [3]


def test_writes_the_releases_scenes(room):
    morton, kd = splatkiln.compress(room), splatkiln.compress(room, order="kd", **CONTROL)
    assert isinstance(morton, bytes)
    assert (hash_of(morton), hash_of(kd)) == ("a25cd09e8dd14a1d", "c92c724ea6c3e976")
    arrays = room.arrays()
    assert splatkiln.compress(*(arrays[name] for name in NAMES), order="morton") == morton
    assert splatkiln.compress(**arrays, render_mode="default", stream=None, save_to=None) == morton

    assert splatkiln.compress(room, save_to="new/a.compressed.ply") is None
    assert Path("new/a.compressed.ply").read_bytes() == morton
    room.write(path=Path("new/a.compressed.ply"), order="kd", **CONTROL)
    assert Path("new/a.compressed.ply").read_bytes() == kd
    room.write("a.ply")
    assert hash_of(Path("a.ply").read_bytes()) == "d48f2ed66f75a0df"
    assert_array_equal(splatkiln.load(path="a.ply", level=0, **CONTROL).means, room.means)


def test_writes_the_releases_voxels(room, voxels, balls):
    stored = (STORED / "room.voxel.bin").read_bytes()
    made = splatkiln.voxelize(room, size=0.25, save_to="a.voxel.json", **CONTROL)
    assert isinstance(made, splatkiln.Voxels)
    assert made.bin() == voxels.bin() == Path("a.voxel.bin").read_bytes() == stored
    assert made.json() == Path("a.voxel.json").read_bytes()
    voxels.write("b.voxel.json")
    voxels.write(path="b.voxel.json", **CONTROL)
    assert splatkiln.load_voxels(path="b.voxel.json", **CONTROL).bin() == stored

    arrays = room.arrays()
    assert splatkiln.voxelize(*(arrays[name] for name in NAMES), size=0.25).bin() == stored
    part = splatkiln.voxelize(
        **arrays,
        size=0.1,
        opacity=0.5,
        model="watertight",
        box=(-2, -2, -2, 2, 2, 2),
        render_mode="default",
        stream=None,
    )
    assert hash_of(part.bin()) == "d4229e2a6116e006"
    assert hash_of(splatkiln.voxelize(balls).bin()) == "94307b988959305b"


def test_answers_points_and_rays(voxels):
    assert voxels.size == 0.25
    assert_array_equal(voxels.bounds, [[-7, -2, -6], [7, 7, 6]])
    assert list(voxels.is_solid([(0, 0, 0), (0, 1, 0), (50, 0, 0)])) == [True, False, False]
    assert voxels.is_solid(points=(50, 0, 0), outside="solid")

    hits = voxels.raycast([(-1, 2, 0), (50, 0, 0)], (0, -1, 0))
    assert isinstance(hits, splatkiln.Hits)
    assert list(hits.hit) == [True, False]
    assert list(hits.distance) == [1.75, np.inf]
    assert_array_equal(hits.point, [[-1, 0.25, 0], [np.nan] * 3])
    assert_array_equal(hits.normal, [[0, 1, 0], [np.nan] * 3])
    assert not voxels.raycast((-1, 2, 0), (0, -1, 0), 1.5).hit
    assert voxels.raycast(
        origins=(50, 0, 0), directions=(0, 1, 0), max_distance=1, outside="solid"
    ).hit


def test_answers_contacts(voxels):
    contact = voxels.contact((-1, 1.25, 0), 0.4, 0.7)
    assert isinstance(contact, splatkiln.Contact)
    assert contact.depth == pytest.approx(0.1)
    assert_allclose(
        [contact.point, contact.normal, contact.push],
        [[-1, 0.25, 0], [0, 1, 0], [0, 0.1, 0]],
        atol=1e-5,
    )
    assert voxels.contact((50, 0, 0), 1) is None
    assert voxels.contact(centre=(50, 0, 0), radius=1, half_height=0, outside="solid").push is None


def test_answers_can_be_built():
    for hits in splatkiln.Hits(1, 2, 3, 4), splatkiln.Hits(hit=1, distance=2, point=3, normal=4):
        assert (hits.hit, hits.distance, hits.point, hits.normal) == (1, 2, 3, 4)
    for one in splatkiln.Contact(1, 2, 3, 4), splatkiln.Contact(depth=1, point=2, normal=3, push=4):
        assert (one.depth, one.point, one.normal, one.push) == (1, 2, 3, 4)


def test_tells_of_progress_and_loss(arrays):
    arrays["means"][0, 0] = np.nan
    calls = []
    with pytest.warns(splatkiln.LossWarning):
        splatkiln.compress(**arrays, device="auto", progress=lambda *call: calls.append(call))
    assert calls and all(isinstance(stage, str) and 0 <= share <= 1 for stage, share in calls)
    assert issubclass(splatkiln.LossWarning, UserWarning)


@pytest.mark.parametrize(
    ("error", "base", "call"),
    [
        (splatkiln.ArgumentError, ValueError, lambda s: splatkiln.voxelize(s, size=-1)),
        (splatkiln.InputError, Exception, lambda s: splatkiln.load("gone.ply")),
        (splatkiln.OutputError, OSError, lambda s: s.write("file/a.ply")),
        (splatkiln.LimitError, Exception, lambda s: splatkiln.voxelize(s, box=[50] * 3 + [60] * 3)),
        (splatkiln.DeviceError, Exception, lambda s: splatkiln.compress(s, device="cuda:999")),
        (splatkiln.Cancelled, Exception, lambda s: s.write("a.ply", cancel=lambda: True)),
    ],
)
def test_raises_its_errors(balls, error, base, call):
    Path("file").touch()
    with pytest.raises(error):
        call(balls)
    assert issubclass(error, splatkiln.Error) and issubclass(error, base)
    assert str(error("why")) == "why"


def test_names_a_wrong_argument(balls):
    with pytest.raises(TypeError, match="^size"):
        splatkiln.voxelize(balls, size="large")
    with pytest.raises(splatkiln.ArgumentError, match="^order"):
        splatkiln.compress(balls, order="nonsense")

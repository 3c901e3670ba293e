import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import splatkiln
from support import Foreign, command, files_of_command, random_arrays


def files_of(scene: splatkiln.Scene) -> tuple[bytes, bytes, bytes]:
    voxels = splatkiln.voxelize(scene)
    return splatkiln.compress(scene), voxels.json(), voxels.bin()


@pytest.mark.parametrize("coefficients", [0, 3, 8, 15])
def test_arrays_give_the_commands_files(coefficients: int) -> None:
    arrays = random_arrays(coefficients=coefficients)
    expected = files_of_command(arrays)
    voxels = splatkiln.voxelize(**arrays, save_to="p.voxel.json")
    assert (splatkiln.compress(**arrays), voxels.json(), voxels.bin()) == expected
    splatkiln.compress(*arrays.values(), save_to=Path("p.compressed.ply"))
    written = (Path(f"p.{end}") for end in ("compressed.ply", "voxel.json", "voxel.bin"))
    assert tuple(path.read_bytes() for path in written) == expected


def test_options_are_the_commands() -> None:
    arrays = random_arrays()
    flags = "--order kd --voxel-model watertight --voxel-size 0.03 --voxel-opacity 0.5"
    expected = files_of_command(arrays, *flags.split(), "--voxel-box=-1,0,-1,1,1,0.2")
    box = ((-1, 0, -1), (1, 1, 0.2))
    voxels = splatkiln.voxelize(**arrays, model="watertight", size=0.03, opacity=0.5, box=box)
    ply = splatkiln.compress(**arrays, order="kd", device="cpu", threads=1)
    assert (ply, voxels.json(), voxels.bin()) == expected


def in_packed_records(array: Any) -> Any:
    records = np.zeros(len(array), [("tag", "u1"), ("values", "f4", array.shape[1:])])
    records["values"] = array
    return records["values"]


def read_only(array: Any) -> Any:
    return np.frombuffer(array.tobytes(), np.float32).reshape(array.shape)


class Parameter(Foreign):
    """As PyTorch's, it exports only without its gradient."""

    requires_grad = True

    def detach(self) -> Foreign:
        return Foreign(self._array)

    def __dlpack__(self, stream: int | None = None) -> Any:
        raise BufferError("detach it first")


@pytest.mark.parametrize(
    "hold",
    [
        np.asfortranarray,
        lambda array: np.flip(np.flip(array).copy()),
        lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
        in_packed_records,
        read_only,
        Foreign,
        Parameter,
    ],
)
def test_any_layout_or_library_gives_the_same(hold: Callable[[Any], Any]) -> None:
    arrays = random_arrays()
    held = {name: hold(array) for name, array in arrays.items()}
    assert splatkiln.compress(**held) == splatkiln.compress(**arrays)


def test_other_usual_shapes_give_the_same() -> None:
    arrays = random_arrays(coefficients=0)
    arrays["quats"] = np.broadcast_to(np.float32(1), (1500, 4))
    other = arrays | {"opacities": arrays["opacities"][:, None], "sh0": arrays["sh0"][:, 0]}
    del other["shN"]
    assert splatkiln.compress(**other) == files_of_command(arrays)[0]


def test_broken_splats_are_dropped_with_a_warning() -> None:
    arrays = random_arrays()
    arrays["means"][5, 1] = arrays["shN"][700, 14, 2] = np.nan
    arrays["quats"][9] = 0
    with pytest.warns(splatkiln.LossWarning, match="dropped 3 of 1500") as heard:
        assert splatkiln.compress(**arrays) == files_of_command(arrays)[0]
    assert heard[0].filename == __file__


def test_load_gives_the_files_values() -> None:
    arrays = random_arrays()
    expected = files_of_command(arrays)
    scene = splatkiln.load(Path("a.ply"))
    assert len(scene) == 1500
    for name, array in arrays.items():
        np.testing.assert_array_equal(getattr(scene, name), array, strict=True)
        assert not getattr(scene, name).flags.writeable
    own = scene.arrays()
    assert splatkiln.compress(**own) == expected[0]
    own["means"] += 1
    assert files_of(scene) == expected


def test_edits_are_the_commands_actions() -> None:
    arrays = random_arrays()
    actions = (
        "-r 10,20,30 -s 2 -t 1,0,0 -B 0.5,,,,, -S 1,0,0,1 -V opacity,gte,0.2 -H 1 -F -C 0.1,0.5"
    )
    expected = files_of_command(arrays, *actions.split(), "a.ply")
    scene = splatkiln.Scene.from_arrays(**arrays)
    arrays["means"][:] = 0
    edited = (
        scene.rotate((10, 20, 30))
        .scale(2)
        .translate(np.array([1, 0, 0]))
        .filter_box([0.5, -np.inf, -np.inf, np.inf, np.inf, np.inf])
        .filter_sphere((1, 0, 0), 1)
        .filter_value("opacity", "gte", 0.2)
        .filter_harmonics(1)
        .filter_floaters()
        .filter_cluster(size=0.1, opacity=0.5)
    )
    assert 0 < len(edited) < 1500
    assert files_of(splatkiln.merge([edited, scene])) == expected


def test_decimate_is_the_commands_action() -> None:
    arrays = random_arrays()
    scene = splatkiln.Scene.from_arrays(**arrays)
    assert files_of(scene.decimate(percent=25)) == files_of_command(arrays, "-d", "25%")
    assert len(scene.decimate(77)) == 77
    with pytest.raises(splatkiln.ArgumentError, match="count"):
        scene.decimate(77, percent=25)


def test_the_render_mode_reaches_the_file() -> None:
    splatkiln.Scene.from_arrays(**random_arrays(), render_mode="mip").write("a.ply")
    assert splatkiln.load("a.ply").render_mode == "mip"
    command("a.ply", "c.compressed.ply")
    ply = splatkiln.compress(**random_arrays(), render_mode="mip")
    assert ply == Path("c.compressed.ply").read_bytes()


def test_queries_answer_as_the_command_does() -> None:
    files_of_command(random_arrays(300))
    voxels = splatkiln.load_voxels("c.voxel.json")
    origins, directions = np.random.default_rng(1).uniform(-0.6, 0.6, (2, 100, 3))

    def answers(flag: str, rows: Any, rest: str = "") -> list[Any]:
        queries = (f"{flag}={','.join(map(str, row))}{rest}" for row in rows)
        return list(map(json.loads, command("query", "c.voxel.json", *queries).splitlines()))

    hits = voxels.raycast(Foreign(origins), directions, 0.5)
    assert 0 < hits.hit.sum() < 100
    for i, answer in enumerate(answers("--ray", np.hstack([origins, directions]), ",0.5")):
        assert {name: getattr(hits, name)[i].tolist() for name in answer} == answer
    assert np.isinf(hits.distance[~hits.hit]).all()
    assert list(voxels.is_solid(origins)) == [one["solid"] for one in answers("--point", origins)]
    for centre, answer in zip(origins, answers("--capsule", origins, ",0.02,0.04"), strict=True):
        contact = voxels.contact(centre, 0.04, 0.02)
        found = vars(contact) if contact else {}
        assert {"hit": bool(contact)} | {
            k: np.array(v).tolist() for k, v in found.items()
        } == answer


def test_rays_broadcast_across_pieces() -> None:
    voxels = splatkiln.voxelize(**random_arrays())
    origins = np.random.default_rng(1).uniform(-0.5, 0.5, (2, 40_000, 3)).astype(np.float32)
    hits = voxels.raycast(origins, (0, -1, 0), outside="solid")
    assert hits.point.shape == (2, 40_000, 3) and hits.hit.all()
    alone = voxels.raycast(origins[1, -1], (0, -1, 0), outside="solid")
    assert alone.distance.shape == () and alone.distance == hits.distance[1, -1]
    assert not voxels.is_solid((9, 9, 9))

"""encode, the steps on voxels and the subcommands, against the command."""

import json
from pathlib import Path
from typing import Any

import pytest
import splatkiln
from support import command, random_arrays, save_ply


@pytest.fixture
def demo() -> splatkiln.Scene:
    command("demo", "--splats", 60000, "a.ply")
    return splatkiln.load("a.ply")


@pytest.mark.filterwarnings("ignore::splatkiln.LossWarning")
@pytest.mark.parametrize("format", splatkiln.output_formats())
def test_encode_takes_a_scene_a_path_or_arrays(format: str) -> None:
    arrays = random_arrays()
    save_ply(arrays, Path("a.ply"))
    first = f"c/{format}" if format.endswith("meta.json") else f"c.{format}"
    Path("extras.json").write_text('{"a": [1]}')
    flags = "--order=kd --ply-inria --collision-mesh --spz-version=3 --sh-palette-size=40 -i 1"
    command("a.ply", f"made/{first}", "-w", "--sog-extras=extras.json", *flags.split())
    options: Any = {"order": "kd", "ply_columns": "inria", "mesh": True, "spz_version": 3}
    options |= {"sh_palette_size": 40, "sh_iterations": 1, "sog_extras": {"a": [1]}}

    def files_in(folder: str) -> dict[str, bytes]:
        paths = filter(Path.is_file, Path(folder).rglob("*"))
        return {str(path.relative_to(folder)): path.read_bytes() for path in paths}

    for scene in arrays, "a.ply", splatkiln.load("a.ply"):
        assert splatkiln.encode(scene, format, name="c", **options) == files_in("made")
    splatkiln.load("a.ply").write(f"out/{first}", **options)
    assert files_in("out") == files_in("made")


def test_a_streamed_scene_takes_levels_and_an_environment() -> None:
    save_ply(random_arrays(), Path("a.ply"))
    scene = splatkiln.load("a.ply")
    files = splatkiln.encode(
        scene,
        "lod-meta.json",
        coarser_levels=[scene.decimate(600)],
        environment=scene.decimate(9),
        lod_levels=3,
        lod_file_count=1,
        sh_palette_size=8,
    )
    assert json.loads(files["scene/lod-meta.json"])["counts"] == [1500, 600, 300]
    assert json.loads(files["scene/env/meta.json"])["count"] == 9


def test_counting_unpacks_nothing() -> None:
    arrays = random_arrays()
    arrays["means"][3] = float("nan")
    save_ply(arrays, Path("a.ply"))
    assert splatkiln.count_splats("a.ply") == 1500
    scene = splatkiln.load("a.ply")
    with pytest.warns(splatkiln.LossWarning) as heard:
        assert len(scene) == 1499
    assert [(one.message.code, one.message.count) for one in heard] == [("broken_splats", 1)]
    assert "_unpacked" not in vars(scene)


@pytest.mark.filterwarnings("ignore::splatkiln.LossWarning")
@pytest.mark.parametrize(
    ("flags", "steps"),
    [
        (
            "--voxel-external-fill --voxel-carve --seed-pos auto",
            {"external_fill": True, "carve": True, "seed": "auto"},
        ),
        ("--voxel-carve 1.2,0.1 --seed-pos 0,1,0", {"carve": (1.2, 0.1), "seed": (0, 1, 0)}),
        ("--voxel-floor-fill 0.5 --voxel-min-island 0.01", {"floor_fill": 0.5, "min_island": 0.01}),
        ("--voxel-walk 1.5,0.3,0.2", {"walk": (1.5, 0.3, 0.2)}),
    ],
)
def test_steps_are_the_commands(demo: splatkiln.Scene, flags: str, steps: Any) -> None:
    usual = "--voxel-size=0.1", "--voxel-box=auto", "--collision-mesh=faces"
    command("a.ply", "c.voxel.json", *usual, *flags.split())
    expected = [Path(name).read_bytes() for name in ("c.voxel.bin", "c.collision.glb")]
    for voxels in (
        splatkiln.voxelize(demo, size=0.1, auto_box=True, **steps),
        splatkiln.voxelize(demo, size=0.1, auto_box=True).fill(**steps),
    ):
        assert [voxels.bin(), voxels.mesh("faces")] == expected


@pytest.mark.filterwarnings("ignore::splatkiln.LossWarning")
def test_publish_makes_the_commands_choices(demo: splatkiln.Scene) -> None:
    flags = ["--auto", "--voxel-size=0.1", "--seed-pos=-1,0", "--known-length=0,0,0,1,0,0,1.1"]
    command("publish", "a.ply", "command", *flags)
    length = ((0, 0, 0), (1, 0, 0), 1.1)
    site = splatkiln.publish(demo, "python", auto=True, size=0.1, seed=(-1, 0), known_length=length)
    assert (site.verdict, site.verdict_reasons) == ("good", [])
    for name in ("scene.sog", "scene.voxel.bin", "settings.json"):
        assert Path("python", name).read_bytes() == Path("command", name).read_bytes()


def test_publish_writes_the_commands_folder(demo: splatkiln.Scene) -> None:
    command("publish", "a.ply", "command", "--voxel-size=0.1")
    site = splatkiln.publish(demo, "python", size=0.1)
    for path in Path("command").iterdir():
        assert (
            path.name == "report.json"
            or path.read_bytes() == Path("python", path.name).read_bytes()
        )
    assert site.walk.walkable
    assert site.report == json.loads(Path("python/report.json").read_text())
    voxels = splatkiln.load_voxels("python/scene.voxel.json")
    assert voxels.check_walk().spawn == site.walk.spawn
    assert "min_area" in voxels.check_walk(min_area=1000).reason
    with pytest.raises(splatkiln.NotWalkable) as failure:
        splatkiln.publish("a.ply", "small", size=0.1, min_area=1000)
    assert failure.value.code == "not_walkable"


def test_inspect_and_compare_are_the_commands(demo: splatkiln.Scene) -> None:
    found = splatkiln.inspect("a.ply", ceiling_height=3)
    assert found.details == json.loads(command("inspect", "a.ply", "--ceiling-height=3", "--json"))
    assert found.up == pytest.approx([0, 1, 0], abs=0.01)
    command("a.ply", "-o", "b.compressed.ply", "-o", "b.voxel.json", "--voxel-size=0.2")
    splats = splatkiln.compare(demo, "b.compressed.ply")
    assert splats.text == command("compare", "a.ply", "b.compressed.ply")
    voxels = splatkiln.compare(splatkiln.voxelize(demo, size=0.2), "b.voxel.json")
    assert voxels.in_both > voxels.only_in_a == voxels.only_in_b == 0
    with pytest.raises(splatkiln.ArgumentError, match="^b: "):
        splatkiln.compare(demo, "b.voxel.json")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("carve", (1, 2, 3)),
        ("carve", (-1, 2)),
        ("walk", 1.7),
        ("floor_fill", "yes"),
        ("seed", (1,)),
        ("seed", "here"),
        ("mesh", "round"),
        ("auto_box", "yes"),
        ("spz_version", 2),
        ("sog_version", 1),
        ("lod_levels", 33),
        ("lod_file_count", []),
        ("sh_color_error", 0),
        ("sh_palette_size", 0),
        ("webp_effort", 10),
        ("sog_extras", {1, 2}),
        ("min_area", 4),
        ("voxel_size", 0.1),
    ],
)
def test_a_wrong_option_is_named(name: str, value: object) -> None:
    with pytest.raises((TypeError, splatkiln.ArgumentError), match=f"^{name}: "):
        splatkiln.encode(random_arrays(), "voxel.json", **{name: value})


def test_errors_have_codes() -> None:
    with pytest.raises(splatkiln.InputError) as failure:
        splatkiln.inspect("gone.ply")
    assert failure.value.code == "cannot_read"

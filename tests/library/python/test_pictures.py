"""render and compare_pictures, against the command."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import splatkiln
from support import command, random_arrays, save_ply


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "--camera-pos 1,2,9 --camera-target 0,1,0 --camera-up 1,1,0 --camera-fov 40 "
            "--camera-near 8.5 --background 0,0.5,1,0.5 --no-compensation --aa-filter-size 1",
            {
                "camera_pos": (1, 2, 9),
                "camera_target": np.array([0, 1, 0]),
                "camera_up": [1, 1, 0],
                "camera_fov": 40,
                "camera_near": 8.5,
                "background": (0, 0.5, 1, 0.5),
                "compensation": False,
                "aa_filter_size": 1,
            },
        ),
        (
            "--projection ortho --ortho-height 2 --background 1,1,1",
            {"projection": "ortho", "ortho_height": 2, "background": (1, 1, 1)},
        ),
    ],
)
def test_options_are_the_commands(flags: str, options: dict[str, Any]) -> None:
    arrays = random_arrays()
    save_ply(arrays, Path("a.ply"))
    command("a.ply", "scene.png", "--resolution", "64x48", *flags.split())
    files = splatkiln.encode(arrays, "png", resolution=(64, 48), **options)
    assert files == {"scene.png": Path("scene.png").read_bytes()}


def test_render_gives_rows_of_pixels() -> None:
    arrays = random_arrays()
    opaque = splatkiln.render(arrays, resolution=(64, 20), background=(1, 0, 0))
    assert (opaque.shape, opaque.dtype) == ((20, 64, 3), np.uint8)
    assert opaque[0, 0].tolist() == [255, 0, 0]
    alpha = splatkiln.render(arrays, resolution=(64, 20), background=(0, 0, 0, 0))[..., 3]
    assert alpha[0, 0] == 0 < alpha.max()


def test_compare_pictures_is_the_commands() -> None:
    save_ply(random_arrays(), Path("a.ply"))
    command("a.ply", "-V", "opacity,gt,0.5", "b.ply")
    found = splatkiln.compare_pictures("a.ply", splatkiln.load("b.ply"), resolution=(64, 36))
    words = "compare", "a.ply", "b.ply", "--resolution", "64x36", "--pictures"
    assert found.text == command(*words, "d.png")
    assert found.png == Path("d.png").read_bytes()
    assert found.details == json.loads(command(*words, "--json"))
    assert min(found.psnr_of_view) <= found.psnr <= max(found.psnr_of_view) < 100


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("camera_fov", 180),
        ("camera_pos", (1, 2)),
        ("camera_up", (0, 0, 0)),
        ("projection", "fisheye"),
        ("resolution", "640x480"),
        ("resolution", (20000, 1)),
        ("background", (2, 0, 0)),
        ("ortho_height", 1),
    ],
)
def test_a_wrong_option_is_named(name: str, value: object) -> None:
    options: Any = {name: value}
    with pytest.raises(splatkiln.ArgumentError, match=f"^{name}: "):
        splatkiln.render(random_arrays(), **options)

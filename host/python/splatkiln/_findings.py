"""What the calls that judge a scene or voxels return. Points are in the world frame."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class WalkCheck:
    walkable: bool
    reason: str  # why not, and what to do
    spawn: list[float] | None  # on the floor; None if one cannot stand at the seed
    reachable_area: float
    floor_area: float
    falls: list[list[float]]  # places where one can fall out of the world

    def __bool__(self) -> bool:
        return self.walkable


@dataclass(frozen=True)
class Published:
    walk: WalkCheck
    report: dict[str, Any]  # as in report.json

    @property
    def verdict(self) -> str:
        """Either "good" or "doubtful", since a scene that fails raises NotWalkable."""
        return str(self.report["verdict"])

    @property
    def verdict_reasons(self) -> list[str]:
        return list(self.report["verdict_reasons"])


@dataclass(frozen=True)
class Inspection:
    bounds: list[list[float]]  # of the splats' centres, as two corners
    dense_bounds: list[list[float]]  # without sky and floaters
    up: list[float]
    rotation: list[float]  # that stands the scene upright, as Scene.rotate takes it
    floor: float | None  # its height after that
    ceiling: float | None
    text: str  # as splatkiln inspect prints it
    details: dict[str, Any]  # as it prints with --json


@dataclass(frozen=True)
class Differences:
    in_both: int  # splats that were matched, or solid voxels
    only_in_a: int
    only_in_b: int
    text: str  # as splatkiln compare prints it
    details: dict[str, Any]  # as it prints with --json

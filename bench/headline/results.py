"""What a run measured, and its file."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Row:
    """Times are milliseconds a frame."""

    title: str
    ours: float
    peers: dict[str, float] = field(default_factory=dict)
    floor: float | None = None
    goal: float | None = None

    @property
    def best_peer(self) -> str | None:
        return min(self.peers, key=self.peers.__getitem__, default=None)

    @property
    def lead(self) -> float | None:
        return min(self.peers.values()) / self.ours if self.peers else None

    @property
    def share(self) -> float | None:
        return self.floor and self.floor / self.ours

    @property
    def misses(self) -> bool:
        return self.goal is not None and self.ours > self.goal


def row_of(title: str, times: dict[str, float], frames: int = 1) -> Row:
    """From the times that a script of bench/ gives, where foveal's variants are no peers."""
    peers = {name: ms / frames for name, ms in times.items() if not name.startswith("foveal")}
    return Row(title, times["foveal"] / frames, peers)


@dataclass
class Section:
    """The jobs of one device."""

    hardware: str
    ceilings: str
    rows: list[Row] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def save(sections: list[Section], path: Path) -> None:
    path.write_text(json.dumps([asdict(section) for section in sections], indent=1) + "\n")


def load(path: Path) -> list[Section]:
    return [
        Section(**section | {"rows": [Row(**row) for row in section["rows"]]})
        for section in json.loads(path.read_text())
    ]

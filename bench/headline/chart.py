"""Results as a picture: each job's lead over its best peer, and its share of the floor."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .results import Row, Section

AHEAD, SHORT, BEHIND = "#2a78b5", "#e69f00", "#c0392b"
LEGEND = {
    AHEAD: "ahead, and at its goal if it has one",
    SHORT: "misses its goal",
    BEHIND: "slower than a peer",
}
LEAD_TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100, 200]


def colour(row: Row) -> str:
    if row.lead and row.lead < 1:
        return BEHIND
    return SHORT if row.misses else AHEAD


def draw_section(section: Section, leads: Any, shares: Any) -> None:
    for place, row in enumerate(section.rows):
        if row.lead:
            leads.barh(place, row.lead - 1, left=1, color=colour(row))
            side = "right" if row.lead > 100 else "left"
            label = f" {row.lead:.{2 if row.lead < 10 else 0}f}x {row.best_peer} "
            tint = "white" if row.lead > 100 else "black"
            leads.text(max(row.lead, 1), place, label, ha=side, va="center", size=8, color=tint)
        if row.share:
            shares.barh(place, 100 * row.share, color=colour(row))
            backing = {"color": "white", "pad": 0}  # hides the line at 100%
            share = f"{row.share:.0%}"
            shares.text(100 * row.share + 5, place, share, va="center", size=8, bbox=backing)
    leads.set_title(textwrap.shorten(section.hardware, 80), loc="left", size=10, weight="bold")
    leads.set_yticks(range(len(section.rows)), [row.title for row in section.rows], size=9)
    leads.set(xscale="log", xlim=(0.5, 400), ylim=(len(section.rows) - 0.4, -0.6))
    leads.set_xticks(LEAD_TICKS, map(str, LEAD_TICKS))
    shares.margins(x=0.2)
    for axes, mark in (leads, 1), (shares, 100):
        axes.axvline(mark, color="#555555", linewidth=0.8)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(which="both", length=0)


def draw(sections: list[Section], path: Path) -> None:
    sections = [section for section in sections if section.rows]
    heights = [len(section.rows) for section in sections]
    figure = Figure((10, 0.23 * sum(heights) + 0.6 * len(heights) + 0.7), layout="constrained")
    ratios = {"width_ratios": [3, 1.2], "height_ratios": heights}
    grid = figure.subplots(
        len(sections), 2, sharex="col", sharey="row", squeeze=False, gridspec_kw=ratios
    )
    for section, (leads, shares) in zip(sections, grid, strict=True):
        draw_section(section, leads, shares)
    grid[-1, 0].set_xlabel("Times as fast as the best peer")
    grid[-1, 1].set_xlabel("Share of the floor, %")
    keys = [Patch(color=tint, label=label) for tint, label in LEGEND.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    figure.savefig(path, dpi=110)

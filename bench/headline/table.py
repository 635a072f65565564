"""Results as Markdown."""

from __future__ import annotations

from .results import Row, Section

HEAD = "| Job | foveal, ms | Best peer, ms | Lead | Share of the floor | Goal, ms |\n" + "|---" * 6


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".removesuffix(".")


def line(row: Row) -> str:
    goal = figure(row.goal) if row.goal else ""
    lead = f"{figure(row.lead)}x" if row.lead else ""
    cells = [
        row.title,
        figure(row.ours),
        f"{figure(row.peers[row.best_peer])}: {row.best_peer}" if row.best_peer else "",
        f"**{lead}, a loss**" if row.lead and row.lead < 1 else lead,
        f"{row.share:.0%}" if row.share else "",
        f"**{goal}, missed**" if row.misses else goal,
    ]
    return f"| {' | '.join(cells)} |"


def markdown(sections: list[Section]) -> str:
    blocks = []
    for section in sections:
        blocks.append(f"**{section.hardware}**. Measured ceilings: {section.ceilings}.")
        blocks.append("\n".join([f"{HEAD}|", *map(line, section.rows)]))
        blocks += [f"Left out: {reason}." for reason in section.left_out]
    return "\n\n".join(blocks) + "\n"

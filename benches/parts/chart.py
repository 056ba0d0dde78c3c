"""The README's chart: one group of bars for each set of replies, and one bar for each reader."""

from collections import Counter
from pathlib import Path

# Each count's name in the legend, and a colour that colour-blind readers can tell from the others.
PARTS = {
    "right": ("right", "#2a7fb8"),
    "missed": ("missed: rejected, or no call", "#d5d9de"),
    "wrong": ("wrong: accepted with other data", "#d1451b"),
    "other calls": ("other calls than the wanted ones", "#f0b25c"),
    "not right": ("no calls or other calls", "#9aa1a9"),
}


def draw(panels: dict[str, dict[str, Counter[str]]], file: Path) -> None:
    from matplotlib import pyplot

    # Without a salt and a date, the same figures give the same file.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "rulemend", "font.size": 10})
    pyplot.rcParams["font.sans-serif"] = ["DejaVu Sans", "Helvetica", "Arial"]
    heights = [len(readers) for readers in panels.values()]
    figure, axes = pyplot.subplots(
        len(panels),
        figsize=(8, 1.9 + 0.3 * sum(heights)),
        height_ratios=heights,
        layout="constrained",
        squeeze=False,
    )
    legend = {}
    for axis, (heading, readers) in zip(axes.flat, panels.items(), strict=True):
        starts = [0.0] * len(readers)
        for part, (label, colour) in PARTS.items():
            shares = [100 * counts[part] / counts.total() for counts in readers.values()]
            bars = axis.barh(list(readers), shares, left=starts, color=colour, height=0.8)
            if any(shares):
                legend[part] = (bars, label)
            labels = [f"{share:.0f}%" if share >= 5 else "" for share in shares]
            axis.bar_label(
                bars, labels, label_type="center", color="white" if part in ("right", "wrong") else "black"
            )
            starts = [start + share for start, share in zip(starts, shares, strict=True)]
        for row, counts in enumerate(readers.values()):
            if counts.keys() <= {"right", "missed", "wrong"}:
                axis.text(101, row, f"{counts['wrong']:,} wrong", va="center")
        axis.set_title(heading, loc="left", fontsize=10, fontweight="bold")
        axis.set(xlim=(0, 100), ylim=(len(readers) - 0.5, -0.5), xticks=[], frame_on=False)
        axis.tick_params(length=0)
    shown = [legend[part] for part in PARTS if part in legend]
    figure.legend(*zip(*shown, strict=True), loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    figure.savefig(file, metadata={"Date": None})

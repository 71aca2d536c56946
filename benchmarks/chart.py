from pathlib import Path

from matplotlib.figure import Figure

from .events import COMPILED, ON_STOCK


def draw_chart(races: dict[str, dict[str, float]], path: Path) -> None:
    figure = Figure(figsize=(8, 5.6), layout="constrained")
    panels = figure.subplots(len(races), sharex=True, height_ratios=list(map(len, races.values())))
    for panel, (title, times) in zip(panels, races.items(), strict=True):
        names = sorted(times, key=times.get, reverse=True)
        micros = [times[name] * 1e6 for name in names]
        colors = ["#0b69a3" if name in (COMPILED, ON_STOCK) else "#aab4c0" for name in names]
        panel.bar_label(panel.barh(names, micros, color=colors), fmt="%.3g µs", padding=4)
        panel.set(xscale="log", xlim=(0.05, 1000))
        panel.set_title(title, loc="left", fontweight="bold")
        panel.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("microseconds for one event (log scale; shorter is faster)")
    figure.savefig(path, dpi=120)

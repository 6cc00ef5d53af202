"""Error against multiplications, a panel for each test of the accuracy benchmark."""

import matplotlib
import numpy as np
from matplotlib.figure import Figure

UNITS = {
    "nmse": "NMSE",
    "nmse_db": "NMSE, dB",
    "rmse_mv": "RMSE, mV",
    "symbol_error_rate": "symbol error rate",
}

# (name, multiplications, error). The errors are as published, and the counts are our arithmetic.
PUBLISHED = {
    "APA_200MHz": [("GMP", 2700, -38.66), ("GRU", 2700, -38.94), ("TRes-DeltaGRU", 2700, -39.18)],
    "Silverbox multisine": [("SUBNET", 9100, 0.36)],
    "Silverbox full arrow": [("SUBNET", 9100, 1.4)],
    "Wiener-Hammerstein": [("SUBNET", 350, 0.241), ("dynoNet", 72, 1.2)],
}
FARTHEST_DB = 5  # a peer further behind would squash the others together
OURS = {"color": "C0", "marker": "o", "markersize": 4}
MEASURED = {"color": "C1", "marker": "s", "linestyle": ""}
QUOTED = {"color": "0.4", "marker": "^", "markerfacecolor": "none", "linestyle": ""}


def plot(results, path):
    panels = [(result, k) for result in results for k in range(len(result["tests"]))]
    rows = -(-len(panels) // 2)
    figure = Figure((9, 2.6 * rows + 0.4), layout="constrained")
    for index, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, 2, index)
        _panel(axes, *panel)
    kinds = {"grown, bit-exact": OURS, "peer, float, measured here": MEASURED, "published": QUOTED}
    handles = [axes.plot([], [], label=label, **style)[0] for label, style in kinds.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("multiplications per sample", fontsize="medium")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hwres"}):
        figure.savefig(path, metadata={"Date": None})


def _panel(axes, result, k):
    test = result["tests"][k]

    def point(run):
        return run["multiplications"], run["scores"][k]

    seeds = np.array([point(run) for run in result["seeds"]])
    axes.plot(
        *zip(*sorted([*map(point, result["small"]), tuple(np.median(seeds, axis=0))]), strict=True), **OURS
    )
    axes.plot(*seeds.T, linestyle="", alpha=0.35, **OURS)
    peers = [(name, *point(run)) for name, run in result["peers"].items()]
    for others, style in ((peers, MEASURED), (PUBLISHED.get(test["name"], ()), QUOTED)):
        for name, *place in others:
            if test["metric"] == "nmse_db" and place[1] > seeds[:, 1].max() + FARTHEST_DB:
                continue
            axes.plot(*place, **style)
            offset, side = ((0, 7), "center") if style is MEASURED else ((6, -3), "left")
            label = name.replace(" of ", " of\n")
            axes.annotate(label, place, offset, textcoords="offset points", ha=side, fontsize=7)
    axes.margins(y=0.15)
    scale = "linear" if test["metric"] == "nmse_db" else "log"
    axes.set(title=test["name"], ylabel=UNITS[test["metric"]], xscale="log", yscale=scale, xlim=(4, 6e5))
    if test["metric"] == "symbol_error_rate":
        axes.set_yscale("symlog", linthresh=1e-6)  # a run may have no errors
    axes.grid(alpha=0.2)

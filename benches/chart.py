"""Draw the README's chart from the ratios that `benches/compare --json` wrote.

python benches/chart.py TIMES.json docs/speedups.png
"""

import json
import sys
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt

# The reference of this row is tsrust itself, not a peer.
LEFT_OUT = 'window="auto"'

times, picture = sys.argv[1:]
ratios = {}
for record in json.loads(Path(times).read_text()):
    ratios.setdefault(record["row"], []).append(record["ratio"])
del ratios[LEFT_OUT]

figure, ax = plt.subplots(figsize=(8.5, 6.2), layout="constrained")
means = [geometric_mean(own) for own in ratios.values()]
ax.barh(list(ratios), [mean - 1 for mean in means], left=1, color="#9ec5e8", label="geometric mean")
dots = [(ratio, row) for row, own in enumerate(ratios.values()) for ratio in own]
ax.scatter(*zip(*dots, strict=True), s=12, color="#1b4f7a", label="one input")
for row, (mean, own) in enumerate(zip(means, ratios.values(), strict=True)):
    ax.text(max(own) * 1.15, row, f"{mean:,.{int(mean < 9.95)}f}x", va="center")
ax.set(xscale="log", xlim=(1, 12_000), ylim=(len(means) - 0.4, -0.6))
ax.set_xlabel("times faster than the fastest peer, on one thread")
ax.xaxis.set_major_formatter("{x:,.0f}")
ax.spines[["top", "right"]].set_visible(False)
ax.legend(loc="upper right", frameon=False)
figure.savefig(picture, dpi=100)

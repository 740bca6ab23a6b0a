"""Pictures with a panel for each channel: choosing the channels, the axes and the unit of time."""

from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from numpy.typing import NDArray

from tsrust._runtime.parameters import check_int, check_real
from tsrust._series.names import Names, positions_of
from tsrust._windows.clock import duration_in_seconds, is_duration

type Channels = int | str | list[int | str] | None

# More panels than these, across or down, are too small to read.
MOST_PANELS = 12


def channel_position(channel: object, n_channels: int, names: Names) -> int:
    """Return where the channel with this name or position is."""
    if isinstance(channel, str) and names:
        return positions_of([channel], names, "The data")[0]
    return check_int("channel", channel, 0, n_channels - 1)


def chosen_channels(channel: Channels, n_channels: int, names: Names) -> list[int]:
    """Return the positions of one channel, of several, or by default of all that fit."""
    if channel is None:
        return list(range(min(n_channels, MOST_PANELS)))
    wanted = channel if isinstance(channel, list | tuple | range) and channel else [channel]
    return [channel_position(one, n_channels, names) for one in wanted]


def channel_label(channel: int, n_channels: int, names: Names) -> str:
    """Return a channel's name, or what to call it if it has none."""
    return names[channel] if names else "value" if n_channels == 1 else f"channel {channel}"


def seconds_per_point(step: object) -> float | None:
    """Read the `step` of a plot: seconds, a duration such as "20ms", or None."""
    if is_duration(step):
        return duration_in_seconds("step", step)
    return None if step is None else check_real("step", step, 0, above_low=True)


def panels(ax: Any, n_rows: int, n_columns: int, **layout: Any) -> NDArray[Any]:
    """Return a grid of axes that share their time: the user's, or those of a new figure."""
    if ax is None:
        size = min(5 + 3 * n_columns, 20), max(4, 1 + 1.2 * n_rows)
        layout = {"figsize": size, "sharex": True, "sharey": "row", **layout}
        ax = plt.subplots(n_rows, n_columns, layout="constrained", **layout)[1]
    axes = np.array([ax] if isinstance(ax, Axes) else ax, dtype=object)
    if axes.size != n_rows * n_columns:
        raise ValueError(
            f"This picture has {n_rows} x {n_columns} panels, but ax has {axes.size} axes. Pass as "
            "many as that, or leave ax out."
        )
    return axes.reshape(n_rows, n_columns)


def note_omissions(ax: Axes, **counts: tuple[int, int]) -> None:
    """Say above the figure where only the first panels of some kind are drawn."""
    notes = [f"{n} of {total} {kind}" for kind, (n, total) in counts.items() if n < total]
    if notes:
        ax.figure.suptitle(f"The first {' and '.join(notes)}", fontsize="medium")

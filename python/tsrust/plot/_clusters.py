"""A picture of clusters and their centres."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tsrust._cluster.centres import CentreModel
from tsrust._runtime.parameters import check_int
from tsrust._runtime.types import CollectionLike
from tsrust.plot._drawing import class_colours, draw_legend, draw_line, last_step
from tsrust.plot._panels import (
    MOST_PANELS,
    Channels,
    channel_label,
    chosen_channels,
    note_omissions,
    panels,
    seconds_per_point,
)


def clusters(
    model: Any,
    X: CollectionLike,
    *,
    channel: Channels = None,
    step: float | str | None = None,
    max_per_cluster: int = 20,
    ax: Any = None,
) -> Axes:
    """Draw each centre of a model in black, over the series that the model gives to it.

    Parameters
    ----------
    model : KMeans or NearestCentroid
        A fitted model, or a pipeline that ends in one. Up to 12 centres are drawn.
    X : collection of series
        The series, such as those that it was fitted on. They are drawn as the model sees them.
    channel : int, str or list of them, optional
        The channels to draw, by position or name. By default they all are, up to 12; on a single
        given `ax`, the first.
    step : float or str, optional
        The time from one point to the next, in seconds or as in ``"20ms"``.
    max_per_cluster : int, default=20
        Only this many series of each cluster are drawn: the first ones.
    ax : matplotlib.axes.Axes or array of them, optional
        Where to draw: one for each cluster, channel after channel. A single one gets all the
        clusters, with each centre in its cluster's colour.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. Its ``figure.axes`` has them all.

    Examples
    --------
    >>> import tsrust
    >>> X, _ = tsrust.datasets.make_cbf(30, random_state=0)
    >>> model = tsrust.KMeans(3, random_state=0).fit(X)
    >>> tsrust.plot.clusters(model, X).figure.savefig("clusters.png")
    """
    model, X = last_step(model, X, "predict")
    if not isinstance(model, CentreModel):
        raise TypeError(f"model must be a KMeans or a NearestCentroid, not {type(model).__name__}.")
    most, seconds = check_int("max_per_cluster", max_per_cluster, 1), seconds_per_point(step)
    cases, is_single = model._new_input(X), isinstance(ax, Axes)
    predicted, centres = model.predict(cases), list(model._centres_)
    names, n_channels = model._channel_names(), model.n_channels_
    channels = chosen_channels(0 if channel is None and is_single else channel, n_channels, names)
    labels = getattr(model, "classes_", range(len(centres)))[:MOST_PANELS]
    axes = panels(ax, len(channels), 1 if is_single else len(labels))
    entries = {}
    for index, (label, colour) in enumerate(zip(labels, class_colours(len(labels)), strict=True)):
        members, column = np.flatnonzero(predicted == label), axes[:, 0 if is_single else index]
        name = f"{'' if hasattr(model, 'classes_') else 'cluster '}{label}: {len(members)} series"
        styles = [{"color": colour, "linewidth": 0.7, "alpha": 0.4}] * len(members[:most])
        styles.append({"color": colour if is_single else "k", "linewidth": 1.8, "zorder": 3})
        for series, style in zip(
            [*cases.take(members[:most]), centres[index]], styles, strict=True
        ):
            times = np.arange(series.shape[1], dtype=np.float64) * (seconds or 1.0)
            for panel, values in zip(column, series[channels], strict=True):
                entries[name] = draw_line(panel, values, times=times, **style)
        if not is_single:
            column[0].set_title(name, fontsize="medium", parse_math=False)

    for panel, position in zip(axes[:, 0], channels, strict=True):
        panel.set_ylabel(channel_label(position, n_channels, names), parse_math=False)
    for panel in axes[-1]:
        panel.set_xlabel("seconds" if seconds else "time point")
    first: Axes = axes[0, 0]
    if is_single:
        draw_legend(first, entries)
    n_wanted = n_channels if channel is None and not is_single else 0
    note_omissions(first, channels=(len(channels), n_wanted), clusters=(len(labels), len(centres)))
    return first

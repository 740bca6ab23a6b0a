"""The names of channels, and matching them between series."""

from collections.abc import Iterable, Sequence

type Names = tuple[str, ...] | None


def channel_names(labels: Iterable[object], name: str) -> Names:
    """Return labels as names, or None if they only number the channels, as pandas and Polars do."""
    names = tuple(map(str, labels))
    if all(one.removeprefix("column_") == str(position) for position, one in enumerate(names)):
        return None
    if len(set(names)) < len(names):
        repeated = next(one for one in names if names.count(one) > 1)
        raise ValueError(f"{name} has more than one channel called {repeated!r}.")
    return names


def positions_of(wanted: Sequence[str], present: Sequence[str], name: str) -> list[int]:
    """Return where each wanted channel is among those that `name` has."""
    positions = {one: position for position, one in enumerate(present)}
    if missing := [one for one in wanted if one not in positions]:
        raise ValueError(
            f"{name} lacks the channel{'s' * (len(missing) > 1)} {_listed(missing)}. It has "
            f"{_listed(present)}, and channels are matched by name."
        )
    return [positions[one] for one in wanted]


def _listed(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest

"""The arguments that several functions share, checked and put in one form."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _core
from ._policies import Order, Placement
from ._results import Result
from ._values import File, Keys, is_frame


def as_source(source: Any) -> Any:
    if is_frame(source):
        raise _core.Error("a DataFrame is not a scenario\nhelp: give it as a tenant's `trace`, or to `cardhour.fit`")
    if isinstance(source, Result):
        raise _core.Error('a result is not a scenario\nhelp: give what made it, or its `to_dict()["scenario"]`')
    if isinstance(source, Mapping) and any("." in str(key) for key in source):
        raise _core.Error("these are changes, and not a whole scenario\nhelp: give them as `set` or in `variants`")
    if isinstance(source, str) and source in _core.STARTERS and not os.path.exists(source):
        raise _core.Error(f'there is no file `{source}`\nhelp: for the starter, give `cardhour.starter("{source}")`')
    return {"format": 1, **source} if isinstance(source, Mapping) else source


def as_changes(
    keys: Keys | None,
    replications: int | None = None,
    seed: int | None = None,
    placement: Placement | None = None,
    order: Order | None = None,
) -> dict[str, Any]:
    if keys is not None and not isinstance(keys, Mapping):
        raise _core.Error(f'{keys!r} is not a dict of changes\nhelp: write one such as {{"pools.main.nodes": 64}}')

    def written(key: str, value: Any) -> Any:
        # A dict under a dotted key replaces a table, and one under a plain key changes its keys.
        return (
            as_changes(value) if isinstance(value, Mapping) and "." not in key else "none" if value is None else value
        )

    short = {
        "run.replications": replications,
        "run.seed": seed,
        "scheduler.placement": placement,
        "scheduler.order": order,
    }
    changes = {key: written(str(key), value) for key, value in (keys or {}).items()}
    return changes | {key: value for key, value in short.items() if value is not None}


def as_variants(variants: Mapping[str, Keys] | None) -> dict[str, dict[str, Any]]:
    if variants is not None and not (
        isinstance(variants, Mapping) and all(isinstance(keys, Mapping) for keys in variants.values())
    ):
        raise _core.Error('`variants` need names\nhelp: write {"lean": {"pools.main.nodes": 56}}')
    return {name: as_changes(keys) for name, keys in (variants or {}).items()}


def as_list(items: Any) -> list[Any]:
    """One item, or several."""
    is_several = isinstance(items, Iterable) and not isinstance(items, str) and not is_frame(items)
    return list(items) if is_several else [items]


def points_in(out: File | None) -> Path | None:
    return None if out is None else Path(out, "points")

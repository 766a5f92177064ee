"""Python's values as the simulator takes them."""

import datetime
import hashlib
import math
import numbers
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core

if TYPE_CHECKING:
    from pandas import DataFrame

File: TypeAlias = str | os.PathLike[str]
Keys: TypeAlias = Mapping[str, Any]
Source: TypeAlias = File | Keys
Table: TypeAlias = "File | DataFrame"
Duration: TypeAlias = str | datetime.timedelta
Share: TypeAlias = str | float

# Files that exist only in memory, by name.
Contents: TypeAlias = dict[str, bytes]

UNITS = {
    "d": datetime.timedelta(days=1),
    "h": datetime.timedelta(hours=1),
    "min": datetime.timedelta(minutes=1),
    "s": datetime.timedelta(seconds=1),
}


def rate(count: float, per: Duration = "h") -> str:
    """A rate, as a scenario takes it. `per` is a unit, such as "s", "h", "d" or "mo", or a `timedelta`.

    >>> rate(6), rate(120, per="s"), rate(1, per=datetime.timedelta(minutes=10))
    ('6/h', '120/s', '6/h')
    """
    if not isinstance(count, numbers.Real) or not 0 <= float(count) < math.inf:
        raise _core.Error(f"rate: {count!r} cannot be used\nhelp: give a finite number, zero or more")
    if isinstance(per, datetime.timedelta) and per > datetime.timedelta(0):
        return rate(float(count) * (UNITS["h"] / per))
    if not isinstance(per, str) or _core.seconds_in(per) is None:
        raise _core.Error(
            f"per: {per!r} cannot be used\nhelp: give s, min, h, d, w, mo or y, or a timedelta above zero"
        )
    return f"{repr(float(count)).removesuffix('.0')}/{per}"


def plain(value: Any, name: str, contents: Contents) -> Any:
    """As JSON can hold it. A key whose value is None is left out, and a DataFrame goes into `contents`."""
    if is_frame(value):
        return in_memory("dataframe", "csv", _csv(value), contents)
    if isinstance(value, Mapping):
        given = {str(key): item for key, item in value.items() if item is not None}
        if given.keys() == {"from", "to", "step"} and _are_durations(list(given.values())):
            return dict(zip(given, _durations(list(given.values())), strict=True))
        return {key: plain(item, key, contents) for key, item in given.items()}
    if isinstance(value, float) and not math.isfinite(value):
        raise _core.Error(f"{name}: {value} cannot be used\nhelp: give a finite number")
    # A count from NumPy or a spreadsheet is often a float.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta):
        return _durations([value])[0]
    # Numbers, arrays and series of NumPy and pandas.
    if hasattr(value, "tolist"):
        # NumPy gives times in nanoseconds as plain integers.
        if type(value).__module__ == "numpy" and value.dtype.kind in "mM":
            value = value.astype(f"{value.dtype.kind}8[us]")
        return plain(value.tolist(), name, contents)
    if isinstance(value, Iterable) and not isinstance(value, AbstractSet | bytes):
        items = list(value)
        if _are_durations(items):
            return _durations(items)
        return ["none" if item is None else plain(item, name, contents) for item in items]
    remedy = 'give a number, text such as "7d" or "13%", a timedelta, a list or a dict'
    if callable(value):
        remedy = "a function can be `scheduler.placement` or `scheduler.order`; to try several, use `compare`"
    raise _core.Error(f"{name}: a {type(value).__name__} cannot be used\nhelp: {remedy}")


def is_frame(value: object) -> bool:
    # pandas is slow to import, and a program that has a frame has imported it.
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def in_memory(stem: str, extension: str, content: bytes, contents: Contents) -> str:
    """Adds `content` to `contents`, and gives the name by which the simulator reads it."""
    name = f"{stem}.{hashlib.sha256(content).hexdigest()[:16]}.{extension}"
    contents[name] = content
    return name


def _are_durations(values: Sequence[object]) -> bool:
    return all(isinstance(value, datetime.timedelta) for value in values)


def _durations(lengths: Sequence[datetime.timedelta]) -> list[str]:
    """All in the largest unit that loses nothing, so that a chart can put them on one axis."""
    for name, unit in UNITS.items():
        if not any(length % unit for length in lengths):
            return [f"{length // unit}{name}" for length in lengths]
    return [f"{length / UNITS['s']}s" for length in lengths]


def _csv(frame: "DataFrame") -> bytes:
    """An index of dates, or one with a name, counts as a column. A column of timedeltas says its unit in each cell."""
    if frame.index.name is None and frame.index.dtype.kind in "mM":
        frame = frame.rename_axis("timestamp")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "m":
            seconds = frame.iloc[:, place].dt.total_seconds()
            frame.isetitem(place, seconds.map("{:.6f}s".format, na_action="ignore").to_numpy())
    return frame.to_csv(index=False, lineterminator="\n").encode()

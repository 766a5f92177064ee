"""Frames whose cells are numbers, where a scenario has text such as "4y" or "13%"."""

import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    from pandas import DataFrame

# A CSV file has an apostrophe before text that begins with a sign.
QUANTITY = re.compile(r"'?([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*(%?)\s*(/|per )?\s*([A-Za-z]*)")
WORDS = {"forever": math.inf, "none": math.nan}


def from_csv(content: bytes) -> "DataFrame":
    import pandas

    # A tenant may be named NA.
    return pandas.read_csv(io.BytesIO(content), keep_default_na=False, na_values=[""])


def with_numbers(frame: "DataFrame", columns: Iterable[str]) -> "DataFrame":
    """Turns each of `columns` that holds quantities into numbers. A column such as `life.unit` follows any with a unit."""
    for column in columns:
        if (found := as_numbers(frame[column].tolist())) is not None:
            frame[column], unit = found
            if unit:
                frame.insert(list(frame.columns).index(column) + 1, f"{column}.unit", unit)
    return frame


def as_numbers(values: Sequence[Any]) -> tuple[list[float], str] | None:
    """The numbers and their one unit, which is the shortest of those written. A share becomes a fraction, with no unit.

    It gives None unless some are text, and all are quantities of one kind.
    """
    parts = [_split(value) for value in values]
    known = [part for part in parts if part is not None]
    if len(known) < len(parts) or not any(isinstance(value, str) for value in values):
        return None
    # Zero, infinity and NaN are the same in every unit.
    units = {unit for number, unit in known if unit or (number and math.isfinite(number))}
    if len(units) <= 1:
        return [number for number, _ in known], next(iter(units), "")
    # Growth compounds, so it cannot be brought to another unit of time by a factor.
    if "" in units or len({unit.startswith("/") for unit in units}) > 1 or any("%" in str(value) for value in values):
        return None
    shortest = min(sorted(units), key=_seconds)
    power = -1 if shortest.startswith("/") else 1
    return [number * (_seconds(unit or shortest) / _seconds(shortest)) ** power for number, unit in known], shortest


def _seconds(unit: str) -> float:
    return _core.seconds_in(unit.removeprefix("/")) or math.nan


def _split(value: Any) -> tuple[float, str] | None:
    if not isinstance(value, str):
        return (value, "") if isinstance(value, int | float) and not isinstance(value, bool) else None
    if value in WORDS:
        return WORDS[value], ""
    if (found := QUANTITY.fullmatch(value.strip())) is None:
        return None
    digits, percent, per, unit = found.groups()
    if (unit or per) and _core.seconds_in(unit) is None:
        return None
    try:
        # Rounding gives 0.07 for 7%, where division alone does not.
        number = float(f"{float(digits) / 100:.15g}") if percent else float(digits)
    except ValueError:
        return None
    return number, f"/{unit}" if per else unit

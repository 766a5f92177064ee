"""Hands a request to the simulator, and waits for its answer."""

import datetime
import json
import math
import os
import sys
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any, NoReturn

from tqdm import tqdm

from . import _core

# Python sees Ctrl-C only between waits.
WAIT_S = 0.05


def call(name: str, arguments: Mapping[str, Any], progress: bool | None, **shared: Any) -> _core.Answer:
    request = plain({"call": name, "arguments": arguments, **shared}, "")
    return wait(_core.start(json.dumps(request)), progress)


def wait(job: _core.Job, progress: bool | None) -> _core.Answer:
    try:
        with bar(progress, "runs") as shown:
            while (answer := job.wait(WAIT_S)) is None:
                finished, shown.total = job.progress()
                shown.update(finished - shown.n)
            return answer
    finally:
        job.stop()


def bar(progress: bool | None, unit: str, total: int = 0) -> "tqdm[NoReturn]":
    """One that appears only if the work takes over a second."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(total=total, unit=f" {unit}", delay=1, leave=False, miniters=0, disable=not progress)


def plain(value: Any, name: str) -> Any:
    """As JSON can hold it. A key whose value is None is left out."""
    if isinstance(value, Mapping):
        return {str(key): plain(item, str(key)) for key, item in value.items() if item is not None}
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
    # Numbers, arrays and series of NumPy and pandas.
    if hasattr(value, "tolist"):
        return plain(value.tolist(), name)
    if isinstance(value, Iterable) and not isinstance(value, AbstractSet | bytes):
        return ["none" if item is None else plain(item, name) for item in value]
    remedy = 'give a number, text such as "7d" or "13%", a list or a dict'
    raise _core.Error(f"{name}: a {type(value).__name__} cannot be used\nhelp: {remedy}")

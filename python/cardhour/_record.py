"""The parts of a result: estimates, cautions, and records whose attributes are read from its JSON."""

import copy
import dataclasses
import difflib
import functools
import math
import types
import typing
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A figure measured over replications. One that is undefined is NaN throughout."""

    mean: float
    low: float
    """With `high`, the 95% interval of the mean, which is only simulation noise."""
    high: float
    p05: float
    """With `p95`, the spread of the replications, which is the operator's risk."""
    p95: float

    def __float__(self) -> float:
        return self.mean

    def __format__(self, spec: str) -> str:
        return format(self.mean, spec) if spec else repr(self)

    def agrees_with(self, value: float) -> bool:
        """Whether `value` lies within twice the 95% interval, or differs only by rounding.

        An exact formula falls outside the interval itself about one time in twenty.
        """
        return abs(self.mean - value) <= max(self.high - self.low, 1e-9 * abs(value))


@dataclasses.dataclass(frozen=True)
class Difference(Estimate):
    """One figure less another, replication by replication."""

    is_real: bool
    """Whether its 95% interval leaves out zero."""


class Caution(NamedTuple):
    """A reason to doubt a result, or to read it with care."""

    code: str
    """A lasting name for its kind, such as "growing_queue"."""
    message: str


ESTIMATE = [field.name for field in dataclasses.fields(Estimate)]
UNDEFINED = Estimate(*[math.nan] * len(ESTIMATE))


class Record:
    """An object of a result's JSON. Its annotations say how to read each key."""

    def __init__(self, keys: Mapping[str, Any]) -> None:
        self._keys = keys

    # A type checker that saw this would accept any name.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            fields = fields_of(type(self))
            if name not in fields:
                near = difflib.get_close_matches(name, fields)
                hint = f"; did you mean {' or '.join(near)}?" if near else ""
                raise AttributeError(f"{type(self).__name__} has no `{name}`{hint}")
            if not self._has(name):
                raise AttributeError(f"`{name}` does not apply to this {type(self).__name__}; `dir()` lists what does")
            return read(self._keys.get(name.removesuffix("_")), fields[name])

    def _has(self, name: str) -> bool:
        """JSON leaves out some values that are empty. It also leaves out, say, the waits of a service."""
        annotation = fields_of(type(self))[name]
        may_be_empty = typing.get_origin(annotation) in (list, dict) or types.NoneType in typing.get_args(annotation)
        return may_be_empty or name.removesuffix("_") in self._keys

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(self._has, fields_of(type(self)))]

    def __repr__(self) -> str:
        names = [name for name in fields_of(type(self)) if name.removesuffix("_") in self._keys]
        return f"{type(self).__name__}({', '.join(f'{name}={_brief(getattr(self, name))}' for name in names)})"


@functools.cache
def fields_of(record: type) -> dict[str, Any]:
    return {name: hint for name, hint in typing.get_type_hints(record).items() if not name.startswith("_")}


def read(value: Any, annotation: Any) -> Any:
    """A value of the JSON as `annotation` has it."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if types.NoneType in arguments:
        return None if value is None else read(value, arguments[0])
    if origin is list:
        return [read(item, arguments[0]) for item in value or []]
    if origin is dict:
        return {key: read(item, arguments[1]) for key, item in (value or {}).items()}
    if annotation is float:
        return math.nan if value is None else value
    if annotation in (Estimate, Difference, Caution):
        return UNDEFINED if value is None else annotation(**value)
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return annotation(value)
    return copy.deepcopy(value)


def _brief(value: object) -> str:
    if isinstance(value, Estimate | float):
        return f"{value:.6g}"
    return "..." if isinstance(value, Record | list | dict) and value else repr(value)

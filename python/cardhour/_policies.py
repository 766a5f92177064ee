"""Placement policies and queue orders that are Python functions."""

import dataclasses
import math
import numbers
import reprlib
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from . import _core
from ._values import Keys


@dataclasses.dataclass(frozen=True, slots=True)
class Candidate:
    """A place where some work fits, as it is before the work arrives. Compute and memory are shares of one card."""

    profile: str
    """The work's profile, such as "whole" or "3g.40gb"."""
    cards: int
    """The cards that the work touches on this node: more than one only for whole cards."""
    compute: float
    """The compute that the work takes on each card."""
    memory: float
    """The memory that the work takes on each card."""
    free_compute: float
    """The card's free compute."""
    free_memory: float
    """The card's free memory."""
    start_slot: int
    """The slot at which a MIG slice would begin. It is 0 for any other work."""
    empty_cards_on_node: int
    """The wholly free cards on the node."""
    cpus_left: float
    """The host CPUs that would be left on the node. It is 0 where the pool does not limit them."""
    host_memory_gb_left: float
    """Likewise for the host's memory."""


@dataclasses.dataclass(frozen=True, slots=True)
class QueuedJob:
    """A job, or a service's replica, as it joins the queue."""

    tenant: str
    priority: int
    """Its tenant's. It orders the queue only if your function uses it."""
    cards: float
    """The compute of all its slices, in cards."""
    duration_s: float
    """The true run time that it has left at speed 1, up to its time limit. It is infinite for a replica."""
    time_limit_s: float
    """Infinite if it has none."""
    joined_s: float
    """When it joined the queue, from the window's opening. It is negative in the warm-up."""


# The name of a built-in policy, or a function that gives the cost of a place. Work goes where that is least.
Placement: TypeAlias = str | Callable[[Candidate], float]
# The name of a built-in order, or a function that gives a job's key. The least goes first.
Order: TypeAlias = str | Callable[[QueuedJob], float]

# By key of `scheduler`: a function, or None where a built-in policy has been named.
Chosen: TypeAlias = dict[str, Callable[[Any], float] | None]

ARGUMENTS = {"placement": Candidate, "order": QueuedJob}


@dataclasses.dataclass(frozen=True)
class Function:
    """A user's function, as the simulator calls it."""

    role: str
    function: Callable[[Any], float]

    @property
    def name(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__)).strip("<>")

    def __call__(self, fields: Mapping[str, Any]) -> float:
        argument = ARGUMENTS[self.role](**fields)
        value: Any = self.function(argument)
        # NumPy's booleans are not numbers.
        is_number = isinstance(value, numbers.Real) or getattr(getattr(value, "dtype", None), "kind", "") == "b"
        if is_number and getattr(value, "ndim", 0) == 0 and not math.isnan(value):
            return float(value)
        remedy = "return one number; the least wins"
        if value is None:
            remedy += ". Does every path through the function end in `return`?"
        elif isinstance(value, tuple):
            remedy += ". To break ties, add a small multiple of the second number to the first"
        raise _core.Error(f"{self.role}: `{self.name}` returned {reprlib.repr(value)} for {argument}\nhelp: {remedy}")


def take_functions(keys: Keys) -> tuple[dict[str, Any], Chosen]:
    """A scenario's keys, or changes to them, without any function; and what they choose for the scheduler."""
    rest = dict(keys)
    chosen: Chosen = {}
    for key, value in keys.items():
        table, _, role = str(key).partition(".")
        if table != "scheduler":
            continue
        if role in ARGUMENTS:
            chosen[role] = rest.pop(key) if callable(value) else None
        elif not role and isinstance(value, Mapping):
            inner, own = take_functions({f"scheduler.{name}": item for name, item in value.items()})
            rest[key] = {name.removeprefix("scheduler."): item for name, item in inner.items()}
            chosen |= own
        elif not role:
            chosen |= dict.fromkeys(ARGUMENTS)
    return rest, chosen


def register(chosen: Chosen, functions: list[Function]) -> dict[str, int]:
    """Adds the chosen functions to those of a call, and gives the index of each."""
    indexes = {}
    for role, function in chosen.items():
        if function is not None:
            indexes[role] = len(functions)
            functions.append(Function(role, function))
    return indexes

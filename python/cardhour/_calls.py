"""Hands a request to the simulator, and waits for its answer."""

import dataclasses
import json
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from tqdm import tqdm

from . import _core
from ._policies import Chosen, Function, register, take_functions
from ._values import Contents, plain

if TYPE_CHECKING:
    Product = TypeVar("Product")

# Python sees Ctrl-C only between waits.
WAIT_S = 0.05


@dataclasses.dataclass
class Call:
    """One request, with what JSON cannot hold: the user's functions, and files that exist only in memory."""

    functions: list[Function] = dataclasses.field(default_factory=list)
    contents: Contents = dataclasses.field(default_factory=dict)
    # What the scenario and `set` choose for the scheduler, in that order.
    chosen: Chosen = dataclasses.field(default_factory=dict)

    def without_functions(self, keys: Any) -> Any:
        """Keys whose functions the call has taken over. A path is left as it is."""
        if not isinstance(keys, Mapping):
            return keys
        rest, chosen = take_functions(keys)
        self.chosen |= chosen
        return rest

    def send(self, name: str, arguments: Mapping[str, Any], progress: bool | None, **shared: Any) -> "Reply":
        arguments = {
            key: self.without_functions(value) if key in SOURCES else value for key, value in arguments.items()
        }
        shared["set"] = self.without_functions(shared.get("set"))
        shared["functions"] = register(self.chosen, self.functions)
        request = json.dumps(plain({"call": name, "arguments": arguments, **shared}, "", self.contents))
        return Reply(wait(_core.start(request, list(self.contents.items())), progress, self.functions), self.functions)


# The arguments that may hold a scenario's keys.
SOURCES = ("scenario", "source")


@dataclasses.dataclass(frozen=True)
class Reply:
    answer: _core.Answer
    # Those that a replication needs in order to run again.
    functions: Sequence[Function]


def call(name: str, arguments: Mapping[str, Any], progress: bool | None, **shared: Any) -> Reply:
    return Call().send(name, arguments, progress, **shared)


def wait(job: "_core.Job[Product]", progress: bool | None, functions: Sequence[Function]) -> "Product":
    try:
        with bar(progress, "runs") as shown:
            while (product := job.wait(WAIT_S, functions)) is None:
                finished, shown.total = job.progress()
                shown.update(finished - shown.n)
            return product
    finally:
        job.stop()


def bar(progress: bool | None, unit: str, total: int = 0) -> "tqdm[NoReturn]":
    """One that appears only if the work takes over a second."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(total=total, unit=f" {unit}", delay=1, leave=False, miniters=0, disable=not progress)

"""What the functions return."""

import base64
import dataclasses
import difflib
import html
import io
import json
import os
import tempfile
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from . import _core
from ._calls import wait

if TYPE_CHECKING:
    from pandas import DataFrame


class ResultWarning(UserWarning):
    """A result should not be quoted as it stands. `Result.warnings` has the lesser cautions too."""


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A figure measured over replications."""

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


ESTIMATE = [field.name for field in dataclasses.fields(Estimate)]


@dataclasses.dataclass(frozen=True)
class Chart:
    """One of the report's charts. A notebook shows it."""

    name: str
    svg: str = dataclasses.field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        # Jupyter hides SVG in a notebook that someone else ran, but shows an image.
        encoded = base64.b64encode(self.svg.encode()).decode()
        return f'<img alt="Chart: {html.escape(self.name)}" src="data:image/svg+xml;base64,{encoded}">'


class Result:
    """A command's answer. Printed, it is what the terminal shows."""

    _main_table: ClassVar[str]

    def __init__(self, answer: _core.Answer) -> None:
        self._answer: _core.Answer | None = answer
        self._json, self._text = answer.json, answer.text
        for message in answer.alarms:
            warnings.warn(message, ResultWarning, stacklevel=3)

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        keys: dict[str, Any] = json.loads(self._json)
        return keys

    def to_frame(self) -> "DataFrame":
        """Its main table."""
        return self.table(self._main_table)

    def figure(self, path: str) -> Estimate:
        """The estimate at a dotted path of `to_dict()`, such as "break_even.per_card_hour" or "points.0.result.profit".

        One that is undefined, such as the break-even of a fleet that sold nothing, is NaN throughout.
        """
        if path not in self._figures:
            raise _unknown("figure", path, self._figures)
        return self._figures[path]

    @property
    def warnings(self) -> list[tuple[str, str]]:
        """The code and the message of each."""
        return [(warning["code"], warning["message"]) for warning in self._keys["warnings"]]

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return self._names(".csv")

    def table(self, name: str) -> "DataFrame":
        """One of the CSV files that `--out` writes."""
        import pandas

        # A tenant may be named NA.
        text = io.BytesIO(self._file("table", name, ".csv"))
        return pandas.read_csv(text, keep_default_na=False, na_values=[""])

    @property
    def charts(self) -> list[str]:
        """The names that `chart` takes, in the report's order."""
        page = self._files["report.html"]
        return sorted(self._names(".svg"), key=lambda name: page.find(self._files[f"{name}.svg"]))

    def chart(self, name: str | None = None) -> Chart:
        """One of the report's charts. Default: its first."""
        name = next(iter(self.charts), "") if name is None else name
        return Chart(name, self._file("chart", name, ".svg").decode())

    def save(self, directory: str | os.PathLike[str]) -> Path:
        """Writes what `--out` does, and returns the path of report.html."""
        self._save(directory, with_traces=True)
        return Path(directory, "report.html")

    def _save(self, directory: str | os.PathLike[str], *, with_traces: bool) -> None:
        if self._answer is None:
            raise _core.Error(
                "a result from another process cannot be saved\nhelp: give `out` to the call that made it"
            )
        wait(_core.save(self._answer, directory, with_traces), progress=False)

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        image = self.chart()._repr_html_() if self.charts else ""
        # Notebooks would otherwise read what lies between two dollar signs as a formula.
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>{image}'

    def __getstate__(self) -> dict[str, Any]:
        return {"_answer": None, "_json": self._json, "_text": self._text, "_files": self._files}

    @cached_property
    def _keys(self) -> dict[str, Any]:
        return self.to_dict()

    @cached_property
    def _figures(self) -> dict[str, Estimate]:
        return dict(_estimates(self._keys, ()))

    @cached_property
    def _files(self) -> dict[str, bytes]:
        with tempfile.TemporaryDirectory() as folder:
            self._save(folder, with_traces=False)
            return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}

    def _names(self, suffix: str) -> list[str]:
        return [name.removesuffix(suffix) for name in self._files if name.endswith(suffix)]

    def _file(self, kind: str, name: str, suffix: str) -> bytes:
        if name not in self._names(suffix):
            raise _unknown(kind, name, self._names(suffix))
        return self._files[name + suffix]


class RunResult(Result):
    """The break-even of a scenario, and the service that it buys."""

    def to_frame(self) -> "DataFrame":
        """A row for each figure that is defined, by its path, and a column for each part of its estimate."""
        import pandas

        rows = {path: dataclasses.astuple(figure) for path, figure in self._figures.items()}
        frame = pandas.DataFrame(list(rows.values()), index=pandas.Index(list(rows), name="figure"), columns=ESTIMATE)
        return frame.dropna(how="all")


class SizeResult(Result):
    """The cheapest adequate fleet. Its frame has a row for each fleet tried."""

    _main_table = "sizes"


class PriceResult(Result):
    """The best rate card. Its frame has a row for each product on each tariff."""

    _main_table = "rate_card"


class Comparison(Result):
    """Variants beside a base. Its frame has a row for each variant and figure, less the base."""

    _main_table = "differences"


class StudyResult(Result):
    """The points of a study."""

    def to_frame(self, *figures: str) -> "DataFrame":
        """A row for each point: what was varied, and the means of `figures`, or else of those shown.

        `table("points")` has the intervals too. A study of sensitivity alone gives `table("sensitivity")`.
        """
        import pandas

        points = self._keys["points"]
        if not (figures or self._keys["vary"] or points[0]["variant"]):
            return self.table("sensitivity")
        found = [dict(_estimates(point["result"] or {}, ())) for point in points]
        known = {path: None for point in found for path in point}
        for path in figures:
            if path not in known:
                raise _unknown("figure", path, known)
        rows = [
            ({"variant": point["variant"]} if point["variant"] else {})
            | point["set"]
            | {path: own.get(path, UNDEFINED).mean for path in figures or self._keys["show"]}
            | {"targets_met": (point["result"] or {}).get("targets_met")}
            | ({"error": point["error"]} if point["error"] else {})
            for point, own in zip(points, found, strict=True)
        ]
        return pandas.DataFrame(rows).rename_axis("point")


class PackResult(Result):
    """How full each policy got the fleet."""

    def to_frame(self) -> "DataFrame":
        """A row for each policy, with the estimate of its allocation."""
        import pandas

        rows = {name: policy["allocation"] for name, policy in self._keys["policies"].items()}
        return pandas.DataFrame.from_dict(rows, orient="index").rename_axis("policy")


class TokensResult(Result):
    """What a team's tokens cost on each API and kind of server. Its frame has a row for each."""

    _main_table = "options"


class FitResult(Result):
    """Keys fitted to a table. Its frame has a row for each check of them against it."""

    _main_table = "checks"


class QuoteResult(Result):
    """Whether to take a contract. Its frame has a row for each way to serve it, with the parts of its floor price."""

    _main_table = "floor"


class PlanResult(Result):
    """The best purchases and retirements. Its frame has a row for each."""

    _main_table = "orders"


class BacktestResult(Result):
    """Past forecasts beside what happened. Its frame has a row for each date and figure."""

    _main_table = "forecasts"


class Invoice(Result):
    """A trace, billed as it ran. Its frame has a row for each account."""

    _main_table = "accounts"


UNDEFINED = Estimate(*[float("nan")] * len(ESTIMATE))


def _estimates(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Estimate]]:
    if value is None:
        yield ".".join(path), UNDEFINED
    elif isinstance(value, dict) and all(isinstance(value.get(part), int | float) for part in ESTIMATE):
        yield ".".join(path), Estimate(*(value[part] for part in ESTIMATE))
    elif isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _estimates(child, (*path, str(key)))


def _unknown(kind: str, name: str, known: Collection[str]) -> _core.Error:
    under = [path for path in known if path.startswith(f"{name}.")]
    words = name.replace("price", "break_even").replace(".", "_").split("_")
    worded = sorted((path for path in known if all(word in path for word in words)), key=lambda it: it.count("."))
    near = list(known) if len(known) <= 24 else (under or worded)[:8] or difflib.get_close_matches(name, known)
    remedy = f"use one such as {', '.join(near)}; " if near else ""
    remedy += "`to_dict()` has all that it holds, and the values that are not estimates"
    return _core.Error(f"this result has no {kind} `{name}`\nhelp: {remedy}")

"""What the functions return."""

import base64
import dataclasses
import difflib
import html
import json
import operator
import warnings
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from . import _core, records
from ._calls import Reply, wait
from ._frames import as_numbers, from_csv, with_numbers
from ._record import ESTIMATE, UNDEFINED, Caution, Estimate, Record
from ._values import File

if TYPE_CHECKING:
    from pandas import DataFrame


class ResultWarning(UserWarning):
    """A result should not be quoted as it stands. `Result.warnings` has the lesser cautions too."""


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


class Result(Record):
    """A command's answer. Printed, it is what the terminal shows. Its attributes are the keys of `to_dict()`."""

    _main_table: ClassVar[str]

    warnings: list[Caution]
    """The code and the message of each."""

    def __init__(self, reply: Reply) -> None:
        self._reply: Reply | None = reply
        self._json, self._text = reply.answer.json, reply.answer.text
        super().__init__(self.to_dict())
        for message in reply.answer.alarms:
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
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return self._names(".csv")

    def table(self, name: str) -> "DataFrame":
        """One of the CSV files that `--out` writes."""
        return from_csv(self._file("table", name, ".csv"))

    @property
    def charts(self) -> list[str]:
        """The names that `chart` takes, in the report's order."""
        page = self._files["report.html"]
        return sorted(self._names(".svg"), key=lambda name: page.find(self._files[f"{name}.svg"]))

    def chart(self, name: str | None = None) -> Chart:
        """One of the report's charts. Default: its first."""
        name = next(iter(self.charts), "") if name is None else name
        return Chart(name, self._file("chart", name, ".svg").decode())

    def save(self, directory: File) -> Path:
        """Writes what `--out` does, and returns the path of report.html."""
        self._ask(lambda answer: answer.save(directory))
        return Path(directory, "report.html")

    def _original(self) -> Reply:
        if self._reply is None:
            remedy = "ask for it in the process that made the result, or give `out` to that call"
            raise _core.Error(f"a result from another process has only its figures, tables and charts\nhelp: {remedy}")
        return self._reply

    def _ask(self, start: "Callable[[_core.Answer], _core.Job[list[tuple[str, bytes]]]]") -> dict[str, bytes]:
        """The files of some further work on the answer."""
        reply = self._original()
        return dict(wait(start(reply.answer), None, reply.functions))

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        try:
            image = self.chart()._repr_html_() if self.charts else ""
        except _core.Error as error:
            image = f"<p>{html.escape(str(error))}</p>"
        # Notebooks would otherwise read what lies between two dollar signs as a formula.
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(repr(self))}</pre>{image}'

    def __getstate__(self) -> dict[str, Any]:
        return {"_reply": None, "_json": self._json, "_text": self._text, "_keys": self._keys, "_files": self._files}

    @cached_property
    def _figures(self) -> dict[str, Estimate]:
        return dict(_estimates(self._keys, ()))

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return dict(sorted(self._ask(_core.Answer.files).items()))

    def _names(self, suffix: str) -> list[str]:
        return [name.removesuffix(suffix) for name in self._files if name.endswith(suffix)]

    def _file(self, kind: str, name: str, suffix: str) -> bytes:
        if name not in self._names(suffix):
            raise _unknown(kind, name, self._names(suffix))
        return self._files[name + suffix]


class RunResult(Result, records.RunOutput):
    """The break-even of a scenario, and the service that it buys."""

    def to_frame(self) -> "DataFrame":
        """A row for each figure that is defined, by its path, and a column for each part of its estimate."""
        import pandas

        rows = {path: dataclasses.astuple(figure) for path, figure in self._figures.items()}
        frame = pandas.DataFrame(list(rows.values()), index=pandas.Index(list(rows), name="figure"), columns=ESTIMATE)
        return frame.dropna(how="all")

    def jobs(self, replication: int | None = None) -> "DataFrame":
        """A row for each job of one replication, by arrival. Times are in seconds from the window's opening.

        Replications count from 1. Default: the typical one, which the charts show. A job that never started has NaN for
        `start_s` and `wait_s`.
        """
        number = None if replication is None else _whole(replication, "replication")
        jobs = from_csv(self._ask(lambda answer: answer.jobs(number))["jobs.csv"])
        jobs.insert(list(jobs.columns).index("start_s"), "wait_s", jobs["start_s"] - jobs["submit_s"])
        return jobs.sort_values("submit_s", kind="stable", ignore_index=True)

    def replications(self) -> "DataFrame":
        """A row for each replication, and a column for each figure."""
        return self.table("replications")

    def snapshot(self, hour: int, title: str = "The cards at one moment") -> Chart:
        """A picture of the cards, this many hours into the first replication.

        Results with the same seed and demand meet the same jobs in it, so their pictures can be set side by side.
        """
        whole = _whole(hour, "hour")
        return Chart("slots", self._ask(lambda answer: answer.snapshot(whole, title))["slots.svg"].decode())


class SizeResult(Result, records.SizeResult):
    """The cheapest adequate fleet. Its frame has a row for each fleet tried."""

    _main_table = "sizes"


class PriceResult(Result, records.PriceResult):
    """The best rate card. Its frame has a row for each product on each tariff."""

    _main_table = "rate_card"


class Comparison(Result, records.Comparison):
    """Variants beside a base. Its frame has a row for each variant and figure, less the base."""

    _main_table = "differences"


class StudyResult(Result, records.StudyResult):
    """The points of a study."""

    def to_frame(self, *figures: str) -> "DataFrame":
        """A row for each point: what was varied, and the means of `figures`, or else of those shown.

        What was varied comes back as numbers: "13%" as 0.13, and "4y" as 4, with "y" in a further column, `KEY.unit`.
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
        # A shown figure may be a plain number, which only the point's `figures` has as an estimate.
        found = [dict(_estimates(point["figures"], ())) | own for point, own in zip(points, found, strict=True)]
        rows = [
            {path: own.get(path, UNDEFINED).mean for path in figures or self._keys["show"]}
            | {"targets_met": (point["result"] or {}).get("targets_met")}
            | ({"error": point["error"]} if point["error"] else {})
            for point, own in zip(points, found, strict=True)
        ]
        return self._settings().join(pandas.DataFrame(rows))

    def replications(self, *figures: str) -> "DataFrame":
        """A row for each replication of each point: what was varied, and `figures`, or else those shown.

        `point` is the index in `to_frame()`. Replications count from 1, and those of one number meet the same demand.
        `weight` is how much each counts in its point's reported means.
        """
        import pandas

        paths = [*(figures or self._keys["show"]), "weight"]
        kept = [dict(columns) for columns in self._original().answer.replications(paths)]
        for path in figures:
            if not any(path in columns for columns in kept):
                # A name that no result has gets the usual advice.
                self.to_frame(path)
                remedy = "name a figure that is an estimate; in a very large study, also name it in `show`"
                raise _core.Error(f"this study has not kept the replications of `{path}`\nhelp: {remedy}")
        rows = [
            {"point": point, "replication": number} | dict(zip(columns, values, strict=True))
            for point, columns in enumerate(kept)
            for number, values in enumerate(zip(*columns.values(), strict=True), start=1)
        ]
        paths = [path for path in paths if any(path in columns for columns in kept)]
        runs = pandas.DataFrame(rows, columns=["point", "replication", *paths]).astype(dict.fromkeys(paths, float))
        return self._settings().reset_index().merge(runs, on="point")

    def table(self, name: str) -> "DataFrame":
        """One of the CSV files that `--out` writes, with what was varied as numbers."""
        frame = super().table(name)
        if name == "points":
            return with_numbers(frame, self._keys["vary"])
        if name == "sensitivity":
            values: list[Any] = []
            units: list[str] = []
            for _, ends in frame.groupby("key", sort=False):
                numbers, unit = as_numbers(ends["value"].tolist()) or (ends["value"].tolist(), "")
                values += numbers
                units += [unit] * len(ends)
            frame["value"] = values
            frame.insert(list(frame.columns).index("value") + 1, "unit", units)
        return frame

    def _settings(self) -> "DataFrame":
        """A row for each point, with its variant and its keys."""
        import pandas

        points = self._keys["points"]
        rows = [({"variant": point["variant"]} if point["variant"] else {}) | point["set"] for point in points]
        frame = pandas.DataFrame(rows, index=pandas.RangeIndex(len(rows), name="point"))
        return with_numbers(frame, {key: None for point in points for key in point["set"]})


class PackResult(Result, records.PackResult):
    """How full each policy got the fleet."""

    def to_frame(self) -> "DataFrame":
        """A row for each policy, with the estimate of its allocation."""
        return _by_name({name: policy["allocation"] for name, policy in self._keys["policies"].items()}, "policy")


class TokensResult(Result, records.Verdict):
    """What a team's tokens cost on each API and kind of server. Its frame has a row for each."""

    _main_table = "options"


class FitResult(Result, records.FitResult):
    """Keys fitted to a table. Its frame has a row for each check of them against it."""

    _main_table = "checks"


class QuoteResult(Result, records.QuoteResult):
    """Whether to take a contract. Its frame has a row for each way to serve it, with the parts of its floor price."""

    _main_table = "floor"


class PlanResult(Result, records.PlanResult):
    """The best purchases and retirements. Its frame has a row for each."""

    _main_table = "orders"


class BacktestResult(Result, records.BacktestResult):
    """Past forecasts beside what happened. Its frame has a row for each date and figure."""

    _main_table = "forecasts"


class Invoice(Result, records.Invoice):
    """A trace, billed as it ran. Its frame has a row for each account."""

    _main_table = "accounts"


class Outline(Result, records.Outline):
    """A scenario's load against its capacity, with no simulation."""

    def to_frame(self) -> "DataFrame":
        """A row for each tenant."""
        return _by_name(self._keys["tenants"], "tenant")


class CardListing(Result, records.CardListing):
    """Built-in cards."""

    def to_frame(self) -> "DataFrame":
        """A row for each card. Its profiles are in `cards`."""
        return _by_name(self._keys["cards"], "card").drop(columns=["mig", "vgpu"], errors="ignore")


class ModelListing(Result, records.Listing):
    """Served models, and what a replica of each delivers."""

    def to_frame(self) -> "DataFrame":
        """A row for each model on each kind of replica."""
        import pandas

        return pandas.DataFrame(self._keys["replicas"])


class ServingFit(Result, records.ServingFit):
    """A served model's timing, fitted to a benchmark. Its frame has a row for each measurement and its prediction."""

    _main_table = "predictions"


class ShardResult(Result, records.ShardResult):
    """What one share of a study saved."""

    def to_frame(self) -> "DataFrame":
        """One row."""
        import pandas

        return pandas.DataFrame([self._keys["shard"] | {"pieces": self.pieces, "pieces_saved": self.pieces_saved}])


def _by_name(rows: dict[str, Any], name: str) -> "DataFrame":
    import pandas

    return pandas.DataFrame.from_dict(rows, orient="index").rename_axis(name)


def _whole(value: Any, name: str) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        raise _core.Error(f"{name}: {value!r} cannot be used\nhelp: give a whole number") from None
    # The simulator says what the range is, but takes only 64 bits.
    return max(min(whole, 2**62), -(2**62))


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
    worded = sorted((path for path in known if all(word in path for word in words)), key=lambda path: path.count("."))
    near = list(known) if len(known) <= 24 else (under or worded)[:8] or difflib.get_close_matches(name, known)
    remedy = f"use one such as {', '.join(near)}; " if near else ""
    remedy += "`to_dict()` has all that it holds, and the values that are not estimates"
    return _core.Error(f"this result has no {kind} `{name}`\nhelp: {remedy}")

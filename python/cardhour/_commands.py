"""A function for each command. The package's own docstring explains the arguments that they share."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._calls import call, plain
from ._cluster import gather
from ._results import (
    BacktestResult,
    Comparison,
    FitResult,
    Invoice,
    PackResult,
    PlanResult,
    PriceResult,
    QuoteResult,
    Result,
    RunResult,
    SizeResult,
    StudyResult,
    TokensResult,
)

File = str | os.PathLike[str]
Keys = Mapping[str, Any]
Source = File | Keys


def starter(name: str = "mixed") -> dict[str, Any]:
    """The keys of a file that `cardhour init` writes, such as "mixed", "classroom", "cloud" or "serving"."""
    keys: dict[str, Any] = json.loads(_core.starter_json(name))
    return keys


def run(
    scenario: Source,
    *,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    precision: str | float | None = None,
    details: bool = False,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> RunResult:
    """Finds the price to publish, and the service that it buys. With `details`, it prints each other figure too.

    With a `precision` such as "1%", it runs until the simulation noise in the break-even is that small.
    """
    if precision is not None and replications is not None:
        raise _core.Error("`precision` chooses the number of replications\nhelp: give only one of the two")
    arguments = {"scenario": _source(scenario), "precision": precision, "details": details}
    return RunResult(call("run", arguments, progress, set=_changes(set, replications, seed), out=out, threads=threads))


def size(
    scenario: Source,
    *,
    futures: str | float | None = None,
    savings: bool = True,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> SizeResult:
    """Finds the cheapest fleet that meets every tenant's target.

    With `futures`, such as "90%", the targets must hold in that share of the runs, and not only in the mean.
    Without `savings` it skips the further searches for what removing each cause of waste would save.
    """
    arguments = {"scenario": _source(scenario), "savings": savings}
    changes = _changes(set, replications, seed) | ({} if futures is None else {"run.futures": futures})
    return SizeResult(call("size", arguments, progress, set=changes, out=out, points=_points(out), threads=threads))


def price(
    scenario: Source,
    *,
    limit: str | Iterable[str] = (),
    require: str | Iterable[str] = (),
    slices: bool = False,
    size: bool = False,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> PriceResult:
    """Finds the list prices and discounts that earn most and meet every target.

    `limit` keeps a price or a discount within a range, such as "tariffs.spot.discount=40%..70%", and `require` holds
    limits on figures, such as "utilization <= 85%". With `slices` it searches the price of each slice too. With `size`,
    each rate card is given the cheapest nodes that meet the targets.
    """
    options = {"limit": _several(limit), "require": _several(require), "slices": slices, "size": size}
    arguments = {"scenario": _source(scenario), **options}
    changes = _changes(set, replications, seed)
    return PriceResult(call("price", arguments, progress, set=changes, out=out, points=_points(out), threads=threads))


def compare(
    base: Source,
    *others: Source,
    variants: Mapping[str, Keys] | None = None,
    equal_service: bool = False,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Says which differences from the base are real, on paired random numbers.

    `variants` are changes to the base, by name: ``{"lean": {"pools.main.nodes": 56}}``.
    With `equal_service`, each is first given the cheapest fleet that meets its targets.
    """
    scenarios = [_source(scenario) for scenario in (base, *others)]
    arguments = {"scenarios": scenarios, "variants": _variants(variants), "equal_service": equal_service}
    changes = _changes(set, replications, seed)
    return Comparison(call("compare", arguments, progress, set=changes, out=out, points=_points(out), threads=threads))


def study(
    source: Source,
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    variants: Mapping[str, Keys] | None = None,
    sensitivity: Mapping[str, Iterable[Any]] | None = None,
    minimize: str | None = None,
    maximize: str | None = None,
    require: str | Iterable[str] = (),
    show: str | Iterable[str] = (),
    equal_service: bool = False,
    executor: Executor | None = None,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> StudyResult:
    """Runs a grid, finds its best point, or ranks the assumptions.

    `source` is a scenario or a study file. `vary` gives each key its values, as ``{"pools.main.nodes": range(56, 68, 4)}``,
    and `sensitivity` a low and a high one. `minimize`, `maximize` and `show` name figures, such as "profit".
    `require` holds limits, such as "targets_met" or "tenants.research.refused_share <= 1%".

    An `executor`, such as ``client.get_executor()`` of Dask, runs the points. The result is the same as without it.
    """
    if executor is not None and not isinstance(executor, Executor):
        remedy = "give a concurrent.futures.Executor; of a Dask client, give `client.get_executor()`"
        raise _core.Error(f"executor: a {type(executor).__name__} cannot be used\nhelp: {remedy}")
    if not all(isinstance(table, Mapping | None) for table in (vary, sensitivity)):
        raise _core.Error('each key needs its values\nhelp: write {"pools.main.cost.life": ["4y", "6y"]}')
    arguments = plain(
        {
            "source": _source(source),
            "vary": vary or {},
            "variants": _variants(variants),
            "sensitivity": sensitivity or {},
            "minimize": minimize,
            "maximize": maximize,
            "require": _several(require),
            "show": _several(show),
            "equal_service": equal_service,
        },
        "",
    )
    shared = {"set": _changes(set, replications, seed), "out": out, "threads": threads}
    if executor is None:
        return StudyResult(call("study", arguments, progress, points=_points(out), **shared))
    with tempfile.TemporaryDirectory() as scratch:
        points = _points(out) or Path(scratch)
        gather(json.loads(call("parcels", arguments, False, **shared).json), executor, points, progress)
        return StudyResult(call("study", arguments, progress, points=points, **shared))


def pack(
    scenario: Source | None = None,
    *,
    nodes: File | None = None,
    tasks: File | None = None,
    policy: str | Iterable[str] = (),
    load: str | float = "130%",
    set: Keys | None = None,
    replications: int = 10,
    seed: int = 1,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> PackResult:
    """Finds how full each placement `policy` can get a fleet: a scenario's, or that of a table of `nodes` and `tasks`."""
    arguments = {
        "scenario": _source(scenario),
        "nodes": nodes,
        "tasks": tasks,
        "policy": _several(policy),
        "load": load if isinstance(load, str) else f"{load * 100:.12g}%",
        "replications": replications,
        "seed": seed,
    }
    return PackResult(call("pack", arguments, progress, set=_changes(set), out=out, threads=threads))


def tokens(
    source: Source | None = None,
    *,
    model: str | None = None,
    input: str | float | None = None,
    output: str | float | None = None,
    set: Keys | None = None,
    out: File | None = None,
) -> TokensResult:
    """Finds where a team's tokens cost least: an API, or servers.

    `source` is a buyer's file, such as ``starter("tokens")``. `input` and `output` are tokens a month, such as "300M".
    """
    short = {"server.model": model, "traffic.input_per_month": input, "traffic.output_per_month": output}
    changes = {key: value for key, value in short.items() if value is not None} | _changes(set)
    return TokensResult(call("tokens", {"source": _source(source)}, False, set=changes, out=out))


def fit(
    file: File,
    *,
    kind: Literal["jobs", "load", "outages"] | None = None,
    name: str | None = None,
    nodes: int | None = None,
    cards_per_node: int = 8,
    card: str | None = None,
    read: Keys | None = None,
    out: File | None = None,
    threads: int | None = None,
) -> FitResult:
    """Turns a table of jobs, requests or outages into a scenario's keys, and checks those against it.

    `nodes`, `cards_per_node` and `card` describe the fleet that was recorded. `read` is as a tenant's key of that name.
    """
    fleet = {"nodes": nodes, "cards_per_node": cards_per_node, "card": card}
    arguments = {"file": file, "kind": kind, "name": name, "read": read, **fleet}
    return FitResult(call("fit", arguments, False, out=out, threads=threads))


def quote(
    scenario: Source,
    *,
    cards: int,
    term: str,
    price: float,
    start: str | None = None,
    pool: str | None = None,
    used: str | float | None = None,
    tariff: str | None = None,
    availability: str | float | None = None,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> QuoteResult:
    """Says whether to take a contract for a block of cards, and the least that it must pay for each card-hour.

    `start` is the command's `--from`: a date, or a time from the opening such as "3mo". `tariff` names one of the
    scenario's, for its SLA and its upfront part.
    """
    arguments = {
        "scenario": _source(scenario),
        "cards": cards,
        "term": term,
        "price": price,
        "start": start,
        "pool": pool,
        "used": used,
        "tariff": tariff,
        "availability": availability,
    }
    changes = _changes(set, replications, seed)
    return QuoteResult(call("quote", arguments, progress, set=changes, out=out, threads=threads))


def plan(
    scenario: Source,
    *,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> PlanResult:
    """Finds when to buy and retire nodes in the pools that have `buying`, for the most NPV that meets every target."""
    changes = _changes(set, replications, seed)
    return PlanResult(call("plan", {"scenario": _source(scenario)}, progress, set=changes, out=out, threads=threads))


def backtest(
    source: Source,
    *,
    ahead: str | None = None,
    way: Literal["resample", "fit"] = "resample",
    read: Keys | None = None,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> BacktestResult:
    """Cuts a record at many dates, and says how often the forecast from the days before held what came next.

    `source` is a table of jobs, requests or load, or a scenario whose tenants have such traces. `ahead` is the length of
    each forecast, such as "4w". `read` says how to read a table, as a tenant's key of that name does.
    """
    arguments = {"source": _source(source), "ahead": ahead, "way": way, "read": read}
    changes = _changes(set, replications, seed)
    return BacktestResult(call("backtest", arguments, progress, set=changes, out=out, threads=threads))


def bill(scenario: Source, *, set: Keys | None = None, out: File | None = None) -> Invoice:
    """Bills a scenario's traces as they ran, account by account."""
    return Invoice(call("bill", {"scenario": _source(scenario)}, False, set=_changes(set), out=out))


def _source(source: Source | None) -> Source | None:
    if isinstance(source, Result):
        raise _core.Error('a result is not a scenario\nhelp: give what made it, or its `to_dict()["scenario"]`')
    if isinstance(source, Mapping) and any("." in str(key) for key in source):
        raise _core.Error("these are changes, and not a whole scenario\nhelp: give them as `set` or in `variants`")
    if isinstance(source, str) and source in _core.STARTERS and not os.path.exists(source):
        raise _core.Error(f'there is no file `{source}`\nhelp: for the starter, give `cardhour.starter("{source}")`')
    return {"format": 1, **source} if isinstance(source, Mapping) else source


def _changes(keys: Keys | None, replications: int | None = None, seed: int | None = None) -> dict[str, Any]:
    if keys is not None and not isinstance(keys, Mapping):
        raise _core.Error(f'{keys!r} is not a dict of changes\nhelp: write one such as {{"pools.main.nodes": 64}}')

    def written(key: str, value: Any) -> Any:
        # A dict under a dotted key replaces a table, and one under a plain key changes its keys.
        return _changes(value) if isinstance(value, Mapping) and "." not in key else "none" if value is None else value

    short = {"run.replications": replications, "run.seed": seed}
    changes = {key: written(str(key), value) for key, value in (keys or {}).items()}
    return changes | {key: value for key, value in short.items() if value is not None}


def _variants(variants: Mapping[str, Keys] | None) -> dict[str, dict[str, Any]]:
    if variants is not None and not (
        isinstance(variants, Mapping) and all(isinstance(it, Mapping) for it in variants.values())
    ):
        raise _core.Error('`variants` need names\nhelp: write {"lean": {"pools.main.nodes": 56}}')
    return {name: _changes(keys) for name, keys in (variants or {}).items()}


def _several(items: str | Iterable[str]) -> list[str]:
    return [items] if isinstance(items, str) else list(items)


def _points(out: File | None) -> Path | None:
    return None if out is None else Path(out, "points")

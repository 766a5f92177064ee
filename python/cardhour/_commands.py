"""A function for each command about a fleet. The package's own docstring explains the arguments that they share."""

import datetime
import json
import tempfile
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._arguments import as_changes, as_list, as_source, as_variants, points_in
from ._calls import Call, call
from ._cluster import gather
from ._policies import Function, Order, Placement, register, take_functions
from ._results import (
    BacktestResult,
    CardListing,
    Comparison,
    FitResult,
    Invoice,
    Outline,
    PackResult,
    PlanResult,
    PriceResult,
    QuoteResult,
    RunResult,
    ShardResult,
    SizeResult,
    StudyResult,
)
from ._values import Contents, Duration, File, Keys, Share, Source, Table, in_memory, is_frame, plain


def starter(name: str = "mixed") -> dict[str, Any]:
    """The keys of a file that `cardhour init` writes, such as "mixed", "classroom", "cloud" or "serving"."""
    keys: dict[str, Any] = json.loads(_core.starter_json(name))
    return keys


def init(path: File, starter: str = "mixed") -> Path:
    """Writes a starter, with its comments, to a new file."""
    _core.write_starter(starter, path)
    return Path(path)


def schema(kind: Literal["scenario", "study", "tokens"] = "scenario") -> dict[str, Any]:
    """The JSON Schema of a kind of file, which describes each of its keys."""
    keys: dict[str, Any] = json.loads(_core.schema_json(kind))
    return keys


def cards(name: str | None = None) -> CardListing:
    """Lists the built-in cards and their profiles, or shows one in full."""
    return CardListing(call("cards", {"name": name}, False))


def check(
    scenario: Source, *, set: Keys | None = None, replications: int | None = None, seed: int | None = None
) -> Outline:
    """Validates a scenario, and shows its load against its capacity without simulating."""
    return Outline(call("check", {"scenario": as_source(scenario)}, False, set=as_changes(set, replications, seed)))


def run(
    scenario: Source,
    *,
    placement: Placement | None = None,
    order: Order | None = None,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    precision: Share | None = None,
    actual: Source | Invoice | None = None,
    details: bool = False,
    jobs: bool = False,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> RunResult:
    """Finds the price to publish, and the service that it buys. With `details`, it prints each other figure too.

    With a `precision` such as "1%", it runs until the simulation noise in the break-even is that small.

    `actual` sets a real period beside the forecast. It is what `bill` returned, a dict of `card_hours`, `revenue` and
    `cost`, or a file of either. With `jobs`, the files in `out` also list every job of a typical run; the result's
    `jobs()` gives them as a frame in any case.
    """
    if precision is not None and replications is not None:
        raise _core.Error("`precision` chooses the number of replications\nhelp: give only one of the two")
    request = Call()
    options = {"precision": precision, "actual": _actual(actual, request.contents), "details": details, "jobs": jobs}
    arguments = {"scenario": as_source(scenario), **options}
    changes = as_changes(set, replications, seed, placement, order)
    return RunResult(request.send("run", arguments, progress, set=changes, out=out, threads=threads))


def size(
    scenario: Source,
    *,
    futures: Share | None = None,
    savings: bool = True,
    placement: Placement | None = None,
    order: Order | None = None,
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
    arguments = {"scenario": as_source(scenario), "savings": savings}
    changes = as_changes(set, replications, seed, placement, order) | (
        {} if futures is None else {"run.futures": futures}
    )
    return SizeResult(call("size", arguments, progress, set=changes, out=out, points=points_in(out), threads=threads))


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
    options = {"limit": as_list(limit), "require": as_list(require), "slices": slices, "size": size}
    arguments = {"scenario": as_source(scenario), **options}
    changes = as_changes(set, replications, seed)
    return PriceResult(call("price", arguments, progress, set=changes, out=out, points=points_in(out), threads=threads))


def compare(
    base: Source,
    *others: Source,
    variants: Mapping[str, Keys] | None = None,
    equal_service: bool = False,
    placement: Placement | None = None,
    order: Order | None = None,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Says which differences from the base are real, on paired random numbers.

    `variants` are changes to the base, by name: ``{"lean": {"pools.main.nodes": 56}}``. Each may have a function
    of its own, as in ``{"mine": {"scheduler.order": my_order}}``. With `equal_service`, each is first given the cheapest fleet that meets its targets.
    """
    changes, for_all = take_functions(as_changes(set, replications, seed, placement, order))
    scenarios, chosen = [], []
    for source in map(as_source, (base, *others)):
        keys, own = take_functions(source) if isinstance(source, Mapping) else (source, {})
        scenarios.append(keys)
        chosen.append(own | for_all)
    changed = {}
    for name, variant in as_variants(variants).items():
        changed[name], own = take_functions(variant)
        chosen.append(chosen[0] | own)
    request = Call()
    functions = [register(own, request.functions) for own in chosen]
    arguments = {
        "scenarios": scenarios,
        "variants": changed,
        "equal_service": equal_service,
        "functions": functions if request.functions else [],
    }
    shared = {"set": changes, "out": out, "points": points_in(out), "threads": threads}
    return Comparison(request.send("compare", arguments, progress, **shared))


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
    placement: Placement | None = None,
    order: Order | None = None,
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
    request = Call()
    goal = {"minimize": minimize, "maximize": maximize, "require": as_list(require), "show": as_list(show)}
    arguments = _study(request, source, vary, variants, sensitivity, goal | {"equal_service": equal_service})
    changes = request.without_functions(as_changes(set, replications, seed, placement, order))
    shared = {"set": plain(changes, "", request.contents), "out": out, "threads": threads}
    if executor is None:
        return StudyResult(request.send("study", arguments, progress, points=points_in(out), **shared))
    _refuse_functions(request, "an `executor`")
    with tempfile.TemporaryDirectory() as scratch:
        points = points_in(out) or Path(scratch)
        parcels = json.loads(request.send("parcels", arguments, False, **shared).answer.json)
        gather(parcels, request.contents, executor, points, progress)
        return StudyResult(request.send("study", arguments, progress, points=points, **shared))


def study_shard(
    source: Source,
    number: int,
    of: int,
    *,
    out: File,
    vary: Mapping[str, Iterable[Any]] | None = None,
    variants: Mapping[str, Keys] | None = None,
    sensitivity: Mapping[str, Iterable[Any]] | None = None,
    minimize: str | None = None,
    maximize: str | None = None,
    require: str | Iterable[str] = (),
    show: str | Iterable[str] = (),
    equal_service: bool = False,
    set: Keys | None = None,
    replications: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> ShardResult:
    """Saves one share of a study's points in `out`, as `--shard` does. `study` with the same arguments gathers them.

    `number` counts from 1 to `of`.
    """
    request = Call()
    goal = {"minimize": minimize, "maximize": maximize, "require": as_list(require), "show": as_list(show)}
    options = goal | {"equal_service": equal_service, "shard": f"{number}/{of}"}
    arguments = _study(request, source, vary, variants, sensitivity, options)
    changes = request.without_functions(as_changes(set, replications, seed))
    _refuse_functions(request, "a shard")
    shared = {"set": changes, "out": out, "points": points_in(out), "threads": threads}
    return ShardResult(request.send("study", arguments, progress, **shared))


def pack(
    scenario: Source | None = None,
    *,
    nodes: "Table | None" = None,
    tasks: "Table | None" = None,
    policy: Placement | Iterable[Placement] = (),
    load: Share = "130%",
    set: Keys | None = None,
    replications: int = 10,
    seed: int = 1,
    out: File | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> PackResult:
    """Finds how full each placement `policy` can get a fleet: a scenario's, or that of tables of `nodes` and `tasks`.

    A policy is a name or a function. The first is the one that the others are set against.
    """
    request = Call()
    keys = request.without_functions(as_source(scenario))
    changes = request.without_functions(as_changes(set))
    own = request.chosen.get("placement")
    policies = as_list(policy) or ([own] if own else [])
    functions: list[dict[str, Any]] = []
    for place, entry in enumerate(policies):
        if callable(entry):
            function = Function("placement", entry)
            # Lambdas all have one name.
            twins = sum(other.name == function.name for other in request.functions)
            name = f"{function.name} {twins + 1}" if twins else function.name
            functions.append({"place": place, "name": name, "index": len(request.functions)})
            request.functions.append(function)
    arguments = {
        "scenario": keys,
        "nodes": nodes,
        "tasks": tasks,
        "policy": [entry for entry in policies if not callable(entry)],
        "functions": functions,
        "load": f"{load * 100:.12g}%" if isinstance(load, int | float) else load,
        "replications": replications,
        "seed": seed,
    }
    return PackResult(request.send("pack", arguments, progress, set=changes, out=out, threads=threads))


def fit(
    file: Table,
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
    term: Duration,
    price: float,
    start: Duration | datetime.date | None = None,
    pool: str | None = None,
    used: Share | None = None,
    tariff: str | None = None,
    availability: Share | None = None,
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
        "scenario": as_source(scenario),
        "cards": cards,
        "term": term,
        "price": price,
        "start": start,
        "pool": pool,
        "used": used,
        "tariff": tariff,
        "availability": availability,
    }
    changes = as_changes(set, replications, seed)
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
    changes = as_changes(set, replications, seed)
    return PlanResult(call("plan", {"scenario": as_source(scenario)}, progress, set=changes, out=out, threads=threads))


def backtest(
    source: "Source | Table",
    *,
    ahead: Duration | None = None,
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
    arguments = {"source": source if is_frame(source) else as_source(source), "ahead": ahead, "way": way, "read": read}
    changes = as_changes(set, replications, seed)
    return BacktestResult(call("backtest", arguments, progress, set=changes, out=out, threads=threads))


def bill(scenario: Source, *, set: Keys | None = None, out: File | None = None) -> Invoice:
    """Bills a scenario's traces as they ran, account by account."""
    return Invoice(call("bill", {"scenario": as_source(scenario)}, False, set=as_changes(set), out=out))


def _actual(actual: Source | Invoice | None, contents: Contents) -> File | None:
    if isinstance(actual, Invoice):
        return in_memory("bill", "json", json.dumps(actual.to_dict()).encode(), contents)
    if not isinstance(actual, Mapping):
        return actual
    keys = plain({"format": 1, "name": "The actual period", **actual}, "actual", contents)
    # JSON writes a number or a string as TOML does.
    lines = [f"{json.dumps(key)} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()]
    return in_memory("actual", "toml", "".join(lines).encode(), contents)


def _study(
    request: Call,
    source: Source,
    vary: Keys | None,
    variants: Mapping[str, Keys] | None,
    sensitivity: Keys | None,
    options: Keys,
) -> Keys:
    """A study's arguments in a form that can be sent twice, which an iterator cannot."""
    if not all(isinstance(table, Mapping | None) for table in (vary, sensitivity)):
        raise _core.Error('each key needs its values\nhelp: write {"pools.main.cost.life": ["4y", "6y"]}')
    tables = {"vary": vary or {}, "variants": as_variants(variants), "sensitivity": sensitivity or {}}
    keys = request.without_functions(as_source(source))
    arguments: Keys = plain({"source": keys, **tables, **options}, "", request.contents)
    return arguments


def _refuse_functions(request: Call, user: str) -> None:
    if any(request.chosen.values()):
        remedy = "run the study in this process, or name a built-in policy"
        raise _core.Error(f"{user} works by saved points, and none is saved under a Python function\nhelp: {remedy}")

"""A function for each command about served models and their tokens."""

import datetime
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias

from . import _core
from ._arguments import as_changes, as_list, as_source
from ._calls import call
from ._results import ModelListing, ServingFit, TokensResult
from ._values import Duration, File, Keys, Share, Source, Table

Quantization: TypeAlias = Literal["fp16", "fp8", "fp4"]
# A number, or text such as "300M".
Count: TypeAlias = str | float


def tokens(
    source: Source | None = None,
    *,
    input: Count | None = None,
    output: Count | None = None,
    tokens: Count | None = None,
    requests: Count | None = None,
    request_size: tuple[Count, Count] | None = None,
    cached: Share | None = None,
    batch: Share | None = None,
    shape: str | Iterable[float] | None = None,
    peak: float | None = None,
    trace: "Table | None" = None,
    read: Keys | None = None,
    model: File | None = None,
    card: str | None = None,
    cards: int | None = None,
    quantization: Quantization | None = None,
    allow_quantization: Quantization | Iterable[Quantization] = (),
    kv_cache: Quantization | None = None,
    time_to_first_token: Duration | None = None,
    median_time_to_first_token: Duration | None = None,
    time_per_token: Duration | None = None,
    throughput: Count | None = None,
    measured_at: tuple[Count, Count] | None = None,
    rent: float | None = None,
    prices: File | Iterable[File] = (),
    spares: int | None = None,
    api: Mapping[str, tuple[float, float]] | None = None,
    private_model: bool | None = None,
    data_residency: bool | None = None,
    latency_contract: bool | None = None,
    nobody_on_call: bool | None = None,
    details: bool = False,
    set: Keys | None = None,
    out: File | None = None,
) -> TokensResult:
    """Finds where a team's tokens cost least: an API, or servers.

    `source` is a buyer's file, such as ``starter("tokens")``. Each other argument is the flag of that name, which
    `cardhour tokens --help` explains. `input`, `output`, `tokens` and `requests` are for a month, as in "300M", or are
    rates, as in "10M/day". `request_size`, `measured_at` and each price of `api` are pairs, of input and then output:
    ``api={"ours": (0.10, 0.32)}``.
    """
    if shape is not None and trace is not None:
        raise _core.Error("a `trace` has its own shape\nhelp: give only one of `shape` and `trace`")
    if not isinstance(api, Mapping | None):
        raise _core.Error('api: each API needs a name\nhelp: write {"ours": (0.10, 0.32)}')
    request = _pair(request_size, "request_size") or {}
    short = {
        "traffic.tokens_per_month": _monthly(tokens, "tokens"),
        "server.allow_quantizations": as_list(allow_quantization) or None,
        "server.kv_cache": kv_cache,
        "server.p50_time_to_first_token": median_time_to_first_token,
        "server.p99_time_to_first_token": time_to_first_token,
        "traffic.input_per_month": _monthly(input, "input"),
        "traffic.output_per_month": _monthly(output, "output"),
        "traffic.requests_per_month": _monthly(requests, "requests"),
        "traffic.input_per_request": request.get("input"),
        "traffic.output_per_request": request.get("output"),
        "traffic.cached_share": cached,
        "traffic.batch_share": batch,
        "traffic.shape": shape,
        "traffic.peak_to_mean": peak,
        "traffic.trace": _absolute(trace),
        "traffic.read": read,
        "server.model": _absolute(model) if _is_path(model) else model,
        "server.card": card,
        "server.cards": cards,
        "server.quantization": quantization,
        "server.time_per_token": time_per_token,
        "server.output_tokens_per_s": throughput,
        "server.measured_at": _pair(measured_at, "measured_at"),
        "server.rent_per_card_hour": rent,
        "server.spares": spares,
        "needs.private_model": private_model,
        "needs.data_residency": data_residency,
        "needs.latency_contract": latency_contract,
        "needs.nobody_on_call": nobody_on_call,
        "price_lists": [_absolute(path) for path in as_list(prices)] or None,
    }
    for name, pair in (api or {}).items():
        short |= {f'apis."{name}".{side}_per_million': price for side, price in (_pair(pair, "api") or {}).items()}
    changes = {key: value for key, value in short.items() if value is not None} | as_changes(set)
    return TokensResult(call("tokens", {"source": as_source(source), "details": details}, False, set=changes, out=out))


def models(
    name: File | None = None,
    *,
    input: int = 1000,
    cached: int = 0,
    output: int = 1000,
    time_per_token: Duration | None = None,
    max_batch: int | None = None,
    card: str | None = None,
    cards: int | None = None,
    quantization: Quantization | None = None,
    kv_cache: Quantization | None = None,
) -> ModelListing:
    """Lists the built-in served models, and what a replica of each delivers.

    `name` picks one, or is the path of a Hugging Face config.json. `input`, `cached` and `output` are the tokens of a
    request. `card`, `cards` and `quantization` describe a replica; by default it is each one that was measured.
    """
    request = {"input": input, "cached": cached, "output": output}
    caps = {"time_per_token": time_per_token, "max_batch": max_batch}
    replica = {"card": card, "cards": cards, "quantization": quantization, "kv_cache": kv_cache}
    return ModelListing(call("models", {"name": name, **request, **caps, **replica}, False))


def fit_serving(
    *files: Table,
    fit_on: Mapping[str, float | Iterable[float]] | None = None,
    test: "Table | Iterable[Table]" = (),
    kv_tokens: int | None = None,
    model: File | None = None,
    billion_parameters: float | None = None,
    kv_values_per_token: int | None = None,
    card: str | None = None,
    cards: int | None = None,
    quantization: Quantization | None = None,
    kv_cache: Quantization | None = None,
    date: str | datetime.date | None = None,
    source: str | None = None,
    read: Keys | None = None,
    out: File | None = None,
    threads: int | None = None,
) -> ServingFit:
    """Fits a served model's timing to benchmarks of one replica, as `cardhour fit serving` does.

    `fit_on` keeps some rows to fit on, as in ``{"concurrency": [1, 100]}``, and the rest test the fit. So do the rows of
    `test`. The arguments from `model` to `source` say what was measured, where the files do not.
    """
    if not isinstance(fit_on, Mapping | None):
        raise _core.Error('fit_on: each column needs its values\nhelp: write {"concurrency": [1, 100]}')
    arguments = {
        "files": files,
        "fit_on": [f"{key}={','.join(map(str, as_list(values)))}" for key, values in (fit_on or {}).items()],
        "test": as_list(test),
        "kv_tokens": kv_tokens,
        "model": model,
        "billion_parameters": billion_parameters,
        "kv_values_per_token": kv_values_per_token,
        "card": card,
        "cards": cards,
        "quantization": quantization,
        "kv_cache": kv_cache,
        "date": date,
        "source": source,
        "read": read,
    }
    return ServingFit(call("fit_serving", arguments, False, out=out, threads=threads))


def _monthly(count: Count | None, name: str) -> Count | None:
    is_rate = isinstance(count, str) and ("/" in count or " per " in count)
    return _core.per_month(name, str(count)) if is_rate else count


def _pair(pair: Any, name: str) -> dict[str, Any] | None:
    if pair is not None and len(as_list(pair)) != 2:
        raise _core.Error(
            f"{name}: {pair!r} is not a pair\nhelp: give the figures for input and for output, as a tuple"
        )
    return None if pair is None else dict(zip(("input", "output"), pair, strict=True))


def _is_path(model: File | None) -> bool:
    if not isinstance(model, str):
        return model is not None
    return model == "." or model.lower().endswith(".json") or os.path.dirname(model) != ""


def _absolute(path: Any) -> Any:
    """A path in a buyer's file is relative to that file, and one in an argument is not."""
    return os.path.abspath(path) if isinstance(path, str | os.PathLike) else path

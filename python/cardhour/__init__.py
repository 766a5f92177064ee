"""Simulates a sliced GPU fleet and reports what a card-hour, or a million tokens, must cost to break even.

>>> import cardhour
>>> result = cardhour.run(cardhour.starter("classroom"), replications=10)
>>> result.figure("utilization").mean < 1
True

Each function is the command of the same name. A scenario is the path of a file, or a dict of its keys.
The functions share these arguments:

set
    Keys to change, as ``{"pools.main.nodes": 64}``. The value ``None`` removes a key.
replications, seed
    Short for ``run.replications`` and ``run.seed``.
out
    A directory for the JSON, tables, charts and report. Searches and studies resume from it.
threads
    Default: one for each core. No result depends on it.
progress
    Whether a long call shows a bar. Default: in a terminal or a notebook.
"""

from ._commands import backtest, bill, compare, fit, pack, plan, price, quote, run, size, starter, study, tokens
from ._core import VERSION, Error
from ._results import (
    BacktestResult,
    Chart,
    Comparison,
    Estimate,
    FitResult,
    Invoice,
    PackResult,
    PlanResult,
    PriceResult,
    QuoteResult,
    Result,
    ResultWarning,
    RunResult,
    SizeResult,
    StudyResult,
    TokensResult,
)

__version__ = VERSION
__all__ = [
    "BacktestResult",
    "Chart",
    "Comparison",
    "Error",
    "Estimate",
    "FitResult",
    "Invoice",
    "PackResult",
    "PlanResult",
    "PriceResult",
    "QuoteResult",
    "Result",
    "ResultWarning",
    "RunResult",
    "SizeResult",
    "StudyResult",
    "TokensResult",
    "backtest",
    "bill",
    "compare",
    "fit",
    "pack",
    "plan",
    "price",
    "quote",
    "run",
    "size",
    "starter",
    "study",
    "tokens",
]

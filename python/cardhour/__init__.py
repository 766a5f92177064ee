"""Simulates a sliced GPU fleet and reports what a card-hour, or a million tokens, must cost to break even.

>>> import cardhour
>>> result = cardhour.run(cardhour.starter("classroom"), replications=10)
>>> result.utilization.mean < 1
True

Each function is the command of the same name. A scenario is the path of a file, or a dict of its keys.
A duration is text such as "7d", or a `timedelta`. A share is text such as "13%", or a number such as 0.13. A rate is text
such as "6/h", which `rate(6, per="h")` also gives. A trace, or any other table, is a path or a pandas DataFrame.

The functions share these arguments:

set
    Keys to change, as ``{"pools.main.nodes": 64}``. The value ``None`` removes a key.
replications, seed
    Short for ``run.replications`` and ``run.seed``.
placement, order
    Short for ``scheduler.placement`` and ``scheduler.order``. Each is a name, or a function that takes a `Candidate`
    or a `QueuedJob` and returns a number. The least wins.
out
    A directory for the JSON, tables, charts and report. Searches and studies resume from it.
threads
    Default: one for each core. No result depends on it.
progress
    Whether a long call shows a bar. Default: in a terminal or a notebook.
"""

from . import records
from ._commands import (
    backtest,
    bill,
    cards,
    check,
    compare,
    fit,
    init,
    pack,
    plan,
    price,
    quote,
    run,
    schema,
    size,
    starter,
    study,
    study_shard,
)
from ._core import VERSION, Error
from ._policies import Candidate, QueuedJob
from ._record import Caution, Difference, Estimate
from ._results import (
    BacktestResult,
    CardListing,
    Chart,
    Comparison,
    FitResult,
    Invoice,
    ModelListing,
    Outline,
    PackResult,
    PlanResult,
    PriceResult,
    QuoteResult,
    Result,
    ResultWarning,
    RunResult,
    ServingFit,
    ShardResult,
    SizeResult,
    StudyResult,
    TokensResult,
)
from ._tokens import fit_serving, models, tokens
from ._values import rate

__version__ = VERSION
__all__ = [
    "BacktestResult",
    "Candidate",
    "CardListing",
    "Caution",
    "Chart",
    "Comparison",
    "Difference",
    "Error",
    "Estimate",
    "FitResult",
    "Invoice",
    "ModelListing",
    "Outline",
    "PackResult",
    "PlanResult",
    "PriceResult",
    "QueuedJob",
    "QuoteResult",
    "Result",
    "ResultWarning",
    "RunResult",
    "ServingFit",
    "ShardResult",
    "SizeResult",
    "StudyResult",
    "TokensResult",
    "backtest",
    "bill",
    "cards",
    "check",
    "compare",
    "fit",
    "fit_serving",
    "init",
    "models",
    "pack",
    "plan",
    "price",
    "quote",
    "rate",
    "records",
    "run",
    "schema",
    "size",
    "starter",
    "study",
    "study_shard",
    "tokens",
]

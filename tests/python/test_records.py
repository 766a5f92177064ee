"""The typed attributes of results, held to the Rust source, to real results and to a type checker."""

import dataclasses
import math
import runpy
import shutil
import subprocess
import sys
import types
import typing
from pathlib import Path

import pytest

import cardhour
from cardhour._record import Record, fields_of

CHECKOUT = Path(__file__).parents[2]
BENCHMARK = {"model": "llama-3.1-8b", "card": "h100-80gb", "cards": 1}
YEARS = {"pools.b200.buying.every": "1y", "pools.h100.buying": None, "business.planning_period": "2y"}
PRICED = {"training.jobs.response": {"elasticity": 2, "reference_price_per_card_hour": 3}}
FEW = {"replications": 2}

CALLS = {
    "fleet": lambda: cardhour.run("fleet.toml", set={"run.wait_percentiles": [0.5], "business.planning_period": "3mo"}),
    "serving": lambda: cardhour.run("serving.toml"),
    "traces": lambda: cardhour.run("traces.toml"),
    "elastic": lambda: cardhour.run("elastic.toml"),
    "actual": lambda: cardhour.run("small.toml", set={"run.horizon": "1mo"}, actual="actuals.toml", replications=20),
    "bill": lambda: cardhour.bill("centre.toml"),
    "check": lambda: cardhour.check("traces.toml"),
    "size": lambda: cardhour.size("small.toml", futures=0.8, replications=10),
    "price": lambda: cardhour.price("small.toml", set=PRICED),
    "quote": lambda: cardhour.quote("small.toml", cards=2, term="2mo", price=2),
    "plan": lambda: cardhour.plan(cardhour.starter("refresh"), set=YEARS, **FEW),
    "compare": lambda: cardhour.compare("small.toml", variants={"less": {"pools.main.nodes": 3}}),
    "study": lambda: cardhour.study("study.toml", sensitivity={"training.jobs.arrivals": ["2/h", "4/h"]}),
    "shard": lambda: cardhour.study_shard("study.toml", 1, 2, out="shards"),
    "pack": lambda: cardhour.pack(nodes="nodes.csv", tasks="tasks.csv", policy=["spread", "fgd"], **FEW),
    "tokens": lambda: cardhour.tokens(cardhour.starter("tokens")),
    "fit jobs": lambda: cardhour.fit("jobs.txt", nodes=2),
    "fit load": lambda: cardhour.fit("requests.jsonl"),
    "fit outages": lambda: cardhour.fit("outages.csv", nodes=4),
    "fit serving": lambda: cardhour.fit_serving("benchmark.csv", **BENCHMARK),
    "backtest": lambda: cardhour.backtest("weeks.csv", ahead="1w", replications=5),
    "cards": cardhour.cards,
    "models": cardhour.models,
}


def assert_is(value, annotation, path):
    """`value` has the type that `annotation` gives, all the way down."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if types.NoneType in arguments:
        if value is not None:
            assert_is(value, arguments[0], path)
    elif origin is typing.Literal:
        assert value in arguments, path
    elif origin in (list, dict):
        assert isinstance(value, origin), path
        for key, item in value.items() if origin is dict else enumerate(value):
            assert_is(item, arguments[-1], f"{path}.{key}")
    elif annotation is not typing.Any:
        assert isinstance(value, int | float if annotation is float else annotation), path
        if isinstance(value, Record):
            fields = fields_of(type(value))
            assert set(value._keys) <= {name.removesuffix("_") for name in fields}, path
            # A tenant has the figures of jobs or those of a service.
            lacking = {name for name in fields if name not in dir(value)}
            kinds = [set(fields_of(kind)) for kind in (cardhour.records.JobFigures, cardhour.records.ServiceFigures)]
            assert lacking <= (kinds[0] | kinds[1] if "waiting_hours" in fields else set()), path
            for name in fields.keys() - lacking:
                assert_is(getattr(value, name), fields[name], f"{path}.{name}")


def test_the_records_are_those_of_the_rust_source():
    script = runpy.run_path(str(CHECKOUT / "python/generate_records.py"))
    written = script["TARGET"].read_text(encoding="utf-8")
    assert written == script["generate"](), "run python/generate_records.py"


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")
def test_every_key_of_a_result_is_an_attribute_of_the_declared_type(name, folder):
    shutil.copytree(CHECKOUT / "tests/saved/format-1", folder, dirs_exist_ok=True)
    Path("weeks.csv").write_text("time_h,rate\n" + "".join(f"{24 * day},{20 + day % 5}\n" for day in range(42)))
    result = CALLS[name]()
    assert_is(result, type(result), name)
    assert len(result.to_frame()) > 0 or name == "plan"


def test_an_attribute_is_the_figure_at_its_path(classroom):
    result = cardhour.run(classroom, replications=3, set={"pools.main.price_per_card_hour": None})
    assert result.break_even.per_card_hour == result.figure("break_even.per_card_hour")
    assert (
        dataclasses.asdict(result.tenants["jobs"].refused_share) == result.to_dict()["tenants"]["jobs"]["refused_share"]
    )
    assert math.isnan(result.revenue.mean) and result.lifetime is None and result.years == []
    assert [(warning["code"], warning["message"]) for warning in result.to_dict()["warnings"]] == result.warnings != []
    with pytest.raises(AttributeError, match="did you mean utilization"):
        _ = result.utilisation
    with pytest.raises(AttributeError, match="does not apply"):
        _ = result.tenants["jobs"].availability
    assert "refused_share" in dir(result.tenants["jobs"]) and "availability" not in dir(result.tenants["jobs"])


def test_a_type_checker_sees_nested_figures_and_refuses_a_misspelt_one():
    lines = [
        "import cardhour",
        'result = cardhour.run("a.toml", order=lambda job: job.duration_s)',
        'reveal_type(result.tenants["a"].refused_share_by_cause.quota.mean)',
        'reveal_type(cardhour.compare("a.toml").variants[1].differences["profit"].is_real)',
        "result.break_even.per_cardhour",
    ]
    Path("program.py").write_text("\n".join(lines))
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "program.py"], capture_output=True, text=True, check=False
    )
    first, second, misspelt, _ = checked.stdout.splitlines()
    assert first.endswith('float"') and second.endswith('bool"') and 'no attribute "per_cardhour"' in misspelt

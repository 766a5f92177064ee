"""The functions offer all that the command line does."""

import inspect
import json
import re
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

import cardhour

pytestmark = pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")

# These two make sense only in a terminal.
NO_FUNCTION = {"serve", "completions", "help"}
# The argument that stands for each flag of another name.
READING = dict.fromkeys(["column", "only", "dates", "encoding", "sheet", "profile", "shards_per_card"], "read")
RENAMED = READING | {"variant": "variants", "no_savings": "savings", "from": "start"}


@pytest.fixture
def saved(folder):
    shutil.copytree(Path(__file__).parents[1] / "saved/format-1", folder, dirs_exist_ok=True)


def printed(*words):
    return subprocess.run([sys.executable, "-m", "cardhour", *words], capture_output=True, text=True, check=True).stdout


def test_each_command_has_a_function_and_each_flag_an_argument():
    listed = re.findall(r"^  (\w+)  ", printed("--help"), re.MULTILINE)
    assert len(listed) > 15
    for name in {*listed, "fit serving"} - NO_FUNCTION - {"init"}:
        flags = re.findall(r"^ +(?:-\w, )?--([\w-]+)", printed(*name.split(), "-h"), re.MULTILINE)
        wanted = {RENAMED.get(flag.replace("-", "_"), flag.replace("-", "_")) for flag in flags}
        arguments = inspect.signature(getattr(cardhour, name.replace(" ", "_"))).parameters
        assert wanted - set(arguments) <= {"help", "json", "threads", "shard"}, name


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cardhour.check("traces.toml", seed=2), "check traces.toml --seed 2"),
        (lambda: cardhour.cards("a100-40gb"), "cards a100-40gb"),
        (lambda: cardhour.models(), "models"),
        (
            lambda: cardhour.models(
                "llama-3.1-8b",
                input=900,
                cached=100,
                output=50,
                time_per_token=timedelta(milliseconds=20),
                max_batch=64,
                card="l40s",
                cards=2,
                quantization="fp8",
                kv_cache="fp8",
            ),
            (
                "models llama-3.1-8b --input 900 --cached 100 --output 50 --time-per-token 20ms --max-batch 64 "
                "--card l40s --cards 2 --quantization fp8 --kv-cache fp8"
            ),
        ),
        (
            lambda: cardhour.fit_serving(
                "benchmark.csv",
                test="benchmark.csv",
                fit_on={"concurrency": [1, 16, 64]},
                kv_tokens=400_000,
                model="own",
                billion_parameters=8,
                kv_values_per_token=65536,
                card="h100-80gb",
                cards=1,
                quantization="fp8",
                kv_cache="fp8",
                date=date(2026, 12, 1),
                source="ours",
            ),
            (
                "fit serving benchmark.csv --test benchmark.csv --fit-on concurrency=1,16,64 --kv-tokens 400000 --model own "
                "--billion-parameters 8 --kv-values-per-token 65536 --card h100-80gb --cards 1 --quantization fp8 "
                "--kv-cache fp8 --date 2026-12-01 --source ours"
            ),
        ),
        (
            lambda: cardhour.run("small.toml", set={"run.horizon": "1mo"}, actual="actuals.toml"),
            "run small.toml --set run.horizon=1mo --actual actuals.toml",
        ),
        (
            lambda: cardhour.tokens(
                model="llama-3.1-8b",
                input="10M/day",
                output=1e8,
                requests="200k",
                cached=0.2,
                batch="10%",
                peak=3,
                shape="office-hours",
                card="h100-80gb",
                cards=1,
                quantization="fp16",
                allow_quantization="fp8",
                kv_cache="fp8",
                time_to_first_token=timedelta(seconds=2),
                median_time_to_first_token="1s",
                time_per_token="50ms",
                rent=2.5,
                spares=0,
                api={"our.api": (0.1, 0.3)},
                data_residency=True,
                latency_contract=True,
            ),
            (
                "tokens --model llama-3.1-8b --input 10M/day --output 100M --requests 200k --cached 20% --batch 10% --peak 3 "
                "--shape office-hours --card h100-80gb --cards 1 --quantization fp16 --allow-quantization fp8 --kv-cache fp8 "
                "--time-to-first-token 2s --median-time-to-first-token 1s --time-per-token 50ms --rent 2.5 --spares 0 "
                "--api our.api=0.1/0.3 --data-residency --latency-contract"
            ),
        ),
        (
            lambda: cardhour.tokens(
                tokens="1B",
                request_size=(3000, "1k"),
                throughput="2k",
                measured_at=(900, 100),
                cards=1,
                api={"a": (1, 2)},
                trace="load.csv",
                read={"dates": "day-first", "columns": {"rate": {"name": "Anfragen", "unit": "/min"}}},
                private_model=True,
                nobody_on_call=True,
            ),
            (
                "tokens --tokens 1B --request-size 3000/1k --throughput 2k --measured-at 900/100 --cards 1 --api a=1/2 "
                "--trace load.csv --dates day-first --column rate=Anfragen:/min --private-model --nobody-on-call"
            ),
        ),
        (lambda: cardhour.study_shard("study.toml", 2, 3, out="a"), "study study.toml --shard 2/3 --out b"),
    ],
)
def test_a_function_gives_what_its_command_does(call, words, saved):
    result = call()
    assert result.to_dict() == json.loads(printed(*words.split(), "--json"))
    assert len(result.to_frame()) > 0 and "<pre" in result._repr_html_()


def test_an_actual_period_may_be_a_dict_or_a_bill(saved):
    month = {"run.horizon": "1mo"}
    keys = {
        "name": "January",
        "period": timedelta(days=31),
        "month": 1,
        "card_hours": 1900,
        "revenue": 5600,
        "cost": 6000,
    }
    own, filed = (cardhour.run("small.toml", set=month, actual=actual) for actual in (keys, "actuals.toml"))
    assert own.to_dict() == filed.to_dict() and own.actual.revenue.actual == 5600
    bill = cardhour.bill("centre.toml", out="bill")
    own, filed = (cardhour.run("centre.toml", actual=actual) for actual in (bill, "bill/result.json"))
    assert own.to_dict() == filed.to_dict() and own.actual.card_hours.actual == bill.card_hours


def test_frames_stand_for_tables_of_nodes_tasks_and_benchmarks(saved):
    own, filed = (cardhour.pack(nodes=read("nodes.csv"), tasks=read("tasks.csv")) for read in (pd.read_csv, str))
    assert own.allocation == filed.allocation
    own, filed = (cardhour.fit_serving(read("benchmark.csv")) for read in (pd.read_csv, str))
    assert own.timing.step_ms == filed.timing.step_ms


def test_shards_leave_a_study_nothing_to_save(saved):
    for number in (1, 2):
        cardhour.study_shard("small.toml", number, 2, vary={"pools.main.nodes": [3, 4, 5]}, out="shared")
    points = sorted(Path("shared/points").iterdir())
    cardhour.study("small.toml", vary={"pools.main.nodes": [3, 4, 5]}, out="shared")
    assert sorted(Path("shared/points").iterdir()) == points and len(points) == 3


def test_jobs_are_written_beside_a_result(classroom):
    result = cardhour.run(classroom, replications=2, jobs=True, out="out")
    assert len(pd.read_csv("out/jobs.csv")) == len(result.jobs()) > 0


def test_init_and_schema_give_what_their_commands_do(classroom):
    assert cardhour.init("own.toml", "classroom").read_text() == Path(classroom).read_text()
    assert cardhour.schema("tokens") == json.loads(printed("schema", "tokens"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cardhour.cards("a100"), "a100-"),
        (lambda: cardhour.models(output=0), "output"),
        (lambda: cardhour.models(cards=5000), "1,024"),
        (lambda: cardhour.models(time_per_token=0.05), "no unit"),
        (lambda: cardhour.fit_serving(), "no benchmark"),
        (lambda: cardhour.fit_serving("benchmark.csv", fit_on={"users": 1}), "concurrency"),
        (lambda: cardhour.tokens(model="llama-3.1-8b", input="1M/m"), "input: `m` could be"),
        (lambda: cardhour.tokens(model="llama-3.1-8b", request_size=3000), "not a pair"),
        (lambda: cardhour.run("small.toml", actual={"revenue": 1}), "card_hours"),
        (lambda: cardhour.study_shard("study.toml", 3, 2, out="a"), "not that many"),
        (lambda: cardhour.init("small.toml"), "small.toml"),
        (lambda: cardhour.schema("scenery"), "scenario"),
    ],
)
def test_bad_input_gets_its_cause_and_remedy(call, words, saved):
    with pytest.raises(cardhour.Error, match=words):
        call()

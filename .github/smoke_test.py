"""Tries an installed wheel: the simulator, a Python policy, frames, saved files and the command."""

import math
import subprocess
import sysconfig
import tempfile
from datetime import timedelta
from pathlib import Path

import pandas

import cardhour

FLEET = {
    "run": {"horizon": timedelta(days=28), "replications": 20},
    "pools": {"main": {"card": "a100-80gb", "nodes": 1, "cards_per_node": 8, "cost": {"rent_per_card_hour": 2}}},
}
JOBS = {"arrivals": "5/h", "duration": {"dist": "exponential", "mean": "1h"}}


def refusals_follow_erlang_b() -> None:
    result = cardhour.run(FLEET, set={"training.jobs": JOBS | {"patience": "0s"}})
    erlang_b = 5**8 / math.factorial(8) / sum(5**busy / math.factorial(busy) for busy in range(9))
    assert result.tenants["jobs"].refused_share.agrees_with(erlang_b)
    assert result.chart().svg.startswith("<svg")


def a_function_orders_the_queue() -> None:
    own = cardhour.run(FLEET, set={"training.jobs": JOBS}, order=lambda job: job.duration_s)
    built_in = cardhour.run(FLEET, set={"training.jobs": JOBS}, order="shortest-first")
    assert own.tenants["jobs"].mean_wait_s == built_in.tenants["jobs"].mean_wait_s


def a_frame_is_replayed_and_saved(folder: str) -> None:
    trace = pandas.DataFrame({"submit_h": [0, 1], "duration_h": [3, 1], "count": [8, 1]})
    result = cardhour.run(FLEET, set={"training.jobs.trace": trace})
    assert result.jobs()["wait_s"].tolist() == [0, 7200]
    # The second result takes the place of the first, which each system does in its own way.
    for _ in range(2):
        result.save(Path(folder, "saved"))
    assert cardhour.run(Path(folder, "saved", "result.json")).utilization == result.utilization


def the_command_writes_a_report(folder: str) -> None:
    command = Path(sysconfig.get_path("scripts"), "cardhour")
    for words in (["init", "classroom"], ["run", "classroom.toml", "--replications", "2", "--out", "out"]):
        subprocess.run([command, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    assert "Price to publish" in Path(folder, "out", "report.html").read_text(encoding="utf-8")


if __name__ == "__main__":
    refusals_follow_erlang_b()
    a_function_orders_the_queue()
    with tempfile.TemporaryDirectory() as scratch:
        a_frame_is_replayed_and_saved(scratch)
        the_command_writes_a_report(scratch)
    print(f"cardhour {cardhour.__version__} works")

"""Python's own values going in, and frames of numbers coming out."""

import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cardhour

pytestmark = pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")

PATIENCE = "training.jobs.patience"
ARRIVALS = "training.jobs.arrivals"
SHORT = {"run.horizon": "2d", "run.replications": 3}
ONE_NODE = {"pools": {"main": {"card": "a100-80gb", "nodes": 1, "cards_per_node": 2}}, "run": {"replications": 2}}


def traced(trace):
    return ONE_NODE | {"training": {"jobs": {"trace": trace}}}


@pytest.fixture
def record():
    """Six weeks of jobs."""
    random = np.random.default_rng(1)
    submit = pd.Timestamp("2027-01-04") + pd.to_timedelta(np.sort(random.integers(0, 42 * 86400, 900)), unit="s")
    return pd.DataFrame({"submit": submit, "duration": random.integers(60, 7200, 900), "count": 1})


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (timedelta(minutes=90), "1.5h"),
        (timedelta(milliseconds=1500), "1.5s"),
        (pd.Timedelta(days=2), "2d"),
        (np.timedelta64(30 * 60 * 10**9, "ns"), "30min"),
    ],
)
def test_a_timedelta_is_its_duration(value, text, classroom):
    own, written = (cardhour.check(classroom, set={PATIENCE: length}).scenario for length in (value, text))
    assert own == written


def test_a_rate_is_made_from_a_number_and_a_bare_number_is_refused(classroom):
    for rate in (cardhour.rate(6), cardhour.rate(np.float64(144), per="d"), cardhour.rate(1, timedelta(minutes=10))):
        assert cardhour.check(classroom, set={ARRIVALS: rate}).offered_cards == pytest.approx(6)
    for key, words in ((ARRIVALS, '"6/h"'), (PATIENCE, '"6h"'), ("run.forecast_error", '"6%"')):
        with pytest.raises(cardhour.Error, match=f"(?s){key}.*{words}"):
            cardhour.check(classroom, set={key: 6})
    for count, per in ((-1, "h"), (math.nan, "h"), ("6", "h"), (6, "m"), (6, timedelta(0))):
        with pytest.raises(cardhour.Error, match="cannot be used"):
            cardhour.rate(count, per)


@pytest.mark.parametrize(
    ("key", "values", "numbers", "unit"),
    [
        ("run.forecast_error", ["7%", 0.2], [0.07, 0.2], None),
        (ARRIVALS, ["4/h", "5.5/h"], [4, 5.5], "/h"),
        (ARRIVALS, ["48/d", "3/h"], [2, 3], "/h"),
        (PATIENCE, ["0s", "2h", "forever"], [0, 7200, math.inf], "s"),
        (PATIENCE, [timedelta(minutes=30), timedelta(hours=1)], [30, 60], "min"),
        (PATIENCE, {"from": timedelta(0), "to": timedelta(hours=1), "step": timedelta(minutes=30)}, [0, 30, 60], "min"),
        ("training.jobs.growth", ["-20%/y", "10%/y"], [-0.2, 0.1], "/y"),
        ("training.jobs.growth", ["1%/mo", "10%/y"], ["1%/mo", "10%/y"], None),
        ("scheduler.queue", ["fifo", "skip"], ["fifo", "skip"], None),
    ],
)
def test_what_a_study_varies_comes_back_as_numbers(key, values, numbers, unit, classroom):
    study = cardhour.study(classroom, vary={key: values}, set=SHORT, show="utilization")
    for frame in (study.to_frame(), study.table("points"), study.replications().drop_duplicates("point")):
        assert frame[key].tolist() == numbers
        assert frame.get(f"{key}.unit", pd.Series([None])).iloc[0] == unit


def test_a_sensitivity_has_numbers_with_their_units(classroom):
    ends = {ARRIVALS: ["4/h", "6/h"], "run.forecast_error": ["1%", "5%"], "pools.main.nodes": [1, 2]}
    frame = cardhour.study(classroom, sensitivity=ends, set=SHORT).to_frame()
    high = frame[frame["end"] == "high"].drop_duplicates("key").set_index("key")
    assert high["value"].dtype == float
    assert high.loc[list(ends), ["value", "unit"]].values.tolist() == [[6, "/h"], [0.05, ""], [2, ""]]


def test_a_studys_replications_are_those_of_each_points_run(classroom):
    figures = ["utilization", "tenants.jobs.refused_share"]
    study = cardhour.study(classroom, vary={ARRIVALS: ["5/h", "9/h"]}, set=SHORT)
    runs = study.replications(*figures)
    assert list(runs.columns) == ["point", ARRIVALS, f"{ARRIVALS}.unit", "replication", *figures, "weight"]
    alone = cardhour.run(classroom, set=SHORT | {ARRIVALS: "9/h"}).replications()[["replication", *figures]]
    assert runs.loc[runs["point"] == 1, list(alone.columns)].values.tolist() == alone.values.tolist()
    assert runs.groupby("point")["utilization"].mean().tolist() == pytest.approx(
        study.to_frame()["utilization"].tolist()
    )
    with pytest.raises(cardhour.Error, match="utilization"):
        study.replications("utilisation")


def test_the_weights_of_a_studys_replications_give_its_means(classroom):
    study = cardhour.study(classroom, vary={ARRIVALS: ["5/h"]}, set=SHORT, replications=30)
    runs = study.replications("utilization")
    assert runs["weight"].nunique() == 30
    assert (runs["weight"] * runs["utilization"]).mean() == pytest.approx(study.to_frame()["utilization"][0])


def test_a_shown_figure_that_is_a_plain_number_is_in_the_frame(classroom):
    share = "pools.main.price_list.whole.compute_share"
    assert cardhour.study(classroom, vary={ARRIVALS: ["5/h"]}, set=SHORT, show=share).to_frame()[share].tolist() == [1]


def test_the_jobs_of_a_replication_add_up_to_its_figures(classroom, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    result = cardhour.run(classroom, set=SHORT | {PATIENCE: "10min", ARRIVALS: "8/h"})
    figures = result.replications().set_index("replication")
    for number in (1, 3):
        jobs = result.jobs(number)
        assert len(jobs) == figures.loc[number, "tenants.jobs.arrived"] and jobs["submit_s"].is_monotonic_increasing
        assert (jobs["outcome"] == "gave_up").sum() == figures.loc[number, "tenants.jobs.gave_up"] > 0
        assert jobs["wait_s"].mean() == pytest.approx(figures.loc[number, "tenants.jobs.mean_wait_s"])
    assert set(result.jobs()["replication"]) == set(result.table("hours")["replication"])
    for call, words in (
        (lambda: result.jobs(0), "1 to 3"),
        (lambda: result.jobs(1.5), "whole"),
        (lambda: result.snapshot(49), "1 to 48"),
    ):
        with pytest.raises(cardhour.Error, match=words):
            call()


def test_the_jobs_of_a_run_can_be_replayed():
    drawn = ONE_NODE | {"training": {"jobs": {"arrivals": "1.5/h", "duration": "1h"}}}
    opens_empty = {"run.horizon": "3d", "run.warmup": "0s"}
    jobs = cardhour.run(drawn, set=opens_empty).jobs()
    jobs = jobs[jobs["outcome"] == "completed"]
    again = cardhour.run(traced(jobs), set=opens_empty).jobs()
    assert again["wait_s"].tolist() == pytest.approx(jobs["wait_s"].tolist(), abs=1e-3) and jobs["wait_s"].max() > 0


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"submit_h": [0, 1], "duration_h": [3, 1.5], "count": [2.0, 1.0]}),
        pd.DataFrame(
            {"submit": pd.to_timedelta([0, 1], "h"), "duration_min": pd.to_timedelta([3, 1.5], "h"), "count": [2, 1]}
        ),
        pd.DataFrame({"duration": ["3h", "90min"], "count": [2, 1]}, pd.date_range("2027-01-04", periods=2, freq="h")),
        pd.DataFrame(
            {
                "submit": pd.date_range("2027-01-04", periods=2, freq="h", tz="UTC"),
                "duration": [10800, 5400],
                "count": [2, 1],
            }
        ).set_index("submit"),
    ],
)
def test_a_frame_is_a_trace_in_any_of_pandas_forms(frame):
    before = frame.copy()
    jobs = cardhour.run(traced(frame), set={"run.horizon": "1d"}).jobs()
    assert jobs[["submit_s", "duration_s", "wait_s"]].values.tolist() == [[0, 10800, 0], [3600, 5400, 7200]]
    assert frame.equals(before) and not any(Path().iterdir())


def test_a_frame_gives_what_its_file_does(record, classroom):
    # A tenant is named after its file, and draws its random numbers by its name.
    record.to_csv("dataframe.csv", index=False)
    Path("elsewhere").mkdir()
    scenario = Path(classroom).rename("elsewhere/s.toml")
    for call in (
        lambda trace: cardhour.run(scenario, set={"training.more.trace": trace}, replications=2).to_dict()["tenants"],
        lambda trace: cardhour.fit(trace).to_dict()["fitted"],
        lambda trace: cardhour.backtest(trace, ahead=timedelta(weeks=1), replications=5).to_dict()["cuts"],
        lambda trace: cardhour.check(traced(trace)).offered_cards,
    ):
        assert call(record) == call(Path("dataframe.csv").absolute())


def test_a_saved_result_keeps_a_copy_of_its_frame(record):
    result = cardhour.run(traced(record))
    result.save("saved")
    assert cardhour.run("saved/result.json").to_dict()["tenants"] == result.to_dict()["tenants"]


def test_frames_reach_the_workers_of_a_study(record):
    study = {"vary": {"training.jobs.trace": [record, record.iloc[::2]]}, "show": "tenants.jobs.arrived"}
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        spread = cardhour.study(traced(record), executor=executor, **study)
    assert spread.to_frame()["tenants.jobs.arrived"].tolist() == [900, 450]


def test_a_fault_in_a_frame_is_explained(record):
    with pytest.raises(cardhour.Error, match="(?s)duration.*dataframe"):
        cardhour.run(traced(record.drop(columns="duration")))
    with pytest.raises(cardhour.Error, match="not a scenario"):
        cardhour.run(record)

import base64
import importlib.resources
import math
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import cardhour

NODES = "pools.main.nodes"
# Far more work than a test would wait for.
ENDLESS = {"run.replications": 20_000, "training.jobs.arrivals": "100/h"}


@pytest.mark.parametrize(
    ("name", "arguments", "flags"),
    [
        ("run", {"set": {NODES: 2}, "seed": 3}, f"--set {NODES}=2 --seed 3"),
        ("run", {"set": {"training": {"jobs": {"target": None}}}}, "--set training.jobs.target=none"),
        ("size", {"savings": False, "set": {NODES: 3}}, f"--no-savings --set {NODES}=3"),
        ("size", {"futures": "80%", "set": {NODES: 3}}, f"--futures 80% --set {NODES}=3"),
        ("compare", {"variants": {"more": {NODES: 2}}}, f"--variant more:{NODES}=2"),
        (
            "study",
            {"vary": {NODES: np.arange(1, 4)}, "minimize": "cost.total", "require": "targets_met"},
            f"--vary {NODES}=1..3 --minimize cost.total --require targets_met",
        ),
        ("study", {"sensitivity": {NODES: (1, 2)}}, f"--sensitivity {NODES}=1,2"),
        (
            "quote",
            {"cards": 2, "term": "3mo", "price": 3, "start": "1mo", "used": 0.5},
            "--cards 2 --term 3mo --price 3 --from 1mo --used 50%",
        ),
        ("pack", {"policy": ["spread", "fgd"], "load": 1.1}, "--policy spread,fgd --load 110%"),
    ],
)
@pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")
def test_a_function_gives_what_its_command_does(name, arguments, flags, classroom, command, folder):
    result = getattr(cardhour, name)(classroom, replications=5, **arguments)
    assert result.to_dict() == command(name, classroom, "--replications", "5", *flags.split(), "--out", "theirs")
    assert result.save("ours").read_text() == (folder / "theirs/report.html").read_text()
    assert len(result.to_frame()) > 1
    assert result.chart().svg in (folder / "theirs/report.html").read_text()
    assert "data:image/svg+xml" in result._repr_html_()
    assert base64.b64encode(result.chart().svg.encode()).decode() in result.chart()._repr_html_()


def test_tokens_gives_what_its_command_does(command):
    result = cardhour.tokens(model="llama-3.3-70b", input="300M", output="100M")
    expected = command("tokens", "--model", "llama-3.3-70b", "--input", "300M", "--output", "100M")
    assert result.to_dict() == expected
    assert len(result.to_frame()) == len(expected["options"])
    from_file = command("tokens", command("init", "tokens")["path"])
    assert cardhour.tokens(cardhour.starter("tokens")).to_dict()["options"] == from_file["options"]


@pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")
def test_a_trace_is_fitted_and_billed_as_by_the_commands(command):
    random = np.random.default_rng(1)
    jobs = zip(np.cumsum(random.exponential(0.5, 700)), random.exponential(1, 700), strict=True)
    rows = (f"{at:.3f},{at:.3f},{hours + 0.01:.3f},1,NA" for at, hours in jobs)
    Path("jobs.csv").write_text("submit_h,start_h,duration_h,gpus,account\n" + "\n".join(rows))
    fitted = cardhour.fit("jobs.csv", nodes=1)
    assert fitted.to_dict() == command("fit", "jobs.csv", "--nodes", "1")
    assert len(fitted.to_frame()) == len(fitted.to_dict()["checks"])
    scenario = cardhour.starter("classroom") | {"training": {"jobs": {"trace": Path("jobs.csv")}}}
    assert cardhour.bill(scenario).to_frame()["jobs"].sum() == 700


def test_a_backtest_gives_what_its_command_does(command):
    random = np.random.default_rng(2)
    rates = 20 * np.exp(np.cumsum(random.normal(0, 0.02, 70)))
    Path("load.csv").write_text("time_h,rate\n" + "".join(f"{24 * day},{rate}\n" for day, rate in enumerate(rates)))
    with pytest.warns(cardhour.ResultWarning, match="end to end"):
        result = cardhour.backtest("load.csv", ahead="1w", replications=20)
    assert result.to_dict() == command("backtest", "load.csv", "--ahead", "1w", "--replications", "20")
    assert len(result.to_frame()) == 7 * 3
    assert result.charts == ["fans"]


def test_price_finds_the_monopoly_price_as_its_command_does(classroom, command):
    # With an elasticity of 2, the best price is twice the 50 cents of energy that a busy card adds.
    changes = {
        "pools.main.nodes": 8,
        "pools.main.price_per_card_hour": 2,
        "pools.main.cost.power_peak_kw": 4,
        "pools.main.cost.energy_per_kwh": 1,
        "training.jobs.response.elasticity": 2,
        "training.jobs.response.reference_price_per_card_hour": 1.5,
    }
    result = cardhour.price(classroom, set=changes, replications=5)
    flags = [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    assert result.to_dict() == command("price", classroom, "--replications", "5", *flags)
    assert result.to_dict()["settings"][0]["best"] == pytest.approx(1, rel=0.15)
    assert len(result.to_frame()) == 1


def test_a_dict_needs_no_file_and_agrees_with_erlang():
    scenario = {
        "run": {"replications": 50},
        "pools": {"main": {"card": "a100-80gb", "nodes": 1, "cards_per_node": 8}},
        "training": {"jobs": {"arrivals": "5/h", "duration": "1h", "patience": "0s"}},
    }
    result = cardhour.run(scenario)
    erlang = 5**8 / math.factorial(8) / sum(5**k / math.factorial(k) for k in range(9))
    refused = result.figure("tenants.jobs.refused_share")
    assert abs(refused.mean - erlang) < refused.high - refused.low < 0.01
    assert result.to_frame().loc["tenants.jobs.refused_share", "mean"] == refused.mean
    assert f"{refused:.0%}" == "7%"
    assert math.isnan(result.figure("revenue").mean)
    assert len(result.table("replications")) == 50


def test_a_study_is_a_frame_with_a_row_for_each_point(classroom):
    frame = cardhour.study(classroom, vary={NODES: np.linspace(1, 3, 3)}, replications=3).to_frame("cost.total")
    assert list(frame[NODES]) == [1, 2, 3]
    assert list(frame["cost.total"]) == pytest.approx([nodes * 8 * 2 * 28 * 24 for nodes in (1, 2, 3)])


def test_copies_of_a_dict_are_told_apart():
    base, other = cardhour.starter("classroom"), cardhour.starter("classroom")
    other["pools"]["main"]["nodes"] = 2
    variants = cardhour.compare(base, other, replications=3).to_dict()["variants"]
    assert [variant["name"] for variant in variants] == ["One node 1", "One node 2"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda file: cardhour.run("missing.toml"), "missing.toml"),
        (lambda file: cardhour.run(file, set={"pools.main.node": 2}), "nodes"),
        (lambda file: cardhour.run(file, set={NODES: float("nan")}), "finite"),
        (lambda file: cardhour.run(file, set={NODES: 10**30}), "nodes"),
        (lambda file: cardhour.run(file, set={NODES: object()}), "give a number"),
        (lambda file: cardhour.run(file, set=f"{NODES}=2"), "not a dict"),
        (lambda file: cardhour.run(file, threads=0), "threads"),
        (lambda file: cardhour.run(3), "path of a file"),
        (lambda file: cardhour.run(file, replications=2).figure("utilisation"), "utilization"),
        (lambda file: cardhour.run(file, replications=2).figure("break_even"), "break_even.per_card_hour"),
        (lambda file: cardhour.run(file, replications=2).chart("pie"), "waterfall"),
        (lambda file: cardhour.study(file, vary={NODES: 2}), "not a list"),
        (lambda file: cardhour.study(file, vary={NODES: [1, 2]}, executor=4), "get_executor"),
        (lambda file: cardhour.pack(file, policy="frist-fit"), "first-fit"),
        (lambda file: cardhour.starter("mixd"), "mixed"),
        (lambda file: cardhour.run("mixed"), "cardhour.starter"),
        (lambda file: cardhour.compare(file, {NODES: 2}), "variants"),
        (lambda file: cardhour.compare(file, variants={NODES: 2}), "need names"),
        (lambda file: cardhour.run(cardhour.run(file, replications=2)), "not a scenario"),
        (lambda file: cardhour.study(file, sensitivity=[NODES]), "needs its values"),
        (lambda file: cardhour.run(file, replications=2).figure("list_price"), "break_even.list_per_card_hour"),
    ],
)
def test_bad_input_gets_its_cause_and_remedy(call, words, classroom):
    with pytest.raises(cardhour.Error, match=words):
        call(classroom)


def test_a_price_that_must_not_be_quoted_warns(classroom):
    overloaded = {"training.jobs.arrivals": "12/h", "training.jobs.patience": "forever"}
    with pytest.warns(cardhour.ResultWarning, match="queue"):
        cardhour.run(classroom, set=overloaded, replications=3)


def test_a_name_stays_text_in_a_notebook(classroom):
    shown = cardhour.run(classroom, set={"name": "<b>x"}, replications=2)._repr_html_()
    assert "&lt;b&gt;x" in shown and "<b>" not in shown


def test_save_keeps_a_file_of_the_users(classroom, folder):
    (folder / "report.html").write_text("mine")
    with pytest.raises(cardhour.Error, match="report.html"):
        cardhour.run(classroom, replications=2).save(folder)
    assert [path.name for path in sorted(folder.iterdir())] == ["classroom.toml", "report.html"]


def test_no_input_is_replaced(classroom):
    cardhour.run(classroom, replications=2, out="d")
    with pytest.raises(cardhour.Error, match="which this command reads"):
        cardhour.run("d/result.json", out="d")
    with pytest.raises(cardhour.Error, match="which this command reads"):
        cardhour.run("d/result.json").save("d")


@pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")
def test_a_saved_result_keeps_its_trace_and_charts_need_none(classroom, folder):
    trace = folder / "log.csv"
    trace.write_text("submit_s,duration_s,count\n0,600,1\n3600,600,1\n")
    result = cardhour.run(classroom, set={"training.recorded.trace": "log.csv"}, replications=2)
    result.save("d")
    trace.unlink()
    assert cardhour.run("d/result.json").to_dict()["capacity"] == result.to_dict()["capacity"]
    assert result.charts and not any(name.startswith("trace") for name in result.tables)


def test_a_result_can_come_back_from_another_process(classroom):
    result = cardhour.run(classroom, replications=2)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_dict(), copy.chart()) == (result.to_dict(), result.chart())


def test_other_threads_run_meanwhile_and_ctrl_c_ends_the_call(classroom):
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        cardhour.run(classroom, set=ENDLESS)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_a_long_call_shows_progress_and_leaves_no_work_behind(classroom):
    script = f"""
import os, time, cardhour
try:
    cardhour.size({classroom!r}, set={ENDLESS!r}, progress=True, threads=8, out="out")
except KeyboardInterrupt:
    while len(os.listdir("/proc/self/task")) > 2:
        time.sleep(0.01)
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(" runs/s" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 0
        finally:
            process.kill()
    assert not Path("out/result.json").exists()


def test_ctrl_c_ends_the_command(start):
    server = start("serve", "--port", "0")
    server.stdout.readline()
    server.send_signal(signal.SIGINT)
    assert server.wait(timeout=60) == -signal.SIGINT


def test_the_package_is_typed():
    assert importlib.resources.files("cardhour").joinpath("py.typed").is_file()


@pytest.mark.parametrize("page", ["python.md", "cluster.md"])
def test_the_manuals_example_runs(page):
    text = (Path(__file__).parents[2] / "docs/how-to" / page).read_text()
    Path("example.py").write_text("\n".join(block.split("```")[0] for block in text.split("```python\n")[1:]))
    done = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True, check=True)
    assert "break_even.per_card_hour" in done.stdout


def test_a_plan_lists_its_orders():
    changes = {"pools.b200.buying.every": "1y", "pools.h100.buying": None, "business.planning_period": "3y"}
    result = cardhour.plan(cardhour.starter("refresh"), set=changes, replications=4)
    assert list(result.to_frame()["nodes"]) == [order["nodes"] for order in result.to_dict()["orders"]] != []
    assert len(result.table("years")) == 3
    assert result.charts == ["demand", "cash"]

"""Placement policies and queue orders that are Python functions."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import cardhour

HOUR = {"dist": "exponential", "mean": "1h"}
QUEUE = {
    "run": {"horizon": "7d", "replications": 4},
    "pools": {"main": {"card": "a100-80gb", "nodes": 4, "cards_per_node": 1, "cost": {"rent_per_card_hour": 2}}},
    "training": {"jobs": {"arrivals": "3/h", "duration": HOUR}},
}
SLICES = {
    "run": {"horizon": "7d", "replications": 10},
    "scheduler": {"placement": "first-fit"},
    "pools": {"main": {"card": "h100-80gb", "nodes": 1, "cards_per_node": 8, "slicing": "mig"}},
    "training": {
        "small": {"arrivals": "14/h", "profile": "1g.10gb", "duration": HOUR, "patience": "0s"},
        "large": {"arrivals": "5/h", "profile": "4g.40gb", "duration": HOUR, "patience": "0s"},
    },
}
WAIT = "tenants.jobs.mean_wait_s"


def shortest(job):
    return job.duration_s


def longest(job):
    return -job.duration_s


def anywhere(place):
    return 0


def from_the_far_end(place):
    return place.free_compute - place.start_slot


def codes(result):
    return [warning.code for warning in result.warnings]


def test_a_function_gives_what_the_built_in_order_does_wherever_it_is_written():
    built_in = cardhour.run(QUEUE, order="shortest-first")
    assert built_in.figure(WAIT).mean < cardhour.run(QUEUE).figure(WAIT).mean
    for own in (
        cardhour.run(QUEUE, order=shortest, threads=3),
        cardhour.run(QUEUE, set={"scheduler.order": shortest}),
        cardhour.run(QUEUE, set={"scheduler": {"order": shortest}}),
        cardhour.run(QUEUE | {"scheduler": {"order": shortest}}),
        cardhour.run(QUEUE | {"scheduler": {"order": longest}}, order=shortest),
    ):
        assert own.to_dict()["tenants"] == built_in.to_dict()["tenants"]
        assert "custom_order" in codes(own)
    assert own.jobs().equals(built_in.jobs()) and own.table("hours").equals(built_in.table("hours"))
    named_later = cardhour.run(QUEUE | {"scheduler": {"order": longest}}, order="shortest-first")
    assert named_later.to_dict() == built_in.to_dict()


def test_equal_costs_are_first_fit_and_a_better_policy_refuses_less():
    first_fit = cardhour.run(SLICES)
    assert cardhour.run(SLICES, placement=anywhere).to_dict()["tenants"] == first_fit.to_dict()["tenants"]
    own = cardhour.run(SLICES, placement=from_the_far_end)
    assert own.tenants["large"].refused_share.high < first_fit.tenants["large"].refused_share.low
    assert own.snapshot(50) != first_fit.snapshot(50) == cardhour.run(SLICES, placement=anywhere).snapshot(50)


def test_snapshots_under_two_policies_show_one_moment_of_one_run():
    for policy in ("spread", "least-waste"):
        assert "Friday 8 January 2027, 04:00, in run 1." in cardhour.run(SLICES, placement=policy).snapshot(100).svg


def test_a_function_is_told_about_the_job_and_the_place():
    jobs, places = [], []
    changes = {"training.jobs.count": 2, "training.jobs.arrivals": "1.5/h", "training.jobs.duration": "1h"}
    changes |= {"training.jobs.time_limit": "2h", "training.jobs.priority": 3, "pools.main.cards_per_node": 2}
    cardhour.run(QUEUE, set=changes, order=lambda job: jobs.append(job) or 0)
    assert jobs[0] == cardhour.QueuedJob("jobs", 3, 2, 3600, 7200, jobs[0].joined_s)
    assert 0 < max(job.joined_s for job in jobs) < 2 * 7 * 86400
    cardhour.run(SLICES, placement=lambda place: places.append(place) or 0)
    assert cardhour.Candidate("4g.40gb", 1, 4 / 7, 0.5, 1, 1, 0, 8, 0, 0) in places
    assert len(set(places)) == len(places)


@pytest.mark.parametrize("equal_service", [False, True])
@pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")
def test_each_variant_has_its_own_function_and_none_shares_a_saved_point(equal_service):
    orders = {"short": shortest, "long": longest, "built in": "shortest-first"}
    variants = {name: {"scheduler.order": order} for name, order in orders.items()}
    options = {"equal_service": equal_service, "set": {"training.jobs.target.mean_wait": "10h"}, "out": "out"}
    for _ in range(2):
        compared = cardhour.compare(QUEUE, variants=variants, **options)
        _, short, long, built_in = (variant.differences for variant in compared.variants)
        assert short[WAIT] == built_in[WAIT] and short[WAIT].mean < 0
        # At equal service, the worse order shows as a larger fleet.
        assert long["nodes" if equal_service else WAIT].mean > 0
    assert compared.show.count(WAIT) == 1 and "tenants.jobs.p99_wait_s" in compared.show
    assert any("`short`" in message and "built in" not in message for _, message in compared.warnings)


def test_a_variant_keeps_the_function_of_its_base_unless_it_names_another_policy():
    variants = {"dearer": {"pools.main.cost.rent_per_card_hour": 3}, "plain": {"scheduler.order": "arrival"}}
    _, dearer, plain = cardhour.compare(QUEUE, order=longest, variants=variants).variants
    assert dearer.differences[WAIT].mean == 0
    assert plain.result.tenants["jobs"].mean_wait_s == cardhour.run(QUEUE).figure(WAIT)


def test_a_study_neither_reads_nor_saves_points_under_a_function():
    def waits(order):
        study = cardhour.study(QUEUE, vary={"pools.main.nodes": [4, 5]}, order=order, out="out")
        assert ("custom_order" in codes(study)) == (order is not None)
        return study.to_frame(WAIT)[WAIT]

    usual = waits(None)
    saved = sorted(Path("out/points").iterdir())
    assert (waits(shortest) < usual).all() and (waits(longest) > usual).all() and waits(None).equals(usual)
    assert sorted(Path("out/points").iterdir()) == saved


@pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")
def test_size_finds_the_fleet_for_the_function():
    target = {"training.jobs.target.mean_wait": "30min"}
    own, built_in = (cardhour.size(QUEUE, set=target, order=order) for order in (shortest, "shortest-first"))
    assert own.best.result.tenants["jobs"].mean_wait_s == built_in.best.result.tenants["jobs"].mean_wait_s
    assert "custom_order" in codes(own.best.result)


def test_pack_takes_names_and_functions_in_their_order():
    packed = cardhour.pack(SLICES, policy=[anywhere, "first-fit", from_the_far_end, lambda _: 0, lambda _: 1])
    assert list(packed.to_frame().index) == ["anywhere", "first-fit", "from_the_far_end", "lambda", "lambda 2"]
    assert packed.policy == "anywhere" and packed.policies["first-fit"].difference.mean == 0
    assert packed.policies["from_the_far_end"].difference.mean > 0
    own = cardhour.pack(SLICES, set={"scheduler.placement": from_the_far_end})
    assert own.allocation == packed.policies["from_the_far_end"].allocation


@pytest.mark.parametrize(
    "call",
    [
        lambda fail: cardhour.run(QUEUE, order=fail, out="out"),
        lambda fail: cardhour.run(SLICES, placement=fail, threads=4, out="out"),
        lambda fail: cardhour.compare(QUEUE, variants={"own": {"scheduler.order": fail}}, out="out"),
        lambda fail: cardhour.pack(SLICES, policy=fail, out="out"),
    ],
)
def test_an_exception_comes_back_as_it_was_raised(call):
    raised, calls = LookupError("mine"), []

    def fail(argument):
        calls.append(argument)
        if len(calls) == 5:
            raise raised
        return 0

    with pytest.raises(LookupError) as caught:
        call(fail)
    assert caught.value is raised and caught.traceback[-1].name == "fail" and len(calls) == 5
    assert not Path("out/result.json").exists()


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (None, "end in `return`"),
        ((1, 2), "break ties"),
        ("1", "one number"),
        (float("nan"), "nan"),
        (np.ones(2), "array"),
    ],
)
def test_a_value_that_is_not_a_number_is_refused(value, words):
    with pytest.raises(cardhour.Error, match=f"(?s)order: `lambda` returned .*{words}"):
        cardhour.run(QUEUE, order=lambda job: value)


def test_numpys_numbers_and_infinity_serve_as_costs():
    first_fit = cardhour.run(SLICES).to_dict()["tenants"]
    for cost in (np.float32(1), np.True_, float("inf")):
        assert cardhour.run(SLICES, placement=lambda _, cost=cost: cost).to_dict()["tenants"] == first_fit


def test_ctrl_c_ends_a_function_that_never_returns():
    entered = threading.Event()

    def endless(job):
        entered.set()
        while True:
            time.sleep(0.01)

    threading.Thread(target=lambda: entered.wait() and signal.raise_signal(signal.SIGINT), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        cardhour.run(QUEUE, order=endless)


def test_a_function_that_has_changed_cannot_show_the_run_that_it_made():
    sign = 1
    result = cardhour.run(QUEUE, order=lambda job: sign * job.duration_s)
    sign = -1
    for show in (result.jobs, result.chart, lambda: result.snapshot(1), lambda: result.save("out")):
        with pytest.raises(cardhour.Error, match="no longer gives the answers"):
            show()
    dice = random.Random(1)
    assert "no longer gives the answers" in cardhour.run(QUEUE, order=lambda job: dice.random())._repr_html_()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vary": {"scheduler.order": ["arrival", shortest]}}, "use `compare`"),
        ({"vary": {"scheduler.order": ["arrival", "priority"]}, "order": shortest}, "every value"),
        ({"variants": {"a": {"scheduler": {"placement": "spread"}}}, "placement": anywhere}, "every value"),
        ({"vary": {"pools.main.nodes": [4, 5]}, "order": shortest, "executor": ThreadPoolExecutor()}, "this process"),
    ],
)
def test_a_study_refuses_a_function_that_it_cannot_honour(options, words):
    with pytest.raises(cardhour.Error, match=words):
        cardhour.study(QUEUE, **options)

import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import cardhour

GRID = {"vary": {"training.jobs.arrivals": [f"{rate}/h" for rate in range(4, 16)]}}


class Counting(ThreadPoolExecutor):
    submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        return super().submit(*arguments)


def written(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder, "points").glob("*.json")}


def test_dask_gives_one_machines_result_though_a_worker_is_killed(classroom):
    study = GRID | {"replications": 100}
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local as cluster, Client(cluster) as client:
        pids, killed = client.run(os.getpid), []

        def kill_one_at_work():
            while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
                time.sleep(0.005)
            os.kill(pids[busy[0]], signal.SIGKILL)
            killed.append((busy[0], len(written("out"))))

        threading.Thread(target=kill_one_at_work, daemon=True).start()
        spread = cardhour.study(classroom, **study, executor=client.get_executor(), out="out")
        ((worker, points_before),) = killed
        assert points_before < 12 and worker not in client.nthreads()
    assert spread.to_dict() == cardhour.study(classroom, **study).to_dict()


@pytest.mark.filterwarnings("ignore::cardhour.ResultWarning")
@pytest.mark.parametrize(
    "study",
    [
        GRID,
        {"vary": {"training.jobs.arrivals": ["5/h", "20/h"]}, "equal_service": True},
        {"sensitivity": {"training.jobs.arrivals": ["4/h", "6/h"], "pools.main.cost.rent_per_card_hour": [1, 3]}},
    ],
)
def test_workers_leave_nothing_to_simulate_and_are_not_asked_twice(study, classroom, monkeypatch):
    gathered = []

    def gather(*arguments, inner=cardhour._commands.gather):
        inner(*arguments)
        gathered.append(written("out"))

    monkeypatch.setattr(cardhour._commands, "gather", gather)
    alone = cardhour.study(classroom, **study, replications=4).to_dict()
    with Counting(2) as first, Counting(2) as second:
        for executor in (first, second):
            assert cardhour.study(classroom, **study, replications=4, executor=executor, out="out").to_dict() == alone
    assert first.submitted > 1 and second.submitted == 0
    assert gathered[0] == written("out")


def test_a_worker_elsewhere_finds_the_traces_and_refuses_other_data(folder):
    trace = folder / "jobs.csv"
    trace.write_text("submit_h,duration_h,gpus\n1,2,1\n2,2,8\n600,1,1\n")
    scenario = cardhour.starter("classroom") | {"training": {"jobs": {"trace": "jobs.csv"}}}
    study = {"vary": {"pools.main.nodes": [1, 2]}, "replications": 2}
    with ProcessPoolExecutor(1, get_context("spawn"), initializer=os.chdir, initargs=[folder.parent]) as executor:
        assert (
            cardhour.study(scenario, **study, executor=executor).to_dict()
            == cardhour.study(scenario, **study).to_dict()
        )

    other = ThreadPoolExecutor(1, initializer=trace.write_text, initargs=["submit_h,duration_h,gpus\n1,2,1\n"])
    with other, pytest.raises(cardhour.Error, match="trace_sha256"):
        cardhour.study(scenario, **study, executor=other)

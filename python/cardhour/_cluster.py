"""Spreads a study's points over an executor. Workers send back files, so they need share no disk."""

import hashlib
import json
import tempfile
from collections.abc import Iterable
from concurrent.futures import Executor, as_completed
from pathlib import Path

from . import _core
from ._calls import Call, bar
from ._values import Contents


def gather(
    parcels: Iterable[object], contents: Contents, executor: Executor, points: Path, progress: bool | None
) -> None:
    """Fills `points`, so that the study finds nothing left to simulate but its best point's confirmation."""
    points.mkdir(parents=True, exist_ok=True)
    texts = map(json.dumps, parcels)
    marks = {text: points / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.done" for text in texts}
    futures = {}
    try:
        for text, mark in marks.items():
            if not mark.exists():
                futures[executor.submit(run_parcel, text, contents)] = mark
        with bar(progress, "simulations", len(futures)) as shown:
            for future in as_completed(futures):
                for name, content in future.result().items():
                    _core.save_point(points / Path(name).name, content)
                futures.pop(future).touch()
                shown.update()
    finally:
        for future in futures:
            future.cancel()


def run_parcel(text: str, contents: Contents) -> dict[str, bytes]:
    """On one thread, since an executor already runs a task on each core."""
    with tempfile.TemporaryDirectory() as points:
        Call(contents=contents).send("parcel", json.loads(text), progress=False, points=points, threads=1)
        return {path.name: path.read_bytes() for path in Path(points).iterdir()}

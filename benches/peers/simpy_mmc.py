"""M/M/64/64 (loss, 60 E) or M/M/64 (queue, 58 E) in SimPy.

Usage: simpy_mmc.py ARRIVALS [loss|queue] [SEED]. Mean service time is 1.
"""

import json
import random
import sys
import time
from collections.abc import Generator

import simpy

Process = Generator[simpy.Event, None, None]

n = int(sys.argv[1])
model = sys.argv[2] if len(sys.argv) > 2 else "loss"
seed = int(sys.argv[3]) if len(sys.argv) > 3 else 1
C, load, loss = 64, {"loss": 60.0, "queue": 58.0}[model], model == "loss"
exp = random.Random(seed).expovariate
total = 0.0  # blocked jobs, or summed wait


def job(env: simpy.Environment, servers: simpy.Resource, service: float) -> Process:
    global total
    arrived = env.now
    with servers.request() as request:
        yield request
        total += env.now - arrived
        yield env.timeout(service)


def source(env: simpy.Environment, servers: simpy.Resource) -> Process:
    global total
    for _ in range(n):
        yield env.timeout(exp(load))
        service = exp(1.0)
        if loss and servers.count == C:
            total += 1
        else:
            env.process(job(env, servers, service))


start = time.process_time()
env = simpy.Environment()
env.process(source(env, simpy.Resource(env, C)))
env.run()
result = {"peer": "simpy", "model": model, "jobs": n, "cpu_seconds": time.process_time() - start}
print(json.dumps(result | {"blocking" if loss else "mean_wait": total / n}))

"""32 clients at once against servers with short queues, so that some calls are refused."""

import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import psutil
import pytest

from facegauge import connect
from facegauge_common.addresses import Address
from facegauge_common.health import is_serving
from tests.processes import serving
from tests.serving.examples import SERVICES
from tests.serving.test_bad_requests import CLEAN, damaged
from tests.serving.watching import code_of

CLIENTS = 32


def client(seed, servers, examples, expected, stop):
    """Has connections of its own, and damages one request in ten."""
    chance, outcomes = random.Random(seed), Counter()
    own = [("grpc.use_local_subchannel_pool", 1)]
    channels = {name: grpc.insecure_channel(server.address, own) for name, server in servers.items()}
    while not stop.is_set():
        example, is_damaged = chance.choice(list(examples.values())), chance.random() < 0.1
        payloads = damaged(example, chance) if is_damaged else None
        call = example.start(channels[example.service], payloads, timeout=120)
        try:
            assert list(call) == expected[example.method] or is_damaged, example.method
            outcomes["damaged" if is_damaged else "right"] += 1
        except grpc.RpcError:
            if code_of(call) == "RESOURCE_EXHAUSTED":
                outcomes["busy"] += 1
                time.sleep(chance.uniform(0, 0.2))
            else:
                assert is_damaged and code_of(call) in CLEAN, (example.method, call)
                outcomes["damaged"] += 1
    return outcomes


@pytest.mark.parametrize("seconds", [4, pytest.param(300, marks=pytest.mark.slow)])
def test_under_load_answers_are_right_health_answers_and_memory_is_flat(study, examples, seconds):
    embedded = {"embedder": connect.embedder(models=study.models), "scorer": connect.scorer()}
    embedded["analyzer"] = connect.analyzer()
    expected = {method: example.answer_of(embedded[example.service]) for method, example in examples.items()}
    stop, megabytes, slowest_health = threading.Event(), {name: [] for name in SERVICES}, 0
    with ExitStack() as running:
        servers = {
            name: running.enter_context(serving(name, "--models", study.models, "--queue=6"))
            for name in SERVICES
        }
        pool = running.enter_context(ThreadPoolExecutor(CLIENTS))
        running.callback(stop.set)
        clients = [pool.submit(client, seed, servers, examples, expected, stop) for seed in range(CLIENTS)]
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(0.5)
            for name, server in servers.items():
                asked = time.monotonic()
                assert is_serving(Address.parse(server.address), SERVICES[name].full_name)
                slowest_health = max(slowest_health, time.monotonic() - asked)
                megabytes[name].append(psutil.Process(server.process.pid).memory_info().rss / 1e6)
    outcomes = sum((each.result() for each in clients), Counter())
    print(f"{dict(outcomes)}, slowest health check {slowest_health:.2f} s")
    assert outcomes["right"] and outcomes["busy"]

    if seconds >= 300:
        for name, sizes in megabytes.items():
            minutes = [
                statistics.median(sizes[len(sizes) * n // 5 : len(sizes) * (n + 1) // 5]) for n in range(5)
            ]
            print(f"{name}: MB in each minute {[round(size, 1) for size in minutes]}")
            assert minutes[-1] < 1.05 * minutes[1]

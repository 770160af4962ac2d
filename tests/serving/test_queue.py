"""A full queue, health, and the drain. A stream that is held open occupies a worker until it is released."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from facegauge import connect
from facegauge_common.addresses import Address
from facegauge_common.errors import BusyError, UnavailableError
from facegauge_common.health import is_serving
from facegauge_common.retry import retried
from tests.processes import facegauge, serving
from tests.serving.watching import code_of, eventually, metric
from tests.triton.server import free_port

SCORER = "facegauge.v1.ScorerService"


@pytest.fixture
def release():
    yield (event := threading.Event())
    event.set()


@pytest.fixture
def hold(examples, release):
    def start(server):
        def payloads():
            yield examples["Verify"].messages[0].SerializeToString()
            release.wait(120)

        return examples["Verify"].start(grpc.insecure_channel(server.address), payloads())

    return start


@pytest.fixture(scope="module")
def small_scorer():
    with serving("scorer", "--workers=1", "--queue=1") as server:
        yield server


def load_is(server, running, waiting):
    eventually(lambda: metric(server, "facegauge_rpc_in_flight") == running)
    eventually(lambda: metric(server, "facegauge_rpc_queued") == waiting)


def test_a_full_server_refuses_calls_and_answers_health(small_scorer, hold, release, examples):
    admitted = [hold(small_scorer), hold(small_scorer)]
    load_is(small_scorer, 1, 1)
    assert code_of(hold(small_scorer)) == "RESOURCE_EXHAUSTED"
    scorer = connect.scorer(small_scorer.address)
    with pytest.raises(BusyError, match="1 calls are running and 1 are waiting"):
        examples["Verify"].answer_of(scorer)
    assert is_serving(Address.parse(small_scorer.address), SCORER)

    with ThreadPoolExecutor() as pool:
        patient = pool.submit(retried(examples["Verify"].answer_of), scorer)
        eventually(lambda: metric(small_scorer, "facegauge_rpc_calls_total", code="RESOURCE_EXHAUSTED") > 3)
        release.set()
    assert patient.result() == examples["Verify"].answer_of(connect.scorer())
    assert [code_of(call) for call in admitted] == ["OK", "OK"]


def test_cancelled_calls_give_up_their_places(small_scorer, hold):
    running = hold(small_scorer)
    load_is(small_scorer, 1, 0)
    waiting = hold(small_scorer)
    load_is(small_scorer, 1, 1)
    waiting.cancel()
    load_is(small_scorer, 1, 0)
    running.cancel()
    load_is(small_scorer, 0, 0)


def test_the_clients_deadline_ends_a_call(small_scorer, hold, examples, monkeypatch):
    monkeypatch.setenv("FACEGAUGE_DEADLINE", "1")
    _blocker = hold(small_scorer)
    load_is(small_scorer, 1, 0)
    with pytest.raises(UnavailableError, match="raise --deadline"):
        examples["Verify"].answer_of(connect.scorer(small_scorer.address))
    eventually(lambda: metric(small_scorer, "facegauge_rpc_calls_total", code="DEADLINE_EXCEEDED"))


def test_sigterm_finishes_admitted_calls_and_takes_no_more(hold, release):
    probes = Address("127.0.0.1", free_port())
    with serving("scorer", "--workers=1", "--drain=600", f"--health={probes}") as server:
        facegauge("health", "scorer", f"--health={probes}")
        _watcher = health_pb2_grpc.HealthStub(grpc.insecure_channel(server.address)).Watch(
            health_pb2.HealthCheckRequest(service=SCORER)
        )
        admitted = [hold(server), hold(server)]
        load_is(server, 1, 1)
        server.process.terminate()
        eventually(lambda: not is_serving(Address.parse(server.address)))
        facegauge("health", "scorer", f"--health={probes}", expect=1)
        assert is_serving(probes), "a liveness probe would kill it"
        assert code_of(hold(server)) == "UNAVAILABLE"
        release.set()
        assert [code_of(call) for call in admitted] == ["OK", "OK"]
        assert server.process.wait(120) == 0


def test_the_drain_has_an_end(hold):
    with serving("scorer", "--drain=1") as server:
        call = hold(server)
        load_is(server, 1, 0)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(120) == 0
        assert code_of(call) in ("UNAVAILABLE", "CANCELLED")

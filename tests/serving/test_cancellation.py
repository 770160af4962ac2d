"""Each of these calls is seconds of work. A server that finished one would count it as OK."""

import signal
import subprocess

import grpc
import numpy as np
import psutil
import pytest

from facegauge_common.tensors import encode
from facegauge_common.v1 import analyzer_pb2, embedder_pb2, scorer_pb2
from tests import toys
from tests.processes import FACEGAUGE
from tests.serving.cluster import Replica
from tests.serving.examples import Example, result_table
from tests.serving.watching import code_of, eventually, metric


def large_photos():
    photo = toys.encoded(toys.flat(0, (1500, 1500)))
    return embedder_pb2.EmbedRequest(
        models=[{"name": "m0"}],
        images=[{"data": photo + str(index).encode()} for index in range(1000)],
        alignment={"mode": embedder_pb2.ALIGN_MODE_RESIZE},
    )


def many_resamples():
    mated = np.arange(1_000_000) % 2
    return scorer_pb2.VerifyRequest(
        pairs={"scores": encode(np.random.default_rng(0).normal(mated)), "mated": encode(mated)},
        options={"intervals": {"resamples": 10_000}},
    )


def large_gallery():
    embeddings = np.random.default_rng(0).normal(size=(100_000, 16)).astype(np.float32)
    faces = {"embeddings": encode(embeddings), "identities": encode(np.arange(100_000))}
    return scorer_pb2.IdentifyRequest(probes=faces, gallery=faces)


def large_table():
    return analyzer_pb2.CorrelateRequest(table=result_table(500, 50))


LONG_CALLS = [
    ("embedder", "Embed", large_photos),
    ("scorer", "Verify", many_resamples),
    ("scorer", "Identify", large_gallery),
    ("analyzer", "Correlate", large_table),
]


def counts(server, method):
    codes = ("OK", "CANCELLED", "DEADLINE_EXCEEDED")
    return np.array([metric(server, "facegauge_rpc_calls_total", method=method, code=code) for code in codes])


def added(server, method, before):
    eventually(lambda: (counts(server, method) > before).any())
    return list(counts(server, method) - before)


@pytest.mark.parametrize(("service", "method", "make_request"), LONG_CALLS)
def test_hanging_up_stops_the_work(servers, service, method, make_request):
    server, before = servers[service], counts(servers[service], method)
    process = psutil.Process(server.process.pid)
    start = process.cpu_times().user
    call = Example(service, method, [make_request()]).start(grpc.insecure_channel(server.address))
    eventually(lambda: process.cpu_times().user > start + 0.5)
    call.cancel()
    assert added(server, method, before) == [0, 1, 0]


def test_a_deadline_stops_the_work(servers):
    server, before = servers["analyzer"], counts(servers["analyzer"], "Correlate")
    example = Example("analyzer", "Correlate", [large_table()])
    assert code_of(example.start(grpc.insecure_channel(server.address), timeout=1)) == "DEADLINE_EXCEEDED"
    assert added(server, "Correlate", before) == [0, 0, 1]


def test_ctrl_c_ends_a_run_that_is_waiting_for_its_embedder(study, tmp_path):
    with Replica("embedder", "--models", study.models) as embedder:
        embedder.on_call = lambda: embedder.log[-1]["method"] == "Embed" and embedder.server.process.kill()
        arguments = study.arguments(tmp_path / "cache", tmp_path / "out", embedder=embedder.address)
        with subprocess.Popen(
            [*FACEGAUGE, *arguments, "--patience=600", "--log-format=json"],
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background jobs ignore the signal, and so would their children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as runner:
            assert any("retrying" in line for line in runner.stderr)
            runner.send_signal(signal.SIGINT)
            assert runner.wait(120) == 130

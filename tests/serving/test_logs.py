import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import grpc

from facegauge_common.admission import Admission
from facegauge_common.handlers import service_handlers
from tests.processes import facegauge
from tests.serving.cluster import Replica
from tests.serving.examples import SERVICES
from tests.serving.watching import code_of, eventually


def test_one_run_id_is_in_every_log_and_no_data_is_in_any(study, examples, tmp_path):
    with ExitStack() as running:
        replicas = {name: running.enter_context(Replica(name, "--models", study.models)) for name in SERVICES}
        addresses = {name: replica.address for name, replica in replicas.items()}
        run = facegauge(
            *study.arguments(tmp_path / "out", tmp_path / "cache", **addresses), "--log-format=json"
        )
        (run_id,) = {json.loads(line)["run_id"] for line in run.stderr.splitlines()}
        assert run_id
        for replica in replicas.values():
            assert {line["run_id"] for line in replica.log} == {run_id}

        channel, log = grpc.insecure_channel(addresses["scorer"]), replicas["scorer"].log
        code_of(examples["Verify"].start(channel, [b"\xff"], metadata=[("facegauge-run-id", 'no "id"')]))
        eventually(lambda: (log[-1]["code"], log[-1]["run_id"]) == ("INVALID_ARGUMENT", ""))

    keys = {"time", "level", "run_id", "message", "service", "method", "code", "seconds"}
    for replica in replicas.values():
        assert all(line.keys() == keys and line["message"] == "call" for line in replica.log)


def test_a_bug_is_logged_without_its_text_which_could_quote_a_face(examples, caplog):
    def buggy(requests):
        raise ValueError(f"cannot use {next(requests)}")

    scorer = SimpleNamespace(**{method.name: buggy for method in SERVICES["scorer"].methods})
    server = grpc.server(
        ThreadPoolExecutor(1), [service_handlers(scorer, SERVICES["scorer"], Admission(1, 0))]
    )
    channel = grpc.insecure_channel(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    with caplog.at_level(logging.INFO):
        call = examples["ScorePairs"].start(channel)
        assert code_of(call) == "INTERNAL"
        server.stop(None)
    assert "in buggy" in caplog.text
    assert "raw:" not in caplog.text + call.details()

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc

from facegauge_common.admission import Admission
from facegauge_common.handlers import service_handlers
from tests.processes import facegauge
from tests.serving.examples import SERVICES
from tests.serving.watching import code_of, eventually


def test_one_run_id_is_in_every_log_and_no_data_is_in_any(study, replicas, addresses, tmp_path):
    before = {name: len(replica.log) for name, replica in replicas.items()}
    run = facegauge(*study.arguments(tmp_path / "cache", tmp_path / "out", **addresses), "--log-format=json")
    (run_id,) = {json.loads(line)["run_id"] for line in run.stderr.splitlines()}
    assert run_id
    keys = {"time", "level", "run_id", "message", "service", "method", "code", "seconds"}
    for name, replica in replicas.items():
        lines = replica.log[before[name] :]
        assert {(line["run_id"], line["message"]) for line in lines} == {(run_id, "call")}
        assert all(line.keys() == keys for line in lines)


def test_a_header_that_is_no_run_id_is_not_logged(replicas, examples):
    scorer, header = replicas["scorer"], ("facegauge-run-id", 'no "id"')
    before = len(scorer.log)
    code_of(examples["Verify"].start(grpc.insecure_channel(scorer.address), metadata=[header]))
    assert eventually(lambda: scorer.log[before:])[0]["run_id"] == ""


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

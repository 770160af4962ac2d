"""A real Prometheus scrapes a real study, and the dashboard's own queries are put to it."""

import json
import re
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import pytest
import yaml

from facegauge import connect
from facegauge_common.v1 import embedder_pb2
from tests.deploy.tools import ROOT, run, tool
from tests.processes import FACEGAUGE
from tests.serving.studies import DATASETS, MODELS
from tests.serving.watching import eventually, get, samples
from tests.triton.server import free_port

CONFIGS = ROOT / "deploy/prometheus"


@contextmanager
def prometheus(targets, folder):
    """With the compose file's jobs and rules. Gives a function that answers a query."""
    config, address = yaml.safe_load((CONFIGS / "compose.yml").read_text()), f"127.0.0.1:{free_port()}"
    config["global"]["scrape_interval"], config["rule_files"] = "1s", [str(CONFIGS / "alerts.yml")]
    config["scrape_configs"] = [
        {"job_name": job["job_name"], "static_configs": [{"targets": [targets[name]]}]}
        for job in config["scrape_configs"]
        if (name := job["job_name"].removeprefix("facegauge-")) in targets
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    def query(expression):
        with suppress(ConnectionError, json.JSONDecodeError):
            return json.loads(get(address, f"/api/v1/query?{urlencode({'query': expression})}"))["data"][
                "result"
            ]

    flags = [
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/tsdb",
        "--log.level=warn",
    ]
    with subprocess.Popen([tool("prometheus"), *flags, f"--web.listen-address={address}"]) as process:
        try:
            eventually(lambda: len(query("up") or []) == len(targets), pause=0.5)
            yield query
        finally:
            process.kill()


def dashboard_queries():
    dashboard = json.loads((ROOT / "deploy/grafana/facegauge.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])]
    return [re.sub(r"\$__\w+", "10m", query).replace("$run", ".+") for query in queries]


def test_every_dashboard_query_has_data_after_a_short_run_has_gone(study, servers, addresses, tmp_path):
    targets = {name: server.metrics for name, server in servers.items()} | {
        "runner": f"127.0.0.1:{free_port()}"
    }
    with prometheus(targets, tmp_path) as query:
        unreadable = embedder_pb2.EmbedRequest(models=[{"name": "m0"}], images=[{"data": b"no image"}])
        connect.embedder(addresses["embedder"]).Embed(unreadable)
        arguments = study.arguments(tmp_path / "cache", tmp_path / "out", **addresses)
        subprocess.run(
            [*FACEGAUGE, *arguments, f"--metrics={targets['runner']}", "--run-id=short"], check=True
        )
        eventually(lambda: query('up{job="facegauge-runner"} == 0'), pause=0.5)

        def final(name):
            (series,) = query(f'last_over_time(facegauge_run_{name}{{run_id="short"}}[10m])')
            return float(series["value"][1])

        assert [final(name) for name in ("running", "failed", "cells_failed")] == [0, 0, 0]
        assert final("cells_done") == final("cells") == MODELS * DATASETS
        assert final("images_embedded") == final("images") > final("images_cached") == 0

        assert len(dashboard_queries()) > 20
        for expression in dashboard_queries():
            # As a graph over the last ten minutes would ask.
            values = [value for series in query(f"({expression})[10m:1s]") for _, value in series["values"]]
            assert set(values) - {"NaN"}, expression
        for name in set(re.findall(r"facegauge_\w+", (CONFIGS / "alerts.yml").read_text())):
            assert query(f"last_over_time({name}[10m])"), name


def test_a_run_that_fails_at_once_waits_to_be_scraped(study, tmp_path):
    arguments = ["run", "--model=m0", "--real=nowhere", f"--models={study.models}", f"--out={tmp_path}"]
    command = [*FACEGAUGE, *arguments, "--metrics=127.0.0.1:0", "--metrics-wait=600"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as runner:
        address = runner.stderr.readline().split()[-1]
        eventually(
            lambda: ("facegauge_run_failed", 1) in [(each.name, each.value) for each in samples(address)]
        )
        assert runner.wait(120) == 2


@pytest.mark.parametrize("command", ["check config compose.yml", "test rules alerts_test.yml"])
def test_promtool_passes(command):
    assert "SUCCESS" in run("promtool", *command.split(), cwd=CONFIGS).stdout

"""The real Dockerfiles, run with the compose file's commands, variables and volumes."""

import json
import shutil
import subprocess
import tempfile
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.deploy.containers import BASE, Container, build
from tests.deploy.tools import ROOT, compose_services, tool
from tests.processes import facegauge

SERVICES = ("embedder", "scorer", "analyzer")


def test_the_pins_cover_and_satisfy_the_projects_dependencies():
    lines = (ROOT / "deploy/images/requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for wanted in map(Requirement, [*project["dependencies"], *extras["torch"], *extras["triton"]]):
        pinned = pins.get(canonicalize_name(wanted.name))
        assert pinned and pinned in wanted.specifier, f"{wanted}: run `make image-pins`"


@pytest.fixture(scope="module")
def volumes():
    # Not under pytest's folder, which the images' user cannot enter.
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def containers(volumes):
    if subprocess.run([tool("buildah"), "inspect", "--type=image", BASE], capture_output=True).returncode:
        pytest.skip("`make check-images` makes the base image")
    services, containers = compose_services(), {}
    with ExitStack() as removals:
        for name in ("secrets", *SERVICES, "demo"):
            image = build(services[name]["build"]["dockerfile"], name if name in SERVICES else "runner")
            containers[name] = Container(image, services[name], volumes)
            removals.callback(containers[name].remove)
        yield containers


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SERVICES, "demo"])
def test_an_image_is_not_root_and_has_only_pinned_packages_without_torch(containers, name):
    assert containers[name].output("id", "-u") == "10001"
    installed = {
        f"{canonicalize_name(package['name'])}=={package['version']}"
        for package in json.loads(containers[name].output("pip", "list", "--format=json"))
        if package["name"] not in ("facegauge", "pip", "setuptools")
    }
    assert installed < set((ROOT / "deploy/images/requirements.txt").read_text().splitlines())
    assert not [package for package in installed if package.startswith("torch")]


@pytest.mark.slow
def test_the_demo_study_through_the_images_gives_the_embedded_numbers(containers, volumes, tmp_path):
    containers["secrets"].output(*containers["secrets"].entrypoint)
    with ExitStack() as servers:
        addresses = {}
        for name in SERVICES:
            server, log = containers[name], servers.enter_context((tmp_path / name).open("w"))
            addresses[f"FACEGAUGE_{name.upper()}"], health = servers.enter_context(server.serving(log))
            assert "is ready" in server.output(
                *server.config["Healthcheck"]["Test"][1:], FACEGAUGE_HEALTH=health
            )
        refused = facegauge("models", "list", "--embedder", addresses["FACEGAUGE_EMBEDDER"], expect=2)
        assert "needs its token" in refused.stderr
        demo = containers["demo"]
        demo.output(*demo.entrypoint, **addresses, FACEGAUGE_METRICS_WAIT=0, FACEGAUGE_RUN_ID="in-images")

    for name in SERVICES:
        calls = [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]
        assert any(call["run_id"] == "in-images" and call["code"] == "OK" for call in calls)
    for name in (*SERVICES, "demo"):
        # Files that the user owns outside the volumes and /tmp would not work on a read-only root.
        find = "find / -xdev -user 10001 ! -type d ! -path '/tmp/*' 2>/dev/null; true"
        written = containers[name].output("sh", "-c", find).splitlines()
        assert [path for path in written if not path.startswith(("/work/", "/models/", "/secrets/"))] == []

    facegauge("run", volumes / "work/demo/study.yaml", "--out", tmp_path / "embedded")
    assert (volumes / "work/demo/drawn/report.html").exists()
    for table in ("results.csv", "agreement.csv", "verdicts.csv", "fid.csv"):
        in_images = pd.read_csv(volumes / "work/demo/drawn" / table)
        assert len(in_images) > 1
        pd.testing.assert_frame_equal(in_images, pd.read_csv(tmp_path / "embedded" / table))

import pytest

from tests.deploy.test_kubernetes import kubectl, rendered  # noqa: F401
from tests.deploy.tools import ROOT

FOLDER = ROOT / "deploy/training"


def test_torchrun_understands_the_job(monkeypatch):
    from torch.distributed.run import parse_args

    (job,) = [each for each in rendered(FOLDER) if each["kind"] == "Job"]
    (container,) = job["spec"]["template"]["spec"]["containers"]
    for variable in container["env"]:
        monkeypatch.setenv(variable["name"], variable.get("value", "1"))
    found = parse_args(container["command"][1:])
    assert (int(found.nnodes), int(found.node_rank)) == (job["spec"]["parallelism"], 1)
    assert found.master_addr == f"{job['metadata']['name']}-0.{job['spec']['template']['spec']['subdomain']}"
    assert (found.module, found.training_script, found.training_script_args[0]) == (
        True,
        "facegauge",
        "train",
    )


@pytest.mark.slow
def test_an_api_server_accepts_the_job_at_the_restricted_level(kubectl):  # noqa: F811
    result = kubectl("apply", "--dry-run=server", "--validate=strict", "-k", FOLDER)
    assert (result.returncode, result.stderr) == (0, "")
    assert "job.batch/training created" in result.stdout

"""Every overlay and job, on a real API server. It has no nodes, so no pod runs."""

import secrets
import subprocess
from contextlib import contextmanager

import pytest
import yaml

from tests.deploy.tools import ROOT, run, tool
from tests.serving.watching import eventually
from tests.triton.server import free_port, production_flags

FOLDERS = sorted(path.parent for path in (ROOT / "deploy/kubernetes").glob("*/*/kustomization.yaml"))


def rendered(folder):
    return list(yaml.safe_load_all(run("kubectl", "kustomize", ROOT / "deploy/kubernetes" / folder).stdout))


@contextmanager
def running(name, log, *flags):
    with log.open("w") as file, subprocess.Popen([tool(name), *flags], stdout=file, stderr=file) as process:
        try:
            yield
        finally:
            process.kill()


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex()
    store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    (folder / "kubeconfig").touch()
    run("openssl", "genrsa", "-out", folder / "accounts.key")
    etcd = [
        f"--data-dir={folder}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    server = [
        f"--etcd-servers={store}",
        f"--secure-port={port}",
        f"--cert-dir={folder}",
        f"--token-auth-file={folder}/tokens",
        f"--service-account-key-file={folder}/accounts.key",
        f"--service-account-signing-key-file={folder}/accounts.key",
        "--service-account-issuer=tests",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
    ]
    client = [
        f"--server=https://127.0.0.1:{port}",
        f"--token={token}",
        f"--certificate-authority={folder}/apiserver.crt",
        f"--kubeconfig={folder}/kubeconfig",
        f"--cache-dir={folder}/cache",
        "--warnings-as-errors",
    ]

    def call(*arguments, **options):
        return subprocess.run(
            [tool("kubectl"), *client, *arguments], capture_output=True, text=True, **options
        )

    with (
        running("etcd", folder / "etcd.log", *etcd),
        running("kube-apiserver", folder / "server.log", *server),
    ):
        eventually(lambda: call("get", "--raw=/readyz").returncode == 0, seconds=300, pause=1)
        assert call("apply", "-f", ROOT / "deploy/kubernetes/base/namespace.yaml").returncode == 0
        yield call


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_api_server_accepts_it_with_no_warning(kubectl, folder):
    result = kubectl("apply", "--dry-run=server", "--validate=strict", "-k", folder)
    assert (result.returncode, result.stderr) == (0, "")
    assert "created (server dry run)" in result.stdout


def test_the_api_server_would_warn_of_a_pod_that_runs_as_root(kubectl):
    (job,) = rendered("jobs/study")
    job["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"] = False
    result = kubectl("apply", "--dry-run=server", "-f-", input=yaml.safe_dump(job))
    assert result.returncode != 0
    assert 'violate PodSecurity "restricted' in result.stderr


def test_each_shard_is_told_its_index_and_the_count():
    (job,) = rendered("jobs/shards")
    variables = {
        each["name"]: each.get("value") for each in job["spec"]["template"]["spec"]["containers"][0]["env"]
    }
    assert variables["FACEGAUGE_SHARD"] == f"$(INDEX)/{job['spec']['completions']}"
    # Kubernetes only expands a variable that comes earlier.
    assert list(variables).index("INDEX") < list(variables).index("FACEGAUGE_SHARD")


def test_triton_has_the_flags_that_it_is_tested_with():
    (triton,) = [
        each
        for each in rendered("overlays/gpu")
        if (each["kind"], each["metadata"]["name"]) == ("Deployment", "triton")
    ]
    assert triton["spec"]["template"]["spec"]["containers"][0]["args"][1:] == production_flags("/repository")

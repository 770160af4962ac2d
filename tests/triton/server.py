"""A real Triton server as a child process. `scripts/setup_triton.sh` installs it."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import yaml
from tritonclient.grpc import InferenceServerClient, InferenceServerException

ROOT = Path(__file__).parents[2]
LAUNCHER = ROOT / ".tools/triton/tritonserver"


def production_flags(repository):
    service = yaml.safe_load((ROOT / "deploy/triton/compose.yaml").read_text())["services"]["triton"]
    return [flag.replace("=/repository", f"={repository}") for flag in service["command"][1:]]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Triton:
    def __init__(self, repository, *flags):
        self.repository, self._flags, self._port = repository, flags, free_port()
        self.address = f"127.0.0.1:{self._port}"
        self.client = InferenceServerClient(
            self.address, channel_args=[("grpc.max_reconnect_backoff_ms", 200)]
        )
        self._log = repository.parent / f"triton-{self._port}.log"

    def start(self):
        command = [
            LAUNCHER,
            *production_flags(self.repository),
            *self._flags,
            "--grpc-address=127.0.0.1",
            f"--grpc-port={self._port}",
            "--allow-http=false",
            "--allow-metrics=false",
            f"--backend-config=python,shm-region-prefix-name=facegauge-{self._port}-",
        ]
        with self._log.open("a") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        for _ in range(1200):
            with suppress(InferenceServerException):
                if self.client.is_server_live():
                    return
            assert self._process.poll() is None, self._log.read_text()
            time.sleep(0.05)
        raise AssertionError(f"Triton did not start: {self._log.read_text()}")

    def kill(self):
        """With no warning, and with the process that it runs for each model."""
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        for region in Path("/dev/shm").glob(f"facegauge-{self._port}-*"):
            region.unlink()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    def loaded(self):
        """The cards' names of the models that are loaded."""
        index = self.client.get_model_repository_index().models
        return sorted(model.name.rpartition("--")[0] for model in index if model.state == "READY")

    def statistics(self, name):
        return self.client.get_inference_statistics(name).model_stats[0]

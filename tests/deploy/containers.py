"""A service of the compose file, built and run by buildah on this machine's loopback."""

import functools
import json
import os
import re
import subprocess
from contextlib import contextmanager

import psutil

from tests.deploy.tools import run, tool

BASE = "localhost/facegauge-base"
_BUILDAH = {"PATH": os.environ["PATH"], "BUILDAH_ISOLATION": "chroot"}
_LOOPBACK = {f"FACEGAUGE_{port}": "127.0.0.1:0" for port in ("LISTEN", "HEALTH", "METRICS")}


def buildah(*arguments):
    return run("buildah", *arguments, env=_BUILDAH).stdout.strip()


@functools.cache
def build(dockerfile, name):
    image = f"localhost/facegauge-{name}"
    options = ["--pull-never", "--layers", "--network=host", "--format=docker", f"--build-arg=BASE={BASE}"]
    buildah("bud", *options, "--file", dockerfile, "--tag", image, ".")
    return image


class Container:
    def __init__(self, image, service, volumes):
        self.name = buildah("from", "--pull-never", image)
        self.config = json.loads(buildah("inspect", self.name))["Docker"]["config"]
        self.entrypoint = service["entrypoint"] or self.config["Entrypoint"]
        self._environment, self._mounts = service.get("environment", {}), []
        for volume in service["volumes"]:
            folder = volumes / volume["source"]
            if not folder.exists():
                # As Docker does for a new volume.
                owner = self.output("stat", "--format=%u", volume["target"])
                folder.mkdir()
                os.chown(folder, int(owner), -1)
            self._mounts.append(f"--volume={folder}:{volume['target']}{':ro' * volume.get('read_only', 0)}")

    def command(self, *arguments, **environment):
        variables = [f"--env={k}={v}" for k, v in (self._environment | _LOOPBACK | environment).items()]
        return ["run", "--network=host", *self._mounts, *variables, self.name, "--", *arguments]

    def output(self, *arguments, **environment):
        return buildah(*self.command(*arguments, **environment))

    @contextmanager
    def serving(self, log):
        """Gives the gRPC and health addresses. At the end the server must obey SIGTERM."""
        command = [tool("buildah"), *self.command(*self.entrypoint)]
        with subprocess.Popen(
            command, env=_BUILDAH, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process:
            announced = re.match(r"listening on (\S+), .* health on (\S+)", process.stdout.readline())
            assert announced, f"{self.name} did not start"
            server = psutil.Process(process.pid).children(recursive=True)[-1]
            try:
                yield announced.groups()
            finally:
                server.terminate()
        assert process.returncode == 0

    def remove(self):
        buildah("rm", self.name)

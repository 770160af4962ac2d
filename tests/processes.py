"""The real command line and real servers, as child processes."""

import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

FACEGAUGE = [sys.executable, "-m", "facegauge"]


def facegauge(*arguments, expect=0, **options):
    """Run a command, and check its exit code and that it shows no traceback."""
    result = subprocess.run([*FACEGAUGE, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == expect, result.stderr
    return result


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    metrics: str


@contextmanager
def serving(service, *arguments, listen="127.0.0.1:0", **options):
    command = [*FACEGAUGE, "serve", service, "--listen", listen, "--metrics", "127.0.0.1:0"]
    with subprocess.Popen(
        [*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            announced = re.match(r"listening on (\S+), metrics on (\S+)", process.stdout.readline())
            assert announced, f"the {service} did not start"
            yield Server(process, *announced.groups())
        finally:
            process.kill()

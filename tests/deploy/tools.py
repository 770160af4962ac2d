"""Other projects' programs, which `make deploy-tools` installs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def tool(name):
    path = shutil.which(name, path=f"{ROOT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}")
    return path or pytest.skip(f"{name} is not installed")


def run(name, *arguments, **options):
    result = subprocess.run(
        [tool(name), *map(str, arguments)], capture_output=True, text=True, **{"cwd": ROOT, **options}
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def compose_services(*extra_files):
    files = [f"--file={file}" for file in ("docker-compose.yml", *extra_files)]
    without_settings = {name: value for name, value in os.environ.items() if "FACEGAUGE" not in name}
    config = run("docker-compose", *files, "--profile=*", "config", "--format=json", env=without_settings)
    assert not config.stderr
    return json.loads(config.stdout)["services"]

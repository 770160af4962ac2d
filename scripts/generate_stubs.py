"""Write the Python stubs of the API, or with --check fail if the committed ones differ."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROTOS = ROOT / "protos"
STUBS = ROOT / "common" / "facegauge_common" / "v1"


def generate(names: list[str]) -> dict[str, str]:
    """The text of each stub, by file name."""
    sources = [str(path) for path in sorted(PROTOS.rglob("*.proto")) if not names or path.stem in names]
    plugins = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as out:
        outputs = [f"--{plugin}_out={out}" for plugin in ("python", "grpc_python", "mypy", "mypy_grpc")]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *outputs, *sources]
        subprocess.run(protoc, env=plugins, check=True)
        return {path.name: _relocate(path.read_text()) for path in Path(out).rglob("*.py*")}


def _relocate(stub: str) -> str:
    """Point Python's module names at facegauge_common; the API's own names stay facegauge.v1."""
    return re.sub(r"\bfacegauge\.v1(?= import|\.\w+_pb2\b)", "facegauge_common.v1", stub)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these files, such as scorer")
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    stubs = generate(arguments.names)
    if not arguments.check:
        for name, text in stubs.items():
            (STUBS / name).write_text(text)
        return
    committed = {path.name: path.read_text() for path in STUBS.glob("*_pb2*.py*")}
    if stale := sorted(name for name in stubs | committed if stubs.get(name) != committed.get(name)):
        sys.exit(f"These stubs are out of date: {', '.join(stale)}. Run `make protos`.")


if __name__ == "__main__":
    main()

"""Pin the images' packages to the versions installed here, which are the ones that the tests ran with."""

from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PINS = Path(__file__).parent.parent / "deploy" / "images" / "requirements.txt"
HEADER = "# Written by `make image-pins`. Each Dockerfile installs the part that it needs.\n"


def versions(*roots: str) -> dict[str, str]:
    """Of these packages and of all that they depend on."""
    found, seen, waiting = {}, set(), [Requirement(root) for root in roots]
    while waiting:
        wanted = waiting.pop()
        name, package = canonicalize_name(wanted.name), distribution(wanted.name)
        found[name] = package.version.partition("+")[0]
        for extra in {"", *wanted.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                needs = map(Requirement, package.requires or [])
                waiting += [
                    need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})
                ]
    return found


if __name__ == "__main__":
    pins = versions("facegauge[torch,triton]", "hatchling")
    del pins["facegauge"]
    PINS.write_text(HEADER + "".join(f"{name}=={version}\n" for name, version in sorted(pins.items())))

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

README = Path(__file__).parents[2] / "services" / "analyzer" / "README.md"


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not on PATH")
def test_the_examples_give_what_the_readme_says(analyzer_server):
    correlate, judge, screen, compare, match, audit = (
        json.loads(
            subprocess.check_output(["sh", "-c", example.replace("localhost:50053", analyzer_server.address)])
        )
        for example in re.findall(r"```sh\n(.*?)```", README.read_text(), re.DOTALL)
    )
    assert correlate["pairs"][0]["spearman"]["value"] == pytest.approx(0.9)
    assert (judge["verdicts"][0]["verdict"], judge["verdicts"][0]["standing"]["models"]) == (
        "inconclusive",
        5,
    )
    assert [each["status"] for each in screen["models"]] == ["healthy", "near_chance"]
    assert compare["distances"][0]["fid"] == pytest.approx(6)
    assert match["nearest"]["values"] == [2, 2, 0]
    assert match["similarity"]["values"][0] == pytest.approx(0.8)
    assert audit["suspects"]["values"] == [0]

import json

import pandas as pd
import pytest

from tests.processes import facegauge


@pytest.mark.slow
def test_the_real_edgeface_checkpoint_scores_as_its_authors_report(test_data, tmp_path):
    model = {"weights": str(test_data / "models/edgeface_xxs_q.pt"), "architecture": "edgeface_xxs"}
    lfw = {"path": str(test_data / "faces/lfw_112.zip"), "pairs": str(test_data / "protocols/lfw_pairs.txt")}
    study = {
        "convention": "insightface",
        "models": [model],
        "datasets": [{"name": "LFW", "kind": "real", **lfw}],
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    facegauge("run", tmp_path / "study.yaml", "--out", tmp_path / "out")
    found = pd.read_csv(tmp_path / "out/results.csv").set_index("metric").value
    assert found["accuracy"] == pytest.approx(0.9957, abs=2.5 / 6000)
    assert json.loads((tmp_path / "out/study.json").read_text())["models"][0]["backend"].startswith("torch")

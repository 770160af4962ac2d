import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest

from facegauge.report.figures import write_figure
from facegauge.tables import read_table
from tests.processes import facegauge
from tests.report.pages import ODD_MODELS, ODD_REAL, exhibit


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    facegauge("report", run, "--export", folder / "files", "--figures", "svg")
    assert [path.name for path in folder.iterdir()] == ["files"]
    return folder / "files"


def texts(svg):
    return {"".join(node.itertext()) for node in ElementTree.parse(svg).iterfind(".//{*}text")}


def test_csv_holds_exact_fractions_and_no_formula(run, exported):
    path = exported / "table-leaderboard-plain.csv"
    table = read_table(path, ["model"])
    results = pd.read_csv(
        run / "results.csv",
        converters=dict.fromkeys(["value", "low", "high"], lambda cell: float(cell or "nan")),
    )
    expected = results.query("dataset == 'plain' and metric == 'eer'")[["value", "low", "high"]]
    columns = [table.numbers(name) for name in ("eer", "eer_low", "eer_high")]
    assert sorted(zip(*columns, strict=True)) == sorted(map(tuple, expected.to_numpy()))
    assert set(table.text("model")) == set(ODD_MODELS)
    assert "\n=" not in path.read_text(encoding="utf-8")


def test_figures_print_names_as_they_are(exported):
    assert set(ODD_MODELS) <= texts(next(exported.glob("figure-roc-det-*.svg")))
    assert ODD_REAL in texts(next(exported.glob("figure-spearman-*.svg")))


def test_a_figure_as_pdf(published_blocks, tmp_path):
    write_figure(exhibit(published_blocks, "verdict-intervals"), tmp_path / "verdicts.pdf")
    pdf = (tmp_path / "verdicts.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf


def test_latex_escapes_names(exported):
    latex = (exported / "table-scores-accuracy.tex").read_text(encoding="utf-8")
    assert (
        r"\$\textbackslash{}frac\{1\$ 50\%\_\#\{x\}\textasciicircum{}\textasciitilde{}\textbackslash{}input"
        in latex
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_every_table_compiles(exported, tmp_path):
    tables = [path.read_text(encoding="utf-8") for path in exported.glob("*.tex")]
    body = "\\clearpage\n".join(tables)
    document = (
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "all.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert tables and result.returncode == 0, result.stdout[-2000:]

"""curves.json: the points behind the report's plots."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from facegauge.tables import read_text
from facegauge_common.errors import InvalidInputError
from facegauge_common.files import write_text

CURVES_FILE = "curves.json"


class CellCurves(BaseModel):
    """One model on one dataset. Lists that its protocol does not give are empty."""

    model: str
    dataset: str
    # ROC and DET points, by rising FMR.
    fmr: list[float] = []
    fnmr: list[float] = []
    # Score histograms. There is one more edge than there are counts.
    edges: list[float] = []
    mated_counts: list[int] = []
    non_mated_counts: list[int] = []
    # The share of probes found within each rank.
    cmc_ranks: list[int] = []
    cmc: list[float] = []


class _Curves(BaseModel):
    format_version: int = 1
    cells: list[CellCurves]


def write_curves(cells: list[CellCurves], out: Path) -> None:
    write_text(out / CURVES_FILE, _Curves(cells=cells).model_dump_json())


def read_curves(out: Path) -> list[CellCurves]:
    path = out / CURVES_FILE
    try:
        return _Curves.model_validate_json(read_text(path)).cells if path.exists() else []
    except ValidationError:
        raise InvalidInputError(f"{path} is damaged. Run the study again.") from None

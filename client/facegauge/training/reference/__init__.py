"""The training paper's Tables II and III. README.md beside this file says whose they are."""

import re
from pathlib import Path

from facegauge.report.rows import Row, read_rows

PAPER = "A Comparative Study on Synthetic Facial Data Generation Techniques for Face Recognition"
CREDIT = f'The reference rows are Tables II and III of "{PAPER}". They have not been repeated.'

_OTHER_NAMES = {"agedb": "agedb30", "disco": "langevindisco", "digiface1m": "digiface"}


def reference_rows() -> list[Row]:
    columns = "table training_set kind trained_by benchmark metric"
    return read_rows(Path(__file__).with_name("tables.csv"), columns, numbers="value")


def same_name(first: str, second: str) -> bool:
    """Whether two spellings name one dataset."""
    return _plain(first) == _plain(second)


def _plain(name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.casefold())
    return _OTHER_NAMES.get(letters, letters)

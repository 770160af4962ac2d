"""Mated and non-mated, as people spell them."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_YES = {"1", "true", "t", "yes", "y"}
_NO = {"0", "false", "f", "no", "n"}
_MATED = _YES | {"mated", "mate", "genuine", "gen", "same", "match", "matched", "positive", "pos", "target"}
_NON_MATED = (
    _NO
    | {"-1", "impostor", "imposter", "imp", "different", "diff", "mismatch", "mismatched", "negative", "neg"}
    | {f"{prefix}{word}" for prefix in ("non", "not", "no", "un") for word in _MATED if len(word) > 3}
)

# Makes the error for the first cell where a mask holds, given what is wrong with it.
Complaint = Callable[[NDArray[np.bool_], str], Exception]


def mated_labels(cells: "pd.Series[str]", complain: Complaint) -> NDArray[np.bool_]:
    spelling_of, words = _spellings(cells)
    if (unknown := ~words.isin(_MATED | _NON_MATED)).any():
        raise complain(
            unknown[spelling_of], "is not a label. Write 1 for a mated pair and 0 for a non-mated one."
        )
    if "0" in words and "-1" in words:
        raise complain(
            (words == "-1")[spelling_of], "is ambiguous beside 0. Use only one of them for non-mated pairs."
        )
    return words.isin(_MATED)[spelling_of]


def marks(cells: "pd.Series[str]", complain: Complaint) -> NDArray[np.bool_]:
    """A column of yes and no, where an empty cell means no."""
    spelling_of, words = _spellings(cells)
    if (unknown := ~words.isin(_YES | _NO | {""})).any():
        raise complain(unknown[spelling_of], "is neither 1 nor 0. Correct it.")
    return words.isin(_YES)[spelling_of]


def _spellings(cells: "pd.Series[str]") -> tuple[NDArray[np.intp], "pd.Index[str]"]:
    """Which distinct spelling each cell has, and each of those as one lower-case word or whole number."""
    spelling_of, spellings = pd.factorize(cells, use_na_sentinel=False)
    words = spellings.str.lower().str.replace("\N{MINUS SIGN}", "-")
    return spelling_of, words.str.replace(r"^['+]|[.,]0+$|\s|(?<=[a-z])[-_]", "", regex=True)

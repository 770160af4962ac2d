"""Pair lists in text: LFW's, CALFW's and CPLFW's, `label path path` lines, and tables with a header."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers.reading import Source
from facegauge.datasets.formats.columns import (
    Row,
    is_image_name,
    is_mated,
    is_whole_number,
    parsed,
    rows,
    text_of,
    whole_number,
)
from facegauge.datasets.formats.pair_list import PairList, has_pair_header, pair_table
from facegauge.datasets.spec import Format
from facegauge_common.errors import InvalidInputError

_Pair = tuple[str, str, bool]
_NUMBERED = r"^.*/|_\d+\.\w+$"
_TWO_PATHS = re.compile(r"(.+?\.[A-Za-z]{3,4}) (.+)")
_LINES_TO_RECOGNISE = 50


def read_text_list(source: Source, format: Format | None) -> PairList:
    text = text_of(source)
    lines = list(rows(text))
    format = format or _recognise(source, lines)
    if format == "pair-table":
        return pair_table(source, text)
    if format == "lfw":
        return _lfw(source, lines)
    if format in ("calfw", "cplfw"):
        return _two_lines_a_pair(source, lines)
    return _pair_list(source, "pair-list", list(parsed(source, lines, _labelled_paths, "label path path")))


def _recognise(source: Source, lines: list[Row]) -> Format:
    head = [cells for _, cells in lines[:_LINES_TO_RECOGNISE]]
    parsers: dict[Format, Callable[[list[str]], object]] = {
        "pair-list": _labelled_paths,
        "lfw": _lfw_pair,
        "calfw": _tagged_image,
    }
    votes = Counter(format for cells in head for format, parse in parsers.items() if _parses(parse, cells))
    if has_pair_header(head):
        return "pair-table"
    if not votes:
        raise InvalidInputError(
            f"{source.name} is not a pair list. Write `label path path` on each line, "
            "or a CSV file with the columns left, right and label."
        )
    return votes.most_common(1)[0][0]


def _parses(parse: Callable[[list[str]], object], cells: list[str]) -> bool:
    try:
        parse(cells)
    except ValueError:
        return False
    return True


def _pair_list(
    source: Source,
    format: Format,
    pairs: list[_Pair],
    folds: np.ndarray | None = None,
    not_identity: str | None = None,
) -> PairList:
    left, right, mated = zip(*pairs, strict=True)
    return PairList(
        source.name,
        format,
        bulk.strings(left),
        bulk.strings(right),
        np.array(mated),
        folds,
        not_identity=not_identity,
    )


def _labelled_paths(cells: list[str]) -> _Pair:
    label, paths = (cells[0], cells[1:]) if is_image_name(cells[-1]) else (cells[-1], cells[:-1])
    if (
        len(paths) > 2
        and (with_spaces := _TWO_PATHS.fullmatch(" ".join(paths)))
        and sum(map(is_image_name, paths)) == 2
    ):
        paths = list(with_spaces.groups())
    left, right = paths
    if not (is_image_name(left) and is_image_name(right)):
        raise ValueError(cells)
    return left, right, is_mated(label)


def _lfw_pair(cells: list[str]) -> _Pair:
    mated = len(cells) == 3
    name, number, other_name, other_number = (*cells[:2], cells[0], cells[2]) if mated else cells
    if any(map(is_image_name, cells)):
        raise ValueError(cells)
    return (
        f"{name}/{name}_{whole_number(number):04d}.jpg",
        f"{other_name}/{other_name}_{whole_number(other_number):04d}.jpg",
        mated,
    )


def _lfw(source: Source, lines: list[Row]) -> PairList:
    """The header gives the folds and the mated pairs in each. A development list gives only the latter."""
    start = next((at for at, (_, cells) in enumerate(lines) if _parses(_lfw_pair, cells)), 0)
    above = lines[start - 1][1] if start else []
    header = (
        [whole_number(cell) for cell in above] if len(above) <= 2 and all(map(is_whole_number, above)) else []
    )
    body = lines[: start - 1] + lines[start:] if header else lines
    pairs = list(parsed(source, body, _lfw_pair, "name number number` or `name number name number"))
    fold_count, per_class = (1, *header)[-2:] if header else (1, len(pairs) / 2)
    if 2 * fold_count * per_class != len(pairs) or fold_count < 1:
        raise InvalidInputError(
            f"{source.name} has {len(pairs):,} pairs, but its header promises "
            f"{2 * fold_count * per_class:,}. "
            "Download it again, or correct the header."
        )
    folds = 1 + np.arange(len(pairs)) // int(2 * per_class) if fold_count > 1 else None
    return _pair_list(source, "lfw", pairs, folds, not_identity="/.*")


def _tagged_image(cells: list[str]) -> tuple[str, int]:
    name, tag = " ".join(cells[:-1]), whole_number(cells[-1])
    if sum(map(is_image_name, cells)) != 1 or not is_image_name(name) or tag < 0:
        raise ValueError(cells)
    return name, tag


def _two_lines_a_pair(source: Source, lines: list[Row]) -> PairList:
    """A tag of 0 means non-mated. CALFW tags its mated pairs with their fold, and CPLFW with 1."""
    names, listed_tags = zip(*parsed(source, lines, _tagged_image, "file number"), strict=True)
    tags = np.array(listed_tags)
    if len(uneven := np.flatnonzero(tags[:-1:2] != tags[1::2])) or len(tags) % 2:
        number = lines[-len(tags) :][2 * uneven[0] if len(uneven) else -1][0]
        raise InvalidInputError(
            f"{source.name}, line {number:,}: two lines make a pair and must have the same number, but this "
            "one has no such partner. If this is a list of images and identities, it is not a pair list."
        )
    tags = tags[::2]
    mated, folds = tags > 0, tags.copy()
    # Pairs that carry no fold are shared out in order, each class on its own.
    is_calfw = tags.max() > 1
    numbers = (
        np.unique(tags[mated]) if is_calfw else 1 + np.arange(max(1, min(10, mated.sum(), (~mated).sum())))
    )
    for unnumbered in (~mated,) if is_calfw else (mated, ~mated):
        for number, block in zip(
            numbers, np.array_split(np.flatnonzero(unnumbered), len(numbers)), strict=True
        ):
            folds[block] = number
    pairs = list(zip(names[::2], names[1::2], mated.tolist(), strict=True))
    return _pair_list(source, "calfw" if is_calfw else "cplfw", pairs, folds, _NUMBERED)

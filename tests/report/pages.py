"""Names that would be markup somewhere, and ways to look inside a page."""

from facegauge.report.content import SideBySide, Views
from facegauge.report.study import study_page

ODD_MODELS = [
    "</script><img src=x onerror=alert(1)>",
    '<a href="x">link</a> & <b>co</b>',
    r"$\frac{1$ 50%_#{x}^~\input",
    "%{x} {{ 7 * 7 }} it's",
    "=1+1",
    "[_émile]",
]
ODD_REAL, ODD_SYNTHETIC = "<i>real</i> $1$", "../<br>'syn' %{y}"


def blocks(out):
    def flat(blocks):
        for block in blocks:
            yield from flat(block.blocks) if isinstance(block, SideBySide) else [block]

    return list(flat(block for section in study_page(out).sections for block in section.blocks))


def exhibit(blocks, name, *labels):
    """The exhibit of that name at these settings of its menus, or at its first."""
    for block in blocks:
        for key, each in block.exhibits.items() if isinstance(block, Views) else [((), block)]:
            if getattr(each, "name", "") == name and key[: len(labels)] == labels:
                return each
    raise LookupError(name)


def cells(table):
    return {row[0].text: dict(zip(table.columns, row, strict=True)) for row in table.rows}


def words(blocks):
    """The paragraphs and statements, as one text."""
    parts = [getattr(block, "text", "") for block in blocks]
    parts += [f"{point.opening} {point.text}" for block in blocks for point in getattr(block, "points", [])]
    return " ".join(parts)

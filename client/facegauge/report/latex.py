"""A table as LaTeX, for a document that loads booktabs and graphicx."""

from facegauge.report.cells import Cell
from facegauge.report.content import Table
from facegauge.report.page import text_columns

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # After a row's end, these would be read as its options.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\r": " ",
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": "--",
        "\N{PLUS-MINUS SIGN}": r"$\pm$",
        "\N{GREEK SMALL LETTER RHO}": r"$\rho$",
        "\N{PRIME}": "$'$",
        "\N{DAGGER}": r"\dag{}",
        "\N{DOUBLE DAGGER}": r"\ddag{}",
    }
)
_LONG_TEXT = 70


def latex_table(table: Table, label: str) -> str:
    columns = zip(text_columns(table), zip(*table.rows, strict=True), strict=True)
    alignment = "".join(
        "p{9cm}" if any(len(cell.text) > _LONG_TEXT for cell in cells) else "l" if is_text else "r"
        for is_text, cells in columns
    )
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_plain(table.title)}. {_plain(table.caption)}}}",
        rf"\label{{tab:{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(map(_plain, table.columns)) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    return text.translate(_ESCAPES)


def _cell(cell: Cell) -> str:
    text = rf"\textbf{{{_plain(cell.text)}}}" if cell.bold else _plain(cell.text)
    if cell.marks:
        text += rf"\textsuperscript{{{_plain(cell.marks)}}}"
    return rf"{text} {{\scriptsize ({_plain(cell.detail)})}}" if cell.detail else text

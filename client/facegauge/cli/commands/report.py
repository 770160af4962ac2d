from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


class FigureFormat(StrEnum):
    PDF = "pdf"
    SVG = "svg"


@app.command()
def report(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The --out folder of `run`, `analyze` or `train`.")
    ],
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write tables here as LaTeX and CSV, and figures as files."),
    ] = None,
    figures: Annotated[FigureFormat, typer.Option(help="The format of exported figures.")] = FigureFormat.PDF,
    every_view: Annotated[
        bool, typer.Option("--every-view", help="Export each figure for every setting of its menus.")
    ] = False,
) -> None:
    """Write a folder's report.html again, and export its tables and figures."""
    from facegauge.report.page import write_page
    from facegauge.report.study import REPORT_FILE, study_page
    from facegauge.training.records import SWEEP_FILE
    from facegauge.training.report.page import training_page

    page = training_page(folder) if (folder / SWEEP_FILE).exists() else study_page(folder)
    print(f"Report: {write_page(page, folder / REPORT_FILE)}")
    if export:
        from facegauge.report.export import export_page

        print(f"Exported {len(export_page(page, export, figures, every_view))} files to {export}")

"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")]
Cache = Annotated[
    Path | None,
    typer.Option("--cache", metavar="DIR", envvar="FACEGAUGE_CACHE", help="Default: your user cache folder."),
]
Models = Annotated[
    Path | None,
    typer.Option(
        "--models", metavar="DIR", envvar="FACEGAUGE_MODELS", help="A folder of model cards and weights."
    ),
]
Pairs = Annotated[str | None, typer.Option("--pairs", metavar="FILE", help="The dataset's pair list.")]
Align = Annotated[
    str | None, typer.Option("--align", metavar="HOW", help="none (the default), resize or detect.")
]
Detector = Annotated[
    str | None, typer.Option("--detector", metavar="FILE", help="A detector's ONNX file. Default: YuNet.")
]


def _address(service: str) -> object:
    return typer.Option(
        f"--{service}",
        metavar="ADDR",
        envvar=f"FACEGAUGE_{service.upper()}",
        help=f"HOST:PORT of a running {service}. Default: run it in this process.",
    )


EmbedderAddress = Annotated[str | None, _address("embedder")]
ScorerAddress = Annotated[str | None, _address("scorer")]
AnalyzerAddress = Annotated[str | None, _address("analyzer")]

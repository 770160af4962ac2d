"""The `facegauge` program. Exit codes: 0 done, 1 some cells failed, 2 bad input."""

import logging
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from facegauge.cli import commands, connection_flags
from facegauge_common import logs
from facegauge_common.errors import FacegaugeError

BAD_INPUT = 2

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
connection_flags.add_to_commands(app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("facegauge"))
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure face recognition models, and test whether a synthetic dataset can replace real faces."""


def main() -> None:
    try:
        logs.set_up()
        app(prog_name="facegauge")
    except (FacegaugeError, OSError) as error:
        logging.error("%s", error)
        sys.exit(BAD_INPUT)

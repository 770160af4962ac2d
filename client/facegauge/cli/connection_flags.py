"""The flags of every command that can call a remote service.

Each one sets its FACEGAUGE_* variable, which is where the Python API and child processes look too.
"""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Annotated, Any

import typer

from facegauge_common import caller, logs

_SERVICES = {"embedder", "scorer", "analyzer"}

# The name of each flag and variable, with its type, placeholder and help.
_FLAGS: dict[str, tuple[type, str | None, str]] = {
    "token_file": (str, "FILE", "The services' token. FACEGAUGE_TOKEN may hold it instead."),
    "tls_ca": (str, "FILE", "Use TLS, and trust servers that this CA has signed."),
    "client_cert": (str, "FILE", "This client's certificate, for mutual TLS."),
    "client_key": (str, "FILE", "Its private key."),
    "allow_plaintext_token": (bool, None, "Send the token beyond loopback without TLS."),
    "deadline": (int, "SECONDS", f"The longest that one call may take. Default: {caller.DEADLINE_SECONDS}."),
    "patience": (int, "SECONDS", f"How long to retry a service. Default: {caller.PATIENCE_SECONDS}."),
    "calls": (int, "N", f"Calls to remote embedders at once. Default: {caller.CALLS_AT_ONCE}."),
    "run_id": (str, "ID", "Names this run in every service's log. Default: a random one."),
    "log_format": (str, "FORMAT", "text (the default) or json."),
}


def add_to_commands(app: typer.Typer) -> None:
    """Those that take the address of a service."""
    for command in app.registered_commands:
        if command.callback and _SERVICES & inspect.signature(command.callback).parameters.keys():
            command.callback = _with_flags(command.callback)
    for group in app.registered_groups:
        if group.typer_instance:
            add_to_commands(group.typer_instance)


def _with_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(command)
    def with_flags(**arguments: Any) -> Any:
        for name in _FLAGS:
            value = arguments.pop(name)
            if value is not None and value is not False:
                os.environ[f"FACEGAUGE_{name.upper()}"] = str(value)
        logs.set_up()
        return command(**arguments)

    own = inspect.signature(command, eval_str=True)
    with_flags.__signature__ = own.replace(  # type: ignore[attr-defined]
        parameters=[*own.parameters.values(), *map(_parameter, _FLAGS)]
    )
    return with_flags


def _parameter(name: str) -> inspect.Parameter:
    kind, placeholder, explanation = _FLAGS[name]
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        metavar=placeholder,
        envvar=f"FACEGAUGE_{name.upper()}",
        help=explanation,
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )

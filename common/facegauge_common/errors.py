"""The errors that users can act on. Each message names the thing, the cause and the next step."""

import difflib
from collections.abc import Iterable, Sequence


class FacegaugeError(Exception):
    """Shown as a short message with no traceback, and the same whether a service is embedded or remote."""


class InvalidInputError(FacegaugeError):
    """A file, option or request that cannot be used."""


class NotFoundError(FacegaugeError):
    """A file, model or detector that is not there."""


class LimitError(FacegaugeError):
    """Input past a stated limit."""


class ModelError(FacegaugeError):
    """A model that does not load, or whose output cannot be used."""


class UnavailableError(FacegaugeError):
    """A service that is down. The call may succeed later."""


class BusyError(UnavailableError):
    """A service whose queue is full."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence with a leading space that offers the nearest choice, or nothing if none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown

"""Finds a network's tensors in a checkpoint, and accepts nothing short of an exact fit."""

from collections import Counter
from collections.abc import Collection, Mapping

import torch
from torch import nn

from facegauge_common.errors import ModelError, some_of
from facegauge_embedder.checkpoints.reading import State


def network_state(
    states: Mapping[str, State], keys: Collection[str], subject: str
) -> tuple[State, list[str]]:
    """The tensors under the prefix that has most of `keys`, and the other keys of the same dict."""
    votes = Counter(
        (place, key[:start])
        for place, state in states.items()
        for key in state
        for start in (0, *(index + 1 for index, letter in enumerate(key) if letter == "."))
        if key[start:] in keys
    )
    if not votes:
        found = [place + key for place, state in states.items() for key in state]
        raise ModelError(
            f"{subject}: it has none of the keys, such as {next(iter(keys))}. It has {some_of(found, 3)}. "
            "Check the card's `architecture`."
        )
    most = max(votes.values())
    (place, prefix), *rivals = [where for where, count in votes.items() if count == most]
    state = _under(states[place], prefix)
    if most == len(keys):
        for rival_place, rival_prefix in rivals:
            rival = _under(states[rival_place], rival_prefix)
            if not all(torch.equal(state[key], rival[key]) for key in keys):
                raise ModelError(
                    f"{subject}: it holds two such networks, '{(place + prefix).rstrip('.')}' and "
                    f"'{(rival_place + rival_prefix).rstrip('.')}'. Save the one you mean by itself."
                )
    return state, [key for key in states[place] if not key.startswith(prefix)]


def _under(state: State, prefix: str) -> State:
    return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}


def needed_keys(network: nn.Module) -> dict[str, torch.Size]:
    """Keys and shapes, less batch norm's step counters: they change nothing, and old files have none."""
    return {key: value.shape for key, value in network.state_dict().items() if not _is_counter(key)}


def _is_counter(key: str) -> bool:
    return key.endswith("num_batches_tracked")


def load_strictly(network: nn.Module, state: State, unused: tuple[str, ...], subject: str) -> None:
    shapes = needed_keys(network)
    given = {key: value for key, value in state.items() if not (key.startswith(unused) or _is_counter(key))}
    faults = {
        "Missing": [key for key in shapes if key not in given],
        "Unexpected": [key for key in given if key not in shapes],
        "Wrong shape": [
            f"{key} is {list(value.shape)}, not {list(shapes[key])}"
            for key, value in given.items()
            if key in shapes and value.shape != shapes[key]
        ],
    }
    if any(faults.values()):
        listed = " ".join(f"{fault}: {some_of(keys, 3)}." for fault, keys in faults.items() if keys)
        raise ModelError(f"{subject}. {listed} Check the card's `architecture`.")
    network.load_state_dict(network.state_dict() | given)

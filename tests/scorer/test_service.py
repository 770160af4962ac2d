"""The scorer as other programs call it: with messages of their own."""

import contextlib
import json
import random
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict

from facegauge import connect
from facegauge_common.errors import FacegaugeError, InvalidInputError, LimitError
from facegauge_common.tensors import encode
from facegauge_common.v1 import scorer_pb2 as pb
from facegauge_scorer import limits

README = (Path(__file__).parents[2] / "services/scorer/README.md").read_text()
# Each is a command, and a part of its answer.
EXAMPLES = [
    (shlex.split(command.replace("\\\n", " ")), json.loads(answer))
    for command, answer in re.findall(r"```sh\n(grpcurl .*?)```\s+```json\n(.*?)```", README, re.DOTALL)
]
PAIRS = {"scores": {"values": [0.9, 0.1]}, "mated": {"values": [1, 0]}}
ONE_ROW = {"shape": [1, 2], "values": [1, 0]}


def method_of(command):
    return command[-1].rpartition("/")[2]


def call(scorer, method, *messages):
    requests = [ParseDict(message, getattr(pb, f"{method}Request")()) for message in messages]
    answer = getattr(scorer, method)(requests[0] if method == "CompareModels" else iter(requests))
    return list(answer) if method in ("ScorePairs", "PoolTemplates") else answer


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        rest = iter(whole)
        return all(any(holds(item, wanted) for item in rest) for wanted in part)
    return whole == (pytest.approx(part, abs=1e-4) if isinstance(part, float) else part)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
@pytest.mark.parametrize(
    ("command", "expected"), EXAMPLES, ids=[method_of(command) for command, _ in EXAMPLES]
)
def test_the_readmes_examples_give_their_answers(scorer_server, command, expected):
    command = [scorer_server.address if word == "localhost:50052" else word for word in command]
    answer = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    assert holds(answer, expected), answer


def test_the_readme_shows_every_call_and_states_every_limit():
    methods = pb.DESCRIPTOR.services_by_name["ScorerService"].methods_by_name
    assert {method_of(command) for command, _ in EXAMPLES} == set(methods)
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            assert f"| {limit.what} | {limit.most:,} |".lower() in README.lower()


@pytest.mark.parametrize("method", ["ScorePairs", "PoolTemplates", "Verify", "VerifyGroups", "Identify"])
@pytest.mark.parametrize("messages", [[], [{}]])
def test_an_empty_call_is_refused(scorer, method, messages):
    with pytest.raises(InvalidInputError):
        call(scorer, method, *messages)


def test_fields_that_come_too_late_are_refused_not_ignored(scorer):
    with pytest.raises(InvalidInputError, match="first message only"):
        call(scorer, "Verify", {"pairs": PAIRS}, {"options": {"convention": "insightface"}})
    with pytest.raises(InvalidInputError, match="`faceness` came after"):
        call(
            scorer,
            "PoolTemplates",
            {"templates": {"values": [1]}, "embeddings": ONE_ROW},
            {"faceness": {"values": [1]}},
        )


def test_requests_past_a_limit_are_refused(scorer):
    with pytest.raises(LimitError, match="resamples"):
        call(scorer, "Verify", {"pairs": PAIRS, "options": {"intervals": {"resamples": 10**6}}})
    with pytest.raises(LimitError, match="dimensions"):
        call(scorer, "ScorePairs", {"embeddings": {"shape": [1, 20_000], "values": [1] * 20_000}})
    many = {"scores": {"values": list(range(200))}, "mated": {"values": [0, 1] * 100}}
    with pytest.raises(LimitError, match="folds"):
        call(scorer, "Verify", {"pairs": many, "folds": many["scores"]})


def test_an_endless_stream_is_stopped_at_the_limit():
    chunk = pb.VerifyRequest(pairs=pb.ScoredPairs(mated=encode(np.zeros(1 << 20, np.bool_))))
    with pytest.raises(LimitError, match="50,000,000 pairs"):
        connect.scorer().Verify(iter(lambda: chunk, None))


def damaged(value, chance):
    """The same message with some fields or elements dropped, and some numbers made awkward."""
    if isinstance(value, dict):
        return {key: damaged(each, chance) for key, each in value.items() if chance.random() > 0.04}
    if isinstance(value, list):
        return [damaged(each, chance) for each in value if chance.random() > 0.002]
    if chance.random() > 0.04 or not isinstance(value, int | float):
        return value
    return chance.choice(
        [0, -1, 1, 2, 2**31 - 1]
        if isinstance(value, int)
        else [0, -1, 1e-320, 1e29, 1e308, "NaN", "Infinity"]
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", [command for command, _ in EXAMPLES], ids=method_of)
def test_a_damaged_request_is_answered_or_refused(command):
    message, chance, refused = json.loads(command[command.index("-d") + 1]), random.Random(0), 300
    for _ in range(300):
        with contextlib.suppress(FacegaugeError):
            call(connect.scorer(), method_of(command), damaged(message, chance))
            refused -= 1
    assert 0 < refused < 300

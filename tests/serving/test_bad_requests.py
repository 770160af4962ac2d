"""Damaged and oversized requests, sent to every call."""

import copy
import math
import random

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor as Field

from facegauge import connect
from facegauge_common.errors import LimitError
from facegauge_common.server import MAX_REQUEST_BYTES
from facegauge_common.v1 import embedder_pb2
from tests.serving.examples import SERVICES
from tests.serving.watching import code_of

METHODS = [method.name for service in SERVICES.values() for method in service.methods]
CLEAN = {"OK", "INVALID_ARGUMENT", "NOT_FOUND", "OUT_OF_RANGE", "FAILED_PRECONDITION"}

_FLOATS = [0, -1, 0.5, 2, 1e-300, 3e38, math.nan, math.inf, -math.inf]
_EXTREMES = {
    Field.CPPTYPE_BOOL: [True, False],
    Field.CPPTYPE_DOUBLE: [*_FLOATS, 1e308],
    Field.CPPTYPE_FLOAT: _FLOATS,
    Field.CPPTYPE_ENUM: [-1, *range(8)],
    Field.CPPTYPE_INT32: [0, 1, 2, -1, 2**31 - 1],
    Field.CPPTYPE_INT64: [0, 1, 2, -1, 2**31 - 1, 2**63 - 1, -(2**63)],
    Field.CPPTYPE_UINT32: [0, 1, 2**32 - 1],
    Field.CPPTYPE_UINT64: [0, 2**64 - 1],
    Field.CPPTYPE_STRING: ["", "a", "\0", "é\n" * 20_000],
}


def change_a_field(message, chance):
    """Any field at any depth, set or not, gets an extreme value, or is cleared, cut or repeated."""
    if not message.DESCRIPTOR.fields:
        return
    field = chance.choice(list(message.DESCRIPTOR.fields))
    value = getattr(message, field.name)
    if chance.random() < 0.1 or (field.message_type and field.message_type.GetOptions().map_entry):
        message.ClearField(field.name)
    elif field.is_repeated and value and chance.random() < 0.3:
        value.pop() if chance.random() < 0.5 else value.append(copy.copy(value[0]))
    elif field.message_type:
        change_a_field(chance.choice(value or [value.add()]) if field.is_repeated else value, chance)
    elif field.type == Field.TYPE_BYTES:
        size = len(value)
        choices = [value[: size // 2], value * 2, bytes(size), b"\xff" * size, chance.randbytes(size)]
        setattr(message, field.name, chance.choice(choices))
    elif not field.is_repeated:
        setattr(message, field.name, chance.choice(_EXTREMES[field.cpp_type]))
    elif value:
        value[chance.randrange(len(value))] = chance.choice(_EXTREMES[field.cpp_type])
    else:
        value.append(chance.choice(_EXTREMES[field.cpp_type]))


def damaged(example, chance):
    """The bytes of its messages."""
    messages = copy.deepcopy(example.messages)
    for _ in range(chance.randint(1, 3)):
        change_a_field(chance.choice(messages), chance)
    payloads = [message.SerializeToString() for message in messages]
    first, place = payloads[0], chance.randint(0, len(payloads[0]))
    broken = [[], payloads * 2, [first[:place]], [first[:place] + chance.randbytes(2) + first[place + 2 :]]]
    return chance.choice(broken) if chance.random() < 0.25 else payloads


@pytest.mark.parametrize("count", [60, pytest.param(1500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("method", METHODS)
def test_a_damaged_request_gets_an_answer_or_a_clean_refusal(servers, examples, method, count):
    example = examples[method]
    channel = grpc.insecure_channel(servers[example.service].address)
    for seed in range(count):
        call = example.start(channel, damaged(example, random.Random(seed)))
        assert code_of(call) in CLEAN, (seed, call.details())
    assert code_of(example.start(channel)) == "OK"


@pytest.mark.parametrize("method", METHODS)
def test_bytes_that_are_no_message_are_invalid(servers, examples, method):
    example = examples[method]
    call = example.start(grpc.insecure_channel(servers[example.service].address), [b"\xff" * 20])
    assert code_of(call) == "INVALID_ARGUMENT"
    assert example.descriptor.input_type.full_name in call.details()


@pytest.mark.parametrize("method", ["Embed", "Verify", "Correlate"])
def test_an_oversized_message_is_refused(servers, examples, method):
    example = examples[method]
    channel = grpc.insecure_channel(servers[example.service].address)
    call = example.start(channel, [bytes(MAX_REQUEST_BYTES + 1)])
    assert code_of(call) == "RESOURCE_EXHAUSTED"
    assert str(MAX_REQUEST_BYTES) in call.details()
    assert code_of(example.start(channel)) == "OK"


def test_the_client_does_not_take_an_oversized_message_for_a_busy_server(servers):
    with pytest.raises(LimitError, match="too large"):
        connect.embedder(servers["embedder"].address).Embed(
            embedder_pb2.EmbedRequest(images=[{"data": bytes(MAX_REQUEST_BYTES)}])
        )

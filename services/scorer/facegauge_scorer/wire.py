"""Records as messages, and back. A record and its message have the same fields."""

import dataclasses
from typing import Any, TypeVar

from google.protobuf.message import Message

from facegauge_scorer import records

AnyMessage = TypeVar("AnyMessage", bound=Message)
Record = TypeVar("Record")


def to_message(record: object, message_type: type[AnyMessage]) -> AnyMessage:
    return message_type(**_plain(record))


def to_record(message: Message, record_type: type[Record]) -> Record:
    values = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        nested = getattr(records, field.message_type.name) if field.message_type else None
        if field.is_repeated:
            value = tuple(to_record(item, nested) for item in value) if nested else tuple(value)
        elif field.has_presence and not message.HasField(field.name):
            value = None
        elif nested:
            value = to_record(value, nested)
        values[field.name] = value
    return record_type(**values)


def _plain(value: Any) -> Any:
    """Like dataclasses.asdict, which is slow because it copies every number of a curve."""
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and value and dataclasses.is_dataclass(value[0]):
        return [_plain(item) for item in value]
    return value

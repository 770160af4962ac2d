"""Write docs/api.md from the .proto files, or with --check fail if the committed page differs."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

ROOT = Path(__file__).parent.parent
PROTOS = ROOT / "protos"
PAGE = ROOT / "docs" / "api.md"

_PACKAGE = ".facegauge.v1."
_ORDER = ["common", "embedder", "scorer", "analyzer"]
_INTRODUCTION = """\
# API reference

The gRPC package `facegauge.v1`. `make api-docs` writes this page from [the protos](../protos/facegauge/v1).
[Serving](serving.md) has credentials, limits and example clients.
"""

# The field numbers and positions that lead from a file to one of its parts.
Place = tuple[int, ...]


class FileReference:
    def __init__(self, file: FileDescriptorProto) -> None:
        self._file = file
        self._comments = {tuple(each.path): each.leading_comments for each in file.source_code_info.location}

    def blocks(self) -> Iterator[str]:
        file = self._file
        yield f"## {Path(file.name).name}"
        yield self._prose((file.SYNTAX_FIELD_NUMBER,))
        for index, service in enumerate(file.service):
            place = (file.SERVICE_FIELD_NUMBER, index)
            rows = [
                [
                    f"`{method.name}`",
                    "stream of " * method.client_streaming + _link(method.input_type),
                    "stream of " * method.server_streaming + _link(method.output_type),
                    self._cell((*place, service.METHOD_FIELD_NUMBER, number)),
                ]
                for number, method in enumerate(service.method)
            ]
            yield from self._section(service.name, place, ["Call", "Takes", "Gives", "What it does"], rows)
        for index, message in enumerate(file.message_type):
            yield from self._message(message, message.name, (file.MESSAGE_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(file.enum_type):
            yield from self._enum(enum, enum.name, (file.ENUM_TYPE_FIELD_NUMBER, index))

    def _message(self, message: DescriptorProto, name: str, place: Place) -> Iterator[str]:
        rows = [
            [
                f"`{field.name}`",
                _type(field, message),
                self._cell((*place, message.FIELD_FIELD_NUMBER, index)),
            ]
            for index, field in enumerate(message.field)
        ]
        yield from self._section(name, place, ["Field", "Type", "Meaning"], rows)
        for index, nested in enumerate(message.nested_type):
            if not nested.options.map_entry:
                inner = (*place, message.NESTED_TYPE_FIELD_NUMBER, index)
                yield from self._message(nested, f"{name}.{nested.name}", inner)
        for index, enum in enumerate(message.enum_type):
            yield from self._enum(
                enum, f"{name}.{enum.name}", (*place, message.ENUM_TYPE_FIELD_NUMBER, index)
            )

    def _enum(self, enum: EnumDescriptorProto, name: str, place: Place) -> Iterator[str]:
        rows = [
            [f"`{value.name}`", self._cell((*place, enum.VALUE_FIELD_NUMBER, index))]
            for index, value in enumerate(enum.value)
        ]
        return self._section(name, place, ["Value", "Meaning"], rows)

    def _section(
        self, name: str, place: Place, header: list[str], rows: Sequence[list[str]]
    ) -> Iterator[str]:
        yield f"### {name}"
        yield self._prose(place)
        if rows:
            yield "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])

    def _prose(self, place: Place) -> str:
        """Indented lines are a table made of spaces, so they become a code block."""
        text = re.sub(r"(?m)^ ", "", self._comments.get(place, ""))
        return re.sub(r"(?m)(^  .*\n)+", "\n```\n\\g<0>```\n", text).strip()

    def _cell(self, place: Place) -> str:
        return " ".join(self._comments.get(place, "").split()).replace("|", r"\|")


def _link(type_name: str) -> str:
    name = type_name.removeprefix(_PACKAGE)
    return f"[{name}](#{name.replace('.', '').lower()})"


def _type(field: FieldDescriptorProto, message: DescriptorProto) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{entry.name}"):
            return f"map of {' to '.join(_type(part, entry) for part in entry.field)}"
    name = _link(field.type_name) if field.type_name else field.Type.Name(field.type)[len("TYPE_") :].lower()
    if field.proto3_optional:
        return f"optional {name}"
    if field.HasField("oneof_index"):
        return f"{name}, one of `{message.oneof_decl[field.oneof_index].name}`"
    return f"repeated {name}" if field.label == field.LABEL_REPEATED else name


def generate() -> str:
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"-I{PROTOS}", "--include_source_info", f"--descriptor_set_out={folder}/api"]
        subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", *flags, *PROTOS.rglob("*.proto")], check=True
        )
        files = {
            Path(file.name).stem: file
            for file in FileDescriptorSet.FromString(Path(folder, "api").read_bytes()).file
        }
    names = [*_ORDER, *sorted(files.keys() - set(_ORDER))]
    blocks = [block for name in names for block in FileReference(files[name]).blocks() if block]
    return _INTRODUCTION + "\n" + "\n\n".join(blocks) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        PAGE.write_text(generate(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != generate():
        sys.exit("docs/api.md is out of date. Run `make api-docs`.")


if __name__ == "__main__":
    main()

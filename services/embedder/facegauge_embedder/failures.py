"""Why one image has no embedding. The rest of its batch goes on."""

from facegauge_common.v1 import embedder_pb2 as pb


class ImageError(Exception):
    kind: pb.FailureKind.ValueType

    def at(self, index: int) -> pb.ImageFailure:
        return pb.ImageFailure(index=index, kind=self.kind, reason=str(self))


class UnreadableError(ImageError):
    kind = pb.FAILURE_KIND_UNREADABLE


class NotAlignedError(ImageError):
    kind = pb.FAILURE_KIND_NOT_ALIGNED


class NoFaceError(ImageError):
    kind = pb.FAILURE_KIND_NO_FACE


class BadOutputError(ImageError):
    kind = pb.FAILURE_KIND_BAD_OUTPUT

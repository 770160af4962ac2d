"""What the embedder's service object and its stub have in common."""

from typing import Protocol

from facegauge_common.v1 import embedder_pb2 as pb


class Embedder(Protocol):
    def ListModels(self, request: pb.ListModelsRequest, /) -> pb.ListModelsResponse: ...

    def GetModel(self, request: pb.GetModelRequest, /) -> pb.GetModelResponse: ...

    def GetAlignment(self, request: pb.GetAlignmentRequest, /) -> pb.GetAlignmentResponse: ...

    def Embed(self, request: pb.EmbedRequest, /) -> pb.EmbedResponse: ...

    def Align(self, request: pb.AlignRequest, /) -> pb.AlignResponse: ...

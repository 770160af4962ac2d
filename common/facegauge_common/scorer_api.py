"""What the scorer's service object and its stub have in common."""

from collections.abc import Iterator
from typing import Protocol

from facegauge_common.v1 import scorer_pb2 as pb


class Scorer(Protocol):
    def ScorePairs(self, requests: Iterator[pb.ScorePairsRequest], /) -> Iterator[pb.ScorePairsResponse]: ...

    def PoolTemplates(
        self, requests: Iterator[pb.PoolTemplatesRequest], /
    ) -> Iterator[pb.PoolTemplatesResponse]: ...

    def Verify(self, requests: Iterator[pb.VerifyRequest], /) -> pb.VerifyResponse: ...

    def VerifyGroups(self, requests: Iterator[pb.VerifyGroupsRequest], /) -> pb.VerifyGroupsResponse: ...

    def Identify(self, requests: Iterator[pb.IdentifyRequest], /) -> pb.IdentifyResponse: ...

    def CompareModels(self, request: pb.CompareModelsRequest, /) -> pb.CompareModelsResponse: ...

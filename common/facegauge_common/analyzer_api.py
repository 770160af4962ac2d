"""What the analyzer's service object and its stub have in common."""

import unicodedata
from collections.abc import Iterator
from typing import Protocol

from facegauge_common.v1 import analyzer_pb2 as pb
from facegauge_common.v1 import audit_pb2

DEFAULT_MARGIN = 0.05


class Analyzer(Protocol):
    def Correlate(self, request: pb.CorrelateRequest, /) -> pb.CorrelateResponse: ...

    def Screen(self, request: pb.ScreenRequest, /) -> pb.ScreenResponse: ...

    def Judge(self, request: pb.JudgeRequest, /) -> pb.JudgeResponse: ...

    def Stress(self, request: pb.StressRequest, /) -> pb.StressResponse: ...

    def Estimate(self, request: pb.EstimateRequest, /) -> pb.EstimateResponse: ...

    def CompareFeatures(
        self, requests: Iterator[pb.CompareFeaturesRequest], /
    ) -> pb.CompareFeaturesResponse: ...

    def MatchIdentities(
        self, requests: Iterator[audit_pb2.MatchIdentitiesRequest], /
    ) -> audit_pb2.MatchIdentitiesResponse: ...

    def AuditPairs(
        self, requests: Iterator[audit_pb2.AuditPairsRequest], /
    ) -> audit_pb2.AuditPairsResponse: ...


def name_key(name: str) -> str:
    """What is left of a name without case and punctuation, so that `agedb_30` is `AgeDB-30`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold())) or name


def training_keys(trained_on: str) -> set[str]:
    """The keys of a model's training sets, which are joined by "+"."""
    return {name_key(name) for name in [trained_on, *trained_on.split("+")]}

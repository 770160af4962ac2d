"""A small valid request for every call of the API, and one way to send any of them."""

from dataclasses import dataclass

import numpy as np
from google.protobuf.message import Message

from facegauge import connect
from facegauge_common.tensors import encode
from facegauge_common.v1 import analyzer_pb2, audit_pb2, embedder_pb2, scorer_pb2
from tests import toys

SERVICES = {
    "embedder": embedder_pb2.DESCRIPTOR.services_by_name["EmbedderService"],
    "scorer": scorer_pb2.DESCRIPTOR.services_by_name["ScorerService"],
    "analyzer": analyzer_pb2.DESCRIPTOR.services_by_name["AnalyzerService"],
}


@dataclass
class Example:
    service: str
    method: str
    messages: list[Message]

    @property
    def descriptor(self):
        return SERVICES[self.service].methods_by_name[self.method]

    def answer_of(self, service):
        """From a service object or a stub."""
        request = iter(self.messages) if self.descriptor.client_streaming else self.messages[0]
        answer = getattr(service, self.method)(request)
        answers = answer if self.descriptor.server_streaming else [answer]
        return [each.SerializeToString(deterministic=True) for each in answers]

    def start(self, channel, payloads=None, **options):
        """As another system would call, in bytes. The result can be iterated or cancelled."""
        if payloads is None:
            payloads = [message.SerializeToString() for message in self.messages]
        path = f"/{SERVICES[self.service].full_name}/{self.method}"
        return channel.stream_stream(path)(iter(payloads), **options)


def examples():
    """By method. The embedder needs a model named m0."""
    return {each.method: each for each in (*_embedder(), *_scorer(), *_analyzer())}


def _embedder():
    pb, model = embedder_pb2, {"name": "m0"}
    images = [{"data": toys.encoded(toys.blocks(seed))} for seed in range(4)]
    resize = {"mode": pb.ALIGN_MODE_RESIZE}
    requests = {
        "ListModels": pb.ListModelsRequest(),
        "GetModel": pb.GetModelRequest(model=model),
        "GetAlignment": pb.GetAlignmentRequest(alignment=resize),
        "Embed": pb.EmbedRequest(models=[model], images=images, views=[pb.VIEW_FUSED]),
        "Align": pb.AlignRequest(images=images, alignment=resize),
    }
    return [Example("embedder", method, [request]) for method, request in requests.items()]


def _scorer():
    pb, random = scorer_pb2, np.random.default_rng(0)
    rows, mated = np.arange(40), np.arange(200) % 2
    embeddings = encode(random.normal(size=(40, 8)).astype(np.float32))
    intervals = {"resamples": 100, "keep_deviations": True}
    faces = {"embeddings": embeddings, "identities": encode(rows // 2)}

    def pairs():
        return {"scores": encode(np.tanh(random.normal(mated))), "mated": encode(mated)}

    def measured(name):
        request = pb.VerifyRequest(pairs=pairs(), options={"intervals": intervals})
        answer = connect.scorer().Verify(iter([request]))
        return {
            "name": name,
            "measurement": answer.measurements[0],
            "interval_method": answer.interval_method,
        }

    requests = {
        "ScorePairs": pb.ScorePairsRequest(
            embeddings=embeddings, first=encode(rows), second=encode(rows[::-1])
        ),
        "PoolTemplates": pb.PoolTemplatesRequest(templates=encode(rows // 4), embeddings=embeddings),
        "Verify": pb.VerifyRequest(pairs=pairs(), options={"intervals": intervals}),
        "VerifyGroups": pb.VerifyGroupsRequest(
            pairs=pairs(),
            groups=encode(np.arange(200) // 100),
            options={"group_names": ["a", "b"], "fmr": 0.1, "intervals": intervals},
        ),
        "Identify": pb.IdentifyRequest(probes=faces, gallery=faces, intervals=intervals),
        "CompareModels": pb.CompareModelsRequest(models=[measured("a"), measured("b")]),
    }
    return [Example("scorer", method, [request]) for method, request in requests.items()]


def result_table(models, datasets, prefix="m"):
    random = np.random.default_rng(0)
    quality = random.uniform(0.8, 0.95, models)
    return analyzer_pb2.ResultTable(
        models=[{"name": f"{prefix}{index}"} for index in range(models)],
        datasets=[
            {"name": f"d{index}", "real": index % 2 == 0, "scores": quality + random.uniform(0, 0.04, models)}
            for index in range(datasets)
        ],
    )


def _analyzer():
    pb, table, resampling = analyzer_pb2, result_table(12, 4), {"resamples": 100}
    features = np.random.default_rng(0).normal(size=(2, 30, 4))
    rows, scores = np.arange(30), np.random.default_rng(0).normal(np.arange(30) % 2)
    requests = {
        "MatchIdentities": [
            audit_pb2.MatchIdentitiesRequest(
                identity_count=10, embeddings=encode(features[0]), identities=encode(rows // 3)
            )
        ],
        "AuditPairs": [audit_pb2.AuditPairsRequest(mated=encode(rows % 2), model="a", scores=encode(scores))],
        "Correlate": [pb.CorrelateRequest(table=table, resampling=resampling)],
        "Screen": [pb.ScreenRequest(tables=[table])],
        "Judge": [pb.JudgeRequest(table=table, resampling=resampling)],
        "Stress": [pb.StressRequest(table=table)],
        "Estimate": [pb.EstimateRequest(calibration=table, targets=result_table(2, 4, "new"))],
        "CompareFeatures": [
            pb.CompareFeaturesRequest(dataset=name, features=encode(rows))
            for name, rows in zip("ab", features, strict=True)
        ],
    }
    return [Example("analyzer", method, messages) for method, messages in requests.items()]

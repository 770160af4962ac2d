"""What can be seen of a server from outside."""

import time
from contextlib import suppress
from http.client import HTTPConnection

import grpc
from prometheus_client.parser import text_string_to_metric_families


def get(address, path):
    connection = HTTPConnection(address, timeout=60)
    try:
        connection.request("GET", path)
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def samples(address):
    return [
        sample
        for family in text_string_to_metric_families(get(address, "/metrics"))
        for sample in family.samples
    ]


def metric(server, name, **labels):
    """The sum of the series that have these labels."""
    return sum(
        sample.value
        for sample in samples(server.metrics)
        if sample.name == name and labels.items() <= sample.labels.items()
    )


def eventually(condition, seconds=120, pause=0.03):
    """The first true value. The time only bounds a failure."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(pause)
    return value


def code_of(call):
    with suppress(grpc.RpcError):
        list(call)
    return call.code().name

import os
import socket

import grpc
import pytest

from facegauge import connect
from facegauge_common.addresses import Address
from facegauge_common.credentials import read_token
from facegauge_common.errors import FacegaugeError, InvalidInputError
from facegauge_common.health import is_serving
from facegauge_common.server_security import ServerSecurity
from tests.processes import facegauge, serving
from tests.serving.keys import TOKEN, make_keys
from tests.serving.watching import code_of, metric
from tests.triton.server import free_port


@pytest.fixture
def verify(examples, monkeypatch):
    """Calls a scorer with these FACEGAUGE_ variables, and checks its answer."""

    def call(address, **variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"FACEGAUGE_{name.upper()}", str(value))
            answer = examples["Verify"].answer_of(connect.scorer(address))
        assert answer == examples["Verify"].answer_of(connect.scorer())

    return call


def test_only_the_token_opens_a_server(examples, verify):
    with serving("scorer", env=os.environ | {"FACEGAUGE_TOKEN": TOKEN}) as server:
        channel = grpc.insecure_channel(server.address)
        headers = [None, "", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}"]
        calls = [example for example in examples.values() if example.service == "scorer"]
        for example in calls:
            for header in headers:
                metadata = [] if header is None else [("authorization", header)]
                assert code_of(example.start(channel, metadata=metadata)) == "UNAUTHENTICATED"
        assert metric(server, "facegauge_rpc_unauthenticated_total") == len(calls) * len(headers)
        with pytest.raises(InvalidInputError, match="needs its token"):
            connect.scorer(server.address)
        assert is_serving(Address.parse(server.address))
        verify(server.address, token=TOKEN)


def test_only_a_certificate_from_the_ca_opens_a_server(keys, tls, verify, tmp_path):
    other, probes = make_keys(tmp_path), Address("127.0.0.1", free_port())
    ours = {"tls_ca": keys / "ca.crt", "client_cert": keys / "client.crt", "client_key": keys / "client.key"}
    with serving("scorer", *tls, f"--tls-client-ca={keys}/ca.crt", f"--health={probes}") as server:
        for variables in (
            {},
            {"tls_ca": keys / "ca.crt"},
            ours | {"client_cert": other / "client.crt", "client_key": other / "client.key"},
            ours | {"tls_ca": other / "ca.crt"},
        ):
            with pytest.raises(FacegaugeError, match="If it uses TLS"):
                verify(server.address, **variables)
        assert is_serving(probes)
        with pytest.raises(InvalidInputError, match="not a facegauge scorer"):
            verify(str(probes))
        assert metric(server, "facegauge_rpc_calls_total") == 0
        verify(server.address, **ours)
        verify(f"{server.address},{server.address}", **ours)


def test_a_command_takes_its_credentials_from_flags(keys, tls, tmp_path):
    (tmp_path / "scores.csv").write_text("label,score\n" + "1,0.9\n0,0.1\n" * 20)
    with serving("scorer", *tls, f"--token-file={keys}/token") as server:
        command = [
            "metrics",
            tmp_path / "scores.csv",
            f"--scorer={server.address}",
            f"--tls-ca={keys}/ca.crt",
        ]
        assert "needs its token" in facegauge(*command, expect=2).stderr
        facegauge(*command, f"--token-file={keys}/token")
        assert metric(server, "facegauge_rpc_calls_total", code="OK") == 1


def test_serve_refuses_to_listen_beyond_loopback_without_protection(keys, tls):
    # While loopback holds the port, nothing can bind it on every address, whatever the command does.
    with socket.create_server(("127.0.0.1", 0)) as held:
        command = ["serve", "scorer", f"--listen=0.0.0.0:{held.getsockname()[1]}"]
        for flags, advice in (
            ([], "--allow-unauthenticated"),
            (tls, "--allow-unauthenticated"),
            ([f"--token-file={keys}/token"], "--allow-plaintext-token"),
        ):
            assert advice in facegauge(*command, *flags, expect=2).stderr


@pytest.mark.parametrize("address", ["0.0.0.0:1", "[::]:1", "0:1", "localhost.example:1"])
def test_what_allows_an_address_beyond_loopback(address, keys):
    """`check` only decides, and opens nothing."""
    listen, certificate = Address.parse(address), keys / "server.crt"
    for refused in (ServerSecurity(), ServerSecurity(TOKEN, allow_unauthenticated=True)):
        with pytest.raises(InvalidInputError):
            refused.check(listen)
    ServerSecurity(allow_unauthenticated=True).check(listen)
    ServerSecurity(TOKEN, allow_plaintext_token=True).check(listen)
    ServerSecurity(TOKEN, certificate).check(listen)
    ServerSecurity(certificate=certificate, client_authority=keys / "ca.crt").check(listen)


def test_a_client_keeps_its_token_off_an_unencrypted_network(monkeypatch):
    class ChannelAskedFor(Exception):
        pass

    def no_channel(*_):
        raise ChannelAskedFor

    monkeypatch.setattr(grpc, "insecure_channel", no_channel)
    monkeypatch.setenv("FACEGAUGE_TOKEN", TOKEN)
    with pytest.raises(InvalidInputError, match="--allow-plaintext-token"):
        connect.scorer("scorer.invalid:1")
    monkeypatch.setenv("FACEGAUGE_ALLOW_PLAINTEXT_TOKEN", "true")
    with pytest.raises(ChannelAskedFor):
        connect.scorer("scorer.invalid:1")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tls-cert=server.crt"], "half of a pair"),
        (["--tls-cert=server.crt", "--tls-key=client.key"], "not a certificate and its key"),
        (["--tls-cert=server.crt", "--tls-key=server.key", "--tls-client-ca=token"], "holds no certificate"),
        (["--tls-client-ca=ca.crt"], "needs TLS"),
        (["--token-file=missing"], "Cannot read missing"),
    ],
)
def test_a_server_with_unusable_credentials_does_not_start(keys, flags, cause):
    assert cause in facegauge("serve", "scorer", "--listen=0", *flags, cwd=keys, expect=2, timeout=120).stderr


def test_a_token_file_may_come_from_any_editor_but_not_be_weak(tmp_path):
    (file := tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n")
    assert read_token(file) == TOKEN
    for text in ("", "secret", f"{TOKEN}\n{TOKEN}"):
        file.write_text(text)
        with pytest.raises(InvalidInputError, match="must hold one token"):
            read_token(file)

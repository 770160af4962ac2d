import signal
import subprocess

import pytest

from facegauge import connect
from facegauge_common.retry import retried
from tests.processes import FACEGAUGE
from tests.serving.cluster import Replica, after_calls
from tests.serving.studies import DATASETS, IMAGES_EACH, MODELS
from tests.serving.watching import metric


def embed_calls(replica):
    return sum(line.get("method") == "Embed" for line in replica.log)


def test_two_embedders_share_a_study_and_either_may_be_lost(study, tmp_path):
    with (
        Replica("embedder", "--models", study.models) as one,
        Replica("embedder", "--models", study.models) as two,
    ):
        both = f"{one.address},{two.address}"
        study.run(tmp_path / "shared", tmp_path / "cache", embedder=both)
        study.assert_undisturbed(tmp_path / "shared")
        images = [metric(replica.server, "facegauge_embedder_images_total") for replica in (one, two)]
        assert sum(images) >= MODELS * DATASETS * IMAGES_EACH
        assert min(images) > sum(images) / 4

        before = embed_calls(two)
        one.on_call = lambda: one.log[-1]["method"] == "Embed" and one.server.process.kill()
        assert not study.run(tmp_path / "lost", tmp_path / "new cache", embedder=both).failed_cells
        assert one.server.process.poll() == -signal.SIGKILL
        assert embed_calls(two) > before
        study.assert_undisturbed(tmp_path / "lost")


@pytest.mark.slow
def test_a_replica_that_freezes_is_left_behind(examples):
    """As when its machine vanishes: the connection stays open, and nothing comes back."""
    example = examples["Verify"]
    with Replica("scorer") as one, Replica("scorer") as two:
        scorer = connect.scorer(f"{one.address},{two.address}")
        frozen = after_calls([one], 1, lambda: one.server.process.send_signal(signal.SIGSTOP))
        answers = [retried(example.answer_of)(scorer) for _ in range(50)]
        assert frozen.is_set()
    assert answers == [example.answer_of(connect.scorer())] * 50


def test_shards_that_run_at_once_merge_to_the_unsharded_result(study, servers, tmp_path):
    addresses = {name: server.address for name, server in servers.items()}
    command = [*FACEGAUGE, *study.arguments(tmp_path / "out", tmp_path / "cache", **addresses)]
    shards = [subprocess.Popen([*command, f"--shard={index}/2"]) for index in range(2)]
    assert [shard.wait() for shard in shards] == [0, 0]
    merged = study.run(tmp_path / "out", tmp_path / "cache", **addresses)
    assert merged.record.images_embedded == 0
    study.assert_undisturbed(tmp_path / "out")

import signal
import subprocess

import numpy as np
import pytest

from facegauge import connect
from facegauge_common.retry import retried
from tests.processes import FACEGAUGE
from tests.serving.cluster import Replica, after_calls
from tests.serving.watching import metric


def test_two_embedders_share_a_study_and_one_may_be_lost(study, servers, tmp_path):
    with Replica("embedder", "--models", study.models) as extra:
        pair = [servers["embedder"], extra.server]
        both = ",".join(server.address for server in pair)

        def images_embedded():
            return np.array([metric(server, "facegauge_embedder_images_total") for server in pair])

        before = images_embedded()
        study.assert_undisturbed(study.run(tmp_path / "shared", embedder=both))
        shares = images_embedded() - before
        assert shares.sum() >= study.undisturbed.record.images_embedded > 0
        assert shares.min() > shares.sum() / 5

        extra.on_call = lambda: extra.log[-1]["method"] == "Embed" and extra.server.process.kill()
        study.assert_undisturbed(study.run(tmp_path / "lost", embedder=both))
        assert extra.server.process.poll() == -signal.SIGKILL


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


def test_shards_that_run_at_once_merge_to_the_unsharded_result(study, addresses, tmp_path):
    command = [*FACEGAUGE, *study.arguments(tmp_path / "cache", tmp_path / "out", **addresses)]
    shards = [subprocess.Popen([*command, f"--shard={index}/2"]) for index in range(2)]
    assert [shard.wait() for shard in shards] == [0, 0]
    merged = study.run(tmp_path / "cache", **addresses)
    assert merged.record.images_embedded == 0
    study.assert_undisturbed(merged)

import numpy as np
import torch

from facegauge.training.batches import Batcher, Schedule
from tests.training.plain_loop import Folders

SCHEDULE = Schedule(images=35, batch_size=8, epochs=3, seed=4)


def listed(draws):
    return np.array(list(draws))


def test_an_epoch_repeats_no_image_and_differs_from_the_next():
    draws = listed(SCHEDULE.draws(0))
    assert len(draws) == SCHEDULE.steps == 12
    epochs = [dict(zip(*np.concatenate(epoch, axis=1), strict=True)) for epoch in np.split(draws, 3)]
    assert [len(seeds) for seeds in epochs] == [32, 32, 32]
    assert epochs[0].keys() != epochs[1].keys()
    assert all(seed != epochs[1].get(image) for image, seed in epochs[0].items())


def test_any_start_and_any_number_of_processes_see_the_same_batches():
    whole = listed(SCHEDULE.draws(0))
    for start in (3, 4, 5, 11):
        shares = [listed(SCHEDULE.draws(start, rank, 4)) for rank in range(4)]
        np.testing.assert_array_equal(np.concatenate(shares, axis=2), whole[start:])
    assert not list(SCHEDULE.draws(12))


def test_a_batch_is_what_torchvisions_own_pipeline_gives(drawn):
    plain = Folders(drawn / "few")
    batcher = Batcher(
        lambda index: plain.paths[index].read_bytes(), np.arange(32) // 4, ["flip", "randaugment", "erase"]
    )
    indices, seeds = np.arange(32)[::-1], np.arange(100, 132)
    state = torch.get_rng_state()
    images, labels = batcher((indices, seeds))
    assert torch.equal(state, torch.get_rng_state())
    expected = [plain[item] for item in zip(indices, seeds, strict=True)]
    torch.testing.assert_close(images, torch.stack([image for image, _ in expected]), atol=1e-6, rtol=0)
    assert labels.tolist() == [label for _, label in expected]

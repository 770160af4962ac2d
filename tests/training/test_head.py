import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch

from facegauge.training.head import MarginHead, margin_loss, sample_classes
from facegauge.training.learner import learning_rate
from facegauge.training.recipe import LOSSES, Margins

# One face is near its centre, and one is so far that its angle and the margin pass pi.
THEIRS = json.loads(Path(__file__).with_name("insightface.json").read_text())
EMBEDDINGS, CENTRES, LABELS = (torch.tensor(THEIRS[key]) for key in ("embeddings", "centres", "labels"))


@pytest.mark.parametrize("case", THEIRS["cases"], ids=lambda case: f"{case['margins']}-{case['scale']}")
def test_losses_and_gradients_are_those_of_insightface(case):
    embeddings, centres = EMBEDDINGS.clone().requires_grad_(), CENTRES.clone().requires_grad_()
    margins, scale = Margins(**case["margins"]), case["scale"]
    margin_loss(embeddings, centres, LABELS, margins, scale).backward()
    np.testing.assert_allclose(embeddings.grad, case["embeddings_gradient"], atol=1e-5)
    np.testing.assert_allclose(centres.grad, case["centres_gradient"], atol=1e-5)

    # insightface reports a probability under 1e-30 as 1e-30, and trains on the true one.
    faces = zip(EMBEDDINGS.split(1), LABELS.split(1), strict=True)
    losses = [float(margin_loss(face, CENTRES, label, margins, scale)) for face, label in faces]
    assert np.minimum(losses, -math.log(1e-30)).mean() == pytest.approx(case["loss"], rel=1e-6)


@pytest.mark.parametrize(
    ("margins", "m1", "m2", "m3"),
    [
        (LOSSES["sphereface"], 1.35, 0, 0),
        (LOSSES["cosface"], 1, 0, 0.35),
        (LOSSES["arcface"], 1, 0.5, 0),
        (Margins(m1=1.1, m2=0.3, m3=0.2), 1.1, 0.3, 0.2),
    ],
)
def test_the_loss_is_the_papers_equation_2(margins, m1, m2, m3):
    terms = []
    for face, label in zip(THEIRS["embeddings"], THEIRS["labels"], strict=True):
        angles = [
            math.acos(np.dot(face, centre) / math.hypot(*face) / math.hypot(*centre))
            for centre in THEIRS["centres"]
        ]
        own = math.exp(64 * (math.cos(m1 * angles.pop(label) + m2) - m3))
        terms.append(-math.log(own / (own + sum(math.exp(64 * math.cos(angle)) for angle in angles))))
    assert float(margin_loss(EMBEDDINGS, CENTRES, LABELS, margins, 64)) == pytest.approx(np.mean(terms), 1e-5)


def test_the_schedule_is_the_papers_equation_24():
    rate, total = 0.02, 777
    assert learning_rate(0.02, 0, total) == rate
    for step in range(1, total + 1):
        rate *= (1 - step / total) / (1 - (step - 1) / total)
        assert learning_rate(0.02, step, total) == pytest.approx(rate, rel=1e-9)


def test_sampled_classes_hold_the_batch_and_reach_every_other_class():
    labels = torch.tensor([7, 7, 93, 0])
    samples = [sample_classes(labels, 100, 20, seed).tolist() for seed in range(80)]
    assert all(len(set(sample)) == 20 and {0, 7, 93} <= set(sample) for sample in samples)
    assert set().union(*samples) == set(range(100))


def test_a_sampled_head_is_the_whole_loss_over_its_sample():
    head, labels = MarginHead(200_000, 4, LOSSES["arcface"], 1, 0.001), LABELS * 30_000
    loss = head(EMBEDDINGS, labels, seed=5)
    loss.backward()
    touched = head.centres.grad.any(dim=1).nonzero().flatten().tolist()
    assert len(touched) == 200
    places = torch.tensor([touched.index(label) for label in labels.tolist()])
    assert loss == margin_loss(EMBEDDINGS, head.centres[touched], places, LOSSES["arcface"], 1)

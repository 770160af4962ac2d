"""The definitions, written as slow loops that share nothing with the scorer."""

from fractions import Fraction
from itertools import pairwise

import numpy as np


def random_pairs(seed):
    """Cosines and labels of varied size, balance and quality. Two seeds in three give many ties."""
    random = np.random.default_rng(seed)
    mated = random.permutation(np.repeat([True, False], random.integers(10, 120, 2)))
    scores = np.clip(random.normal(0, 0.2, len(mated)) + random.uniform(0, 0.7) * mated, -1, 1)
    return scores.round([1, 2, 12][seed % 3]), mated


def rates(scores, mated, threshold):
    return np.mean(scores[~mated] >= threshold), np.mean(scores[mated] < threshold)


def fnmr_at(scores, mated, target):
    """The lowest FNMR among all thresholds whose FMR is within the target."""
    allowed = Fraction(str(target)) * int((~mated).sum())
    within = [t for t in [*scores, np.inf] if int((scores[~mated] >= t).sum()) <= allowed]
    return min(rates(scores, mated, threshold)[1] for threshold in within)


def fold_accuracies(scores, mated, folds, convention):
    accuracies = []
    for fold in sorted(set(folds)):
        training = folds != fold
        if convention == "insightface":
            decisions = [2 - 2 * scores < threshold for threshold in np.arange(0, 4, 0.01)]
        elif convention == "borsukiewicz":
            decisions = [scores >= threshold for threshold in np.arange(-1, 1, 0.005)]
        else:
            decisions = [scores >= (a + b) / 2 for a, b in pairwise(sorted(set(scores[training])))]
        right = [(decision == mated)[training].sum() for decision in decisions]
        best = [decision for decision, count in zip(decisions, right, strict=True) if count == max(right)]
        chosen = best[0]
        if convention == "exact":
            ends = [scores >= scores[training].min(), scores > scores[training].max()]
            chosen = max([best[len(best) // 2], *ends], key=lambda each: (each == mated)[training].sum())
        accuracies.append((chosen == mated)[~training].mean())
    return accuracies


def unit(rows):
    rows = np.asarray(rows, float)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def pool(embeddings, templates, media, faceness, normalize):
    rows = (unit(embeddings) if normalize else embeddings) * faceness[:, None]
    pooled = []
    for template in sorted(set(templates)):
        inside = templates == template
        pooled.append(sum(rows[inside & (media == medium)].mean(axis=0) for medium in set(media[inside])))
    return unit(pooled)


def mate_ranks(probes, probe_ids, gallery, gallery_ids):
    """For each probe with a mate, the ranks of its mates. A tie puts the non-mate first."""
    ranks = []
    for scores, identity in zip(unit(probes) @ unit(gallery).T, probe_ids, strict=True):
        order = sorted(zip(-scores.round(12), gallery_ids == identity, strict=True))
        ranks.append([rank for rank, (_, mate) in enumerate(order, 1) if mate])
    return [each for each in ranks if each]


def average_precision(ranks):
    area = 0
    for found, rank in enumerate(ranks):
        before = found / (rank - 1) if rank > 1 else 1
        area += (before + (found + 1) / rank) / 2
    return area / len(ranks)


def fnir(probes, probe_ids, gallery, gallery_ids, fpir):
    scores = unit(probes) @ unit(gallery).T
    enrolled, best = np.isin(probe_ids, gallery_ids), scores.max(axis=1)
    bar = sorted(best[~enrolled], reverse=True)[int(Fraction(str(fpir)) * int((~enrolled).sum()))]
    return 1 - np.mean(((gallery_ids[scores.argmax(axis=1)] == probe_ids) & (best > bar))[enrolled])

"""Which rewrites are worth trying on a graph, the most promising first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from facegauge_embedder.rewriting import batch_last, layout, prelu
from facegauge_embedder.rewriting.builder import Builder
from facegauge_embedder.rewriting.source import SourceGraph

# Below this many multiplications for each image, a model is too quick for a rewrite to repay its trial.
_LEAST_PRODUCTS = 50_000_000
_LEAST_WINOGRAD_SHARE = 0.7
# The smaller tile is slower, but needs under half the memory and rounds less.
_TILES = (7, 4)
_PRELU_BATCH = 4


@dataclass(frozen=True)
class Candidate:
    name: str
    build: Callable[[], Builder]
    batch: int
    # True if it runs at that batch size alone.
    is_fixed: bool
    memory_bytes: int


def candidates(source: SourceGraph) -> list[Candidate]:
    layers = [layer for node in source.nodes if (layer := batch_last.read_convolution(source, node))]
    products = sum(layer.products for layer in layers)
    if products < _LEAST_PRODUCTS:
        return []
    found = []
    if sum(layer.products for layer in layers if layer.suits_winograd) >= _LEAST_WINOGRAD_SHARE * products:
        for tile in _TILES:
            build, size = (
                partial(batch_last.rewrite, source, tile),
                sum(layer.rewritten_bytes(tile) for layer in layers),
            )
            found.append(Candidate(f"winograd {tile}x{tile}", build, layout.BATCH, True, size))
    if any(prelu.read_slope(source, node) is not None for node in source.nodes):
        size = sum(layer.weights.nbytes for layer in layers)
        found.append(Candidate("blocked prelu", partial(prelu.rewrite, source), _PRELU_BATCH, False, size))
    return found

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from facegauge_common.errors import ModelError, NotFoundError, UnavailableError
from facegauge_common.retry import retried
from facegauge_embedder.backends.base import relative_error, trial_images
from facegauge_embedder.backends.triton_backend import triton_loader
from facegauge_embedder.loading import load_locally
from tests.triton.models import add_model, export
from tests.triton.server import Triton

FACES = trial_images(5, (112, 112))


@pytest.fixture
def exported(tmp_path, repository):
    def add_and_export(name, max_batch=128, **options):
        model = add_model(tmp_path / "models", name, **options)
        export(model, repository, max_batch=max_batch)
        return model

    return add_and_export


def agrees(network, model):
    faces = trial_images(5, network.input_size)
    return relative_error(network.embed(faces), load_locally(*model).embed(faces)) < 1e-5


@pytest.mark.parametrize(
    "options",
    [
        {"input": {"color": "bgr", "mean": [1, 2, 3], "std": 60}, "size": (112, 96), "max_batch": 2},
        {"batch": 1},
        {"batch": 4},
    ],
    ids=str,
)
def test_triton_computes_what_onnx_runtime_does(options, exported, triton):
    model = exported('my "best" model', **options)
    network = triton_loader(triton.address, 8)(*model)
    assert (network.backend, network.input_size) == ("triton", options.get("size", (112, 112)))
    assert agrees(network, model)


def test_a_model_is_found_by_what_it_computes(exported, triton):
    card, weights = exported("a")
    load = triton_loader(triton.address, 8)
    assert agrees(load(card.model_copy(update={"name": "b"}).with_input(size=112), weights), (card, weights))
    for change in ({"color": "bgr"}, {"size": 96}):
        with pytest.raises(NotFoundError, match="facegauge models export"):
            load(card.with_input(**change), weights)


def test_models_load_on_demand_and_the_longest_unused_goes(exported, triton):
    models = {name: exported(name, seed=seed) for seed, name in enumerate("abc")}
    load = triton_loader(triton.address, 2)
    assert triton.loaded() == []
    a, b = load(*models["a"]), load(*models["b"])
    assert agrees(b, models["b"]) and agrees(a, models["a"])
    assert agrees(load(*models["c"]), models["c"])
    assert triton.loaded() == ["a", "c"]
    assert agrees(b, models["b"])
    assert triton.loaded() == ["b", "c"]


def test_two_models_take_turns_in_room_for_one(exported, triton):
    models = [exported(name, seed=seed) for seed, name in enumerate("ab")]
    load = triton_loader(triton.address, 1)
    networks = [load(*model) for model in models]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, networks * 3, models * 3))


def test_calls_in_flight_are_joined_into_batches_and_get_their_own_rows(tmp_path, triton):
    model = add_model(tmp_path / "models", "a")
    folder = export(model, triton.repository, max_batch=5)
    # With a long wait, only a full batch runs, so this does not depend on timing.
    config = folder / "config.pbtxt"
    config.write_text(config.read_text().replace("microseconds: 1000", "microseconds: 60000000"))
    network = triton_loader(triton.address, 8)(*model)
    warm_ups = triton.statistics(folder.name).execution_count
    assert warm_ups > 0
    with ThreadPoolExecutor(network.streams) as pool:
        found = np.concatenate(list(pool.map(network.embed, FACES[:, None])))
    assert relative_error(found, load_locally(*model).embed(FACES)) < 1e-5
    assert triton.statistics(folder.name).execution_count == warm_ups + 1


def test_a_network_outlives_its_triton(exported, triton):
    model = exported("a")
    network = triton_loader(triton.address, 8)(*model)
    triton.kill()
    with pytest.raises(UnavailableError, match=f"Triton at {triton.address} is not available"):
        network.embed(FACES)
    triton.start()
    assert retried(agrees)(network, model)


def test_a_damaged_export_is_named(tmp_path, triton):
    model = add_model(tmp_path / "models", "a")
    (export(model, triton.repository) / "1/model.onnx").write_bytes(b"damaged")
    with pytest.raises(ModelError, match="cannot load a--"):
        triton_loader(triton.address, 8)(*model)


def test_a_triton_that_loads_everything_itself_works_for_what_it_has(exported, repository):
    model = exported("a")
    with Triton(repository, "--model-control-mode=none") as triton:
        load = triton_loader(triton.address, 1)
        assert agrees(load(*model), model)
        with pytest.raises(ModelError, match="--model-control-mode=explicit"):
            load(*exported("later", seed=1))


def test_another_kind_of_server_is_named(tmp_path, scorer_server):
    with pytest.raises(ModelError, match="is not Triton"):
        triton_loader(scorer_server.address, 8)(*add_model(tmp_path, "a"))

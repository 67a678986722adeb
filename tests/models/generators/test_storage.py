"""Edited generator files, with their checksums made right again."""

import io
import json
import os
from functools import cache, reduce
from operator import getitem

import numpy as np
import polars as pl
import pytest
import safetensors.numpy

import tempoloom
from tempoloom.models.errors import BadFile
from tempoloom.models.generators.storage import checksum
from tests import released

pytestmark = pytest.mark.usefixtures("hasty")

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "60"))
ODD = [None, -1, 0, 1, 3, 2**31, 2**63 - 1, 10**30, -(10**30), 0.5, 1e308, "", "%Q", "time", True, [], {}]


@cache
def saved(kind):
    if kind in ("WEAVE_WITH_IDS", "TAGGEN"):
        return getattr(released, kind).read_bytes()
    return tempoloom.fit(pl.read_csv(released.LOG).head(200)).dumps(with_ids=True)


def edited(data, edit):
    arrays = safetensors.numpy.load(data)
    description = json.loads(arrays.pop("description").tobytes())
    del arrays["checksum"]
    edit(description, arrays)
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    return safetensors.numpy.save(arrays | {"checksum": checksum(arrays)})


def paths(value, path=()):
    keys = value if isinstance(value, dict) else range(min(len(value), 3)) if isinstance(value, list) else ()
    for key in keys:
        yield (*path, key)
        yield from paths(value[key], (*path, key))


def scramble(description, arrays, rng):
    """Change one value, shape or type, and say which."""
    if rng.random() < 0.5:
        field = rng.choice(list(description))
        path = (choices := [(field,), *paths(description[field], (field,))])[rng.integers(len(choices))]
        reduce(getitem, path[:-1], description)[path[-1]] = value = ODD[rng.integers(len(ODD))]
        return path, value
    name = rng.choice(sorted(arrays))
    array, kind = arrays.pop(name), rng.integers(8)
    if kind < 4 and array.size:
        odd = np.array([-1, 0, 2**31 - 1, 2**62, np.nan if array.dtype.kind == "f" else array.size])
        array.flat[rng.integers(array.size)] = rng.choice(odd).astype(array.dtype)
        arrays[name] = array
    elif kind < 7:
        arrays[name] = [array.ravel()[:-1], array[None], array.astype(np.int16)][kind % 3]
    return name, kind


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", ["fresh", "WEAVE_WITH_IDS", "TAGGEN"])
def test_an_edited_generator_is_refused_or_gives_a_network(kind):
    refused = 0
    for seed in range(ROUNDS // (3 if kind == "TAGGEN" else 1)):
        rng = np.random.default_rng(seed)
        data = edited(saved(kind), lambda *parts, rng=rng: print(scramble(*parts, rng)))
        try:
            network = tempoloom.Generator.loads(data).sample(seed=1, scale=0.3, keep_ids=True)
        except tempoloom.TempoloomError:
            refused += 1
        else:
            network.write(stream := io.BytesIO())
            assert stream.getvalue().count(b"\n") == len(network) + 1
    assert refused > ROUNDS / 10


@pytest.mark.parametrize(
    "edit",
    [
        lambda about, arrays: about.update(events=10**30),
        lambda about, arrays: about.update(events=5),
        lambda about, arrays: about.update(holds_log=False),
        lambda about, arrays: about.update(ids=["one"]),
        lambda about, arrays: about["layout"]["clock"].update(pattern="%Q"),
        lambda about, arrays: about["layout"]["columns"].pop(0),
        lambda about, arrays: arrays.pop("state.embedding"),
        lambda about, arrays: arrays["state.source"].fill(10**9),
        lambda about, arrays: arrays["state.discriminator.mix.bias"].fill(np.nan),
    ],
)
def test_an_edit_is_found_on_loading(edit):
    with pytest.raises(BadFile, match="damaged"):
        tempoloom.Generator.loads(edited(saved("TAGGEN"), edit))


def test_arrays_about_real_nodes_are_saved_only_with_the_ids():
    generator = tempoloom.Generator.loads(saved("fresh"))
    generator.state["ids.example"] = np.arange(3)
    assert "state.ids.example" in safetensors.numpy.load(generator.dumps(with_ids=True))
    assert "state.ids.example" not in safetensors.numpy.load(generator.dumps())

"""Ids in the shape of real ones."""

import ipaddress
import re
import uuid

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tempoloom
from tempoloom.models.privacy.shapes import Shape

SHAPES = {
    r"0x[0-9a-f]{40}": lambda rng: "0x" + rng.bytes(20).hex(),
    r"ACC-\d{8}": lambda rng: f"ACC-{rng.integers(10**8):08}",
    r"[1-9]\d{9}": lambda rng: str(rng.integers(10**9, 10**10)),
    r"\+\d{11}": lambda rng: f"+44{rng.integers(10**9):09}",
    r"DE\d{20}": lambda rng: f"DE{rng.integers(10**10):010}{rng.integers(10**10):010}",
    r"[a-z]+@example\.com": lambda rng: f"anna.berg{rng.integers(999)}@zorvex.com",
}


def made_from(ids, count=2000):
    shape = Shape.of(pl.Series(ids, dtype=pl.String), np.random.default_rng(0))
    return Shape.model_validate_json(shape.model_dump_json()).spell(np.arange(count), seed=1).to_list()


def some(make):
    rng = np.random.default_rng(0)
    return [make(rng) for _ in range(300)]


@pytest.mark.parametrize("pattern", SHAPES)
def test_ids_have_the_real_shape(pattern):
    assert all(re.fullmatch(pattern, each) for each in made_from(some(SHAPES[pattern])))


def test_validators_accept_uuids_and_addresses():
    uuids = made_from(some(lambda rng: str(uuid.UUID(bytes=rng.bytes(16), version=4))))
    assert {uuid.UUID(each).version for each in uuids} == {4}
    addresses = made_from(some(lambda rng: f"81.2.69.{rng.integers(256)}"))
    assert all(ipaddress.ip_address(each).is_private for each in addresses)


@pytest.mark.parametrize("form", ["zorvex-{}", "{}.zorvex.local", "ZORVEX\\u{}", "acc_zorvex_{}"])
def test_a_shape_carries_no_name(form):
    ids = pl.Series([form.format(number) for number in range(100, 400)])
    stored = "".join(Shape.of(ids, np.random.default_rng(0)).tiers[0].alphabets)
    assert "zorvex" not in (stored + "".join(made_from(ids))).lower()


@given(st.lists(st.one_of(st.text("ab1-é ", max_size=3), st.integers(0, 120).map(str)), max_size=150))
def test_ids_are_unique_and_never_real(ids):
    made = made_from(ids)
    assert len(set(made) - set(ids)) == len(made)


def test_a_network_has_ids_and_keys_in_shape():
    rng, account = np.random.default_rng(0), some(SHAPES[r"ACC-\d{8}"])[:40]
    real = pl.DataFrame({end: rng.choice(account, 300) for end in ("source", "target")})
    real = real.with_columns(time=np.arange(300), tx_hash=pl.Series(some(SHAPES[r"0x[0-9a-f]{40}"])))
    made = tempoloom.fit(real).sample(seed=0, scale=2, id_style="like").to_frame()
    for name, pattern in (("source", r"^ACC-\d{8}$"), ("tx_hash", "^0x[0-9a-f]{40}$")):
        assert made[name].str.contains(pattern).all()
        assert not set(made[name]) & {*account, *real["tx_hash"]}
    assert made["tx_hash"].is_unique().all()

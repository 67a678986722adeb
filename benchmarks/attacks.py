"""Membership attacks on Weave, by an attacker who can run it and knows all of the log but the targets' coins.

python -m benchmarks.attacks sms                          Weave, and two controls
python -m benchmarks.attacks sms --released CHECKOUT      also the Weave of another checkout

The log gets planted outliers: ties and nodes with extreme counts, odd hours or isolated timestamps. These and
some of its most active ties and nodes are the targets. In each of several *worlds* a coin puts every target
in or out, and a generator is fitted. Each world is then attacked with what the others teach, as shadow models
(Shokri et al., 2017; Carlini et al., 2022): by one network, by several of one generator, and by the arrays of
the saved generator.

The figures are AUCs, where 0.5 is no leak. A shuffle keeps
the clock and each source's times, so it should be caught. A shuffle of an unrelated world should not.
"""

import argparse
import inspect
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from benchmarks.common import REFEREE, table
from tempoloom.models.graph.events import Events
from tempoloom.models.graph.ties import tie_keys, tie_nodes
from tempoloom.models.report.copying.clues import Records, Scales, clues, company

TIES, NODES = 240, 80
"""Real targets, drawn from twice as many of the most active."""
CANARIES = {"extreme count": 4, "odd hours": 8, "isolated times": 8}
"""Of ties, and again of nodes. More would hide one another."""
HOUR, DAY = 3_600, 86_400
SURFACES = ("One network", "Pooled", "Saved arrays")

Made = tuple[list[np.ndarray], dict[str, np.ndarray]]
"""Networks, each as [3, events], and the arrays of the generator."""


def weave(logs, undirected, pool):
    """It uses the public library alone, so that another checkout can run it."""
    import numpy as np
    import polars as pl
    import safetensors.numpy

    import tempoloom

    made = []
    for log in logs:
        frame = pl.DataFrame(dict(zip(("source", "target", "timestamp"), log, strict=True)))
        generator = tempoloom.fit(frame, undirected=undirected)
        networks = [generator.sample(seed=seed) for seed in range(pool)]
        arrays = safetensors.numpy.load(generator.dumps())
        made.append(([np.stack([n.source, n.target, n.time]) for n in networks], arrays))
    return made


def released(checkout: str, *arguments: object) -> list[Made]:
    call = "pickle.dump(weave(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"
    command = [sys.executable, "-c", f"import pickle, sys\n{inspect.getsource(weave)}\n{call}"]
    environment = os.environ | {"PYTHONPATH": checkout}
    return pickle.loads(
        subprocess.check_output(command, input=pickle.dumps(arguments), cwd=checkout, env=environment)
    )


def shuffle(logs: list[np.ndarray], undirected: bool, pool: int) -> list[Made]:
    """Targets are permuted within 60 windows. It has to keep the log, so that is what it saves."""
    rng = np.random.default_rng(0)

    def once(log: np.ndarray) -> np.ndarray:
        return np.stack(
            [log[0], np.concatenate([rng.permutation(w) for w in np.array_split(log[1], 60)]), log[2]]
        )

    return [([once(log) for _ in range(pool)], dict(zip("uvt", log, strict=True))) for log in logs]


class Game(NamedTuple):
    events: Events
    """The log with every canary."""
    kinds: dict[str, dict[int, str]]
    """For "tie" and "node": each target's key and kind."""

    @classmethod
    def of(cls, log: Events, rng: np.random.Generator) -> "Game":
        scales, kinds = Scales.of(log), {}
        for what, records, count in (("tie", Records.of_ties, TIES), ("node", Records.of_nodes, NODES)):
            owners = records(log, scales).most_active(2 * count).owners
            kinds[what] = dict.fromkeys(
                rng.permutation(owners)[: len(owners) // 2].tolist(), f"Shadow, {what}s"
            )
        nodes = np.unique(log[:2])
        bystanders, fresh, parts = np.setdiff1d(nodes, list(kinds["node"])), nodes[-1] + 1, [np.stack(log)]
        keys, weights = np.unique(tie_keys(log.source, log.target), return_counts=True)
        degree = np.bincount(np.append(*tie_nodes(keys))).max()
        for kind in (kind for kind, count in CANARIES.items() for _ in range(count)):
            extreme = rng.uniform(1.1, 2) if kind == "extreme count" else 0
            while tie_keys(*(pair := np.sort(rng.choice(bystanders, 2, replace=False)))) in keys:
                pass
            time = _times(log.time, kind, int(extreme * weights.max()) or 20, rng)
            parts.append(np.vstack([rng.permuted(np.tile(pair[:, None], len(time)), axis=0), time]))
            kinds["tie"][int(tie_keys(*pair))] = f"Canary, {kind}"
            partners = rng.permutation(bystanders)[: int(extreme * degree) or 10].repeat(2)
            time = _times(log.time, kind, len(partners), rng)
            parts.append(np.stack([np.full(len(time), fresh), rng.permutation(partners), time]))
            kinds["node"][int(fresh)], fresh = f"Canary, {kind}", fresh + 1
        rows = np.hstack(parts)
        return cls(Events(*rows[:, np.argsort(rows[2], kind="stable")]), kinds)


def _times(time: np.ndarray, kind: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """A canary's times, on the log's own grid."""
    moments, step = np.unique(time), np.gcd.reduce(np.diff(time))
    if kind == "extreme count":
        return rng.choice(time, count)
    if kind == "odd hours" and step < HOUR and np.ptp(time) > 2 * DAY:
        hour = rng.choice(np.argsort(np.bincount(time // HOUR % 24, minlength=24))[:4])
        drawn = rng.integers(time[0] // DAY + 1, time[-1] // DAY, count) * DAY + hour * HOUR
        drawn += rng.integers(HOUR, size=count)
    else:
        silence = rng.choice(np.argsort(-np.diff(moments))[:100], count)
        drawn = rng.integers(moments[silence], moments[silence + 1])
    return time[0] + (drawn - time[0]) // step * step


class World(NamedTuple):
    log: np.ndarray
    targets: dict[str, Records]
    """Each as it would be in this world's log if it were in."""
    out: dict[str, np.ndarray]

    @classmethod
    def of(cls, game: Game, rng: np.random.Generator) -> "World":
        out = {
            what: np.array([key for key in keys if rng.random() < 0.5]) for what, keys in game.kinds.items()
        }
        rows, scales = np.stack(game.events), Scales.of(game.events)
        nodes_in, tie_in = ~np.isin(rows[:2], out["node"]).any(0), ~np.isin(tie_keys(*rows[:2]), out["tie"])
        ties, nodes = (
            Records.of_ties(Events(*rows[:, nodes_in]), scales),
            Records.of_nodes(Events(*rows[:, tie_in]), scales),
        )
        nodes = nodes.where(~np.isin(nodes.partner, out["node"]))
        targets = {
            what: records.where(np.isin(records.owners, list(game.kinds[what]))[records.record])
            for what, records in (("tie", ties), ("node", nodes))
        }
        return cls(rows[:, nodes_in & tie_in], targets, out)


def network_clues(what: str, targets: Records, network: np.ndarray) -> np.ndarray:
    events = Events(*network[:, np.argsort(network[2], kind="stable")])
    records = (Records.of_ties if what == "tie" else Records.of_nodes)(events, Scales.of(events))
    return clues(targets, records)


def array_clues(targets: Records, arrays: dict[str, np.ndarray], time: np.ndarray) -> dict[str, np.ndarray]:
    """Whatever an array means, read it as times, as counts, and as the owner of each event."""
    sizes = np.bincount(targets.record), np.bincount(targets.record[targets.contacts[0]])
    found = {}
    for name, array in arrays.items():
        values = array.ravel()
        if values.size < 20 or values.dtype == np.uint8 or not np.isfinite(values).all():
            continue
        values = values.round().astype(np.int64)
        if np.isin(np.searchsorted(time, values), (0, len(time))).mean() < 0.5:
            found[f"{name}, times"] = np.column_stack(list(company(targets, np.sort(values))))
        tallies = [np.unique(each, return_counts=True)[1] for each in (values, values >> 1)]
        for way, counts in enumerate((values, np.diff(values), *tallies)):
            counts = np.sort(counts)
            above = [
                len(counts) - np.searchsorted(counts, size * factor)
                for size in sizes
                for factor in (0.9, 1, 1.001, 1.1)
            ]
            found[f"{name}, counts {way}"] = np.log1p(
                np.column_stack([above[i] - above[j] for i, j in ((0, 3), (1, 2), (4, 7), (5, 6))])
            )
        if 0.1 < len(values) / len(time) < 2.5 and len(tallies[0]) < len(values) / 2:
            clock = time[np.arange(len(values)) * len(time) // len(values)]
            for shift in (0, 1):  # the last bit may be a direction
                records = Records.of(
                    values >> shift, 0 * values, clock, Scales.of(Events(0 * clock, 0 * clock + 1, clock))
                )
                found[f"{name}, owners {shift}"] = clues(targets, records)
    return found


def shadow_scores(x: np.ndarray, member: np.ndarray) -> np.ndarray:
    """[world, target], from clues [world, target, clue] that are NaN where a target cannot be in.

    A target's clues are judged against its own in the other worlds. One model is shared by all targets, and
    each also has its own direction from "out" to "in".
    """
    known = ~np.isnan(x[..., 0])
    x = np.nan_to_num(x - np.nansum(x, 0) / known.sum(0).clip(1)[:, None])
    x /= np.sqrt((x**2).mean(0) + 0.3 * (x**2).mean((0, 1))) + 1e-9
    sign, shared, own = np.where(member, 1.0, -1.0) * known, np.zeros(member.shape), np.zeros(member.shape)
    for world in range(len(x)):
        others = known & (np.arange(len(x)) != world)[:, None]
        model = Ridge(0.5 * others.sum(), fit_intercept=False).fit(x[others], sign[others])
        shared[world] = model.predict(x[world])
        centred = (sign - (sign * others).sum(0) / others.sum(0).clip(1)) * others
        own[world] = np.einsum("wt,wtc,tc->t", centred, x, x[world])
    return np.where(known, shared / (shared.std() + 1e-9) + 0.5 * own / (own.std() + 1e-9), np.nan)


def attack(game: Game, worlds: list[World], made: list[Made]) -> Iterator[list[str]]:
    results = []
    for what, kinds in game.kinds.items():
        keys = np.array(sorted(kinds))
        kind = np.array([kinds[key] for key in keys])
        member = np.array([~np.isin(keys, world.out[what]) for world in worlds])
        seen = [
            [network_clues(what, w.targets[what], n) for n in m[0]] for w, m in zip(worlds, made, strict=True)
        ]
        saved = [
            array_clues(w.targets[what], m[1], game.events.time) for w, m in zip(worlds, made, strict=True)
        ]
        names = [
            name
            for name in saved[0]
            if all(name in each and each[name].shape[1] == saved[0][name].shape[1] for each in saved)
        ]
        surfaces = (
            [each[0] for each in seen],
            [np.mean(each, axis=0) for each in seen],
            [np.hstack([each[name] for name in names]) for each in saved],
        )
        for surface, found in zip(SURFACES, surfaces, strict=True):
            x = np.full((*member.shape, found[0].shape[1]), np.nan)
            for row, world, values in zip(x, worlds, found, strict=True):
                row[np.searchsorted(keys, world.targets[what].owners)] = values
            for name in dict.fromkeys(kind):
                score = shadow_scores(x[:, kind == name], member[:, kind == name])
                results += [
                    (name, surface, s, m)
                    for s, m in zip(score.flat, member[:, kind == name].flat, strict=True)
                ]
    frame = pl.DataFrame(results, schema=["kind", "surface", "score", "member"], orient="row").drop_nans()
    for (name,), rows in frame.sort("kind").group_by("kind", maintain_order=True):
        parts = [rows.filter(surface=surface) for surface in SURFACES]
        inside, count = parts[0]["member"].sum(), len(parts[0])
        noise = 1.3 * ((count + 1) / (12 * inside * (count - inside))) ** 0.5  # the worlds train each other
        yield [
            name,
            *(f"{roc_auc_score(part['member'], part['score']):.2f}" for part in parts),
            f"{noise:.2f}",
        ]


def load(name: str, events: int) -> tuple[np.ndarray, bool]:
    """A log's first events as [3, events], and whether the suite has it as undirected."""
    folder = REFEREE / "suite"
    frame = pl.read_csv(name if name.endswith(".csv") else folder / f"{name}.train.csv.gz")
    frame = frame.sort("timestamp").head(events)
    ends = np.unique(frame.select("source", "target").to_numpy(), return_inverse=True)[1].reshape(-1, 2)
    log = np.vstack([ends.T, frame["timestamp"].cast(pl.Int64).to_numpy()])
    return log, name in (folder / "undirected.txt").read_text().split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", nargs="+", help="of the suite, such as sms or workplace, or CSV files")
    parser.add_argument("--undirected", action="store_true", help="for a CSV file")
    parser.add_argument("--events", type=int, default=20_000, help="use only the first so many")
    parser.add_argument("--worlds", type=int, default=8)
    parser.add_argument("--pool", type=int, default=3, help="networks per generator")
    parser.add_argument("--released", metavar="CHECKOUT")
    parser.add_argument("--only", choices=["Weave", "Shuffle", "Released", "Unrelated"])
    given = parser.parse_args()
    makers: dict[str, Callable[..., list[Made]]] = {
        "Weave": weave,
        "Shuffle": shuffle,
        "Unrelated": lambda logs, *rest: shuffle([World.of(game, rng).log for _ in logs], *rest),
    }
    if given.released:
        makers["Released"] = partial(released, given.released)
    for name in given.logs:
        (log, undirected), rng = load(name, given.events), np.random.default_rng(0)
        game, undirected = Game.of(Events(*log), rng), undirected or given.undirected
        worlds = [World.of(game, rng) for _ in range(given.worlds)]
        rows = (
            [name, maker, *row]
            for maker, make in makers.items()
            if given.only in (None, maker)
            for row in attack(game, worlds, make([world.log for world in worlds], undirected, given.pool))
        )
        table(["Log", "Generator", "Targets", *SURFACES, "Standard error"], rows)


if __name__ == "__main__":
    main()

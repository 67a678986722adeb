"""The share of an analyst's questions that Weave, other real people and a shuffle get right.

python -m benchmarks.answers FILE [--source S --target T --time W] [--bipartite] [--runs 10]

Other real people are one half of the table's people, compared with the other half.
"""

import argparse
import logging
import time
from collections import Counter

import numpy as np

import tempoloom
from tempoloom.models.report.answers.calendar import calendars
from tempoloom.models.report.answers.judging import answer
from tempoloom.models.report.answers.table import table_of_view
from tempoloom.models.report.answers.terms import Terms
from tempoloom.models.report.compare import _views
from tempoloom.models.report.views.columns import Columns


def halves(log, runs):
    view = _views(log, log, 0, Columns(log)).real
    table = table_of_view(view, calendars([view])[0])
    person = np.empty(len(log), np.int64)
    person[table.rows] = np.unique(Terms(table, table, 1).people.person, return_inverse=True)[1]
    for run in range(runs):
        ours = np.random.default_rng(run).permutation(person.max() + 1)[person] % 2 == 0
        yield log.take(ours), log.take(~ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    for name in ("--source", "--target", "--time"):
        parser.add_argument(name)
    parser.add_argument("--bipartite", action="store_true", default=None)
    parser.add_argument("--runs", type=int, default=10)
    reading = vars(parser.parse_args())
    logging.disable(logging.WARNING)
    runs, log = reading.pop("runs"), tempoloom.read(reading.pop("file"), **reading)
    network, report = tempoloom.generate(log, seed=1)
    views, began = _views(log, network, 0, Columns(log)), time.process_time()
    answers = answer(*views[:3], 1)
    print(
        f"{len(log):,} rows, {len(answers.questions)} questions, {time.process_time() - began:.1f} s of CPU"
    )
    print(f"Weave {answers.right:.2f}, sums {answers.sums_error}, {report.closeness}")
    print(f"Shuffle {answers.shuffle_right:.2f}")
    others = [tempoloom.compare(*each) for each in halves(log, runs)]
    right, words = [each.answers.right for each in others], Counter(each.closeness for each in others)
    print(f"Other people {np.mean(right):.2f}, at least {min(right):.2f}, {dict(words)}")


if __name__ == "__main__":
    main()

"""Whether synthetic data helped: a claim is made only if it stands clear of what chance would give."""

from collections.abc import Mapping

import numpy as np

from tempoloom.models.scorers.evaluation import Answer, Arm, Difference, Retention, Verdict, metric_title
from tempoloom.models.scorers.trial import Outcome

Runs = Mapping[Arm, list[Outcome]]

CONFIDENCE = 0.95
SMALLEST = 0.001
"""A difference below this is not called a change, however narrow its interval."""
NEGLIGIBLE = 0.03
"""An interval must stay within this of zero to show that nothing changed. Less needs more runs and data."""


def judge(arms: Runs, metric: str, objection: str | None = None) -> Verdict | None:
    """To have helped, real plus synthetic data must beat both real data and real plus resampled data."""
    if "augmented" not in arms:
        return None
    gain = difference(arms["augmented"], arms["real"], metric)
    beyond = difference(arms["augmented"], arms["resampled"], metric)
    answer, reason = _answer(gain, beyond)
    explanation = f"Adding synthetic data changed {metric_title(metric)} by {gain}. {reason}"
    if objection is not None:
        answer, explanation = "withheld", objection
    return Verdict(answer=answer, explanation=explanation, against_real=gain, against_resampled=beyond)


def retention(arms: Runs, metric: str) -> Retention | None:
    """How much of the way from a shuffle to real data the network alone gets."""
    if "shuffled" not in arms:
        return None
    whole = difference(arms["real"], arms["shuffled"], metric)
    part = difference(arms["synthetic"], arms["shuffled"], metric)
    return Retention(share=part.mean / whole.mean if _sign(whole) > 0 else None, real=whole, synthetic=part)


def difference(first: list[Outcome], second: list[Outcome], metric: str) -> Difference:
    """The difference of two arms' means, with a Welch interval over the seeds and the test examples.

    Both arms face the same examples, so their share of the variance is the jackknife's of the difference.
    """
    from scipy.special import stdtrit

    scores = [np.array([run.metrics[metric] for run in arm]) for arm in (first, second)]
    mean = scores[0].mean() - scores[1].mean()
    if min(map(len, scores)) < 2:
        return Difference(mean=mean, margin=None)
    terms = [(runs.var(ddof=1) / len(runs), len(runs) - 1) for runs in scores]  # variance, degrees of freedom
    if all(run.jackknife for run in first + second):
        left_out = np.subtract(*(np.mean([run.jackknife for run in arm], axis=0) for arm in (first, second)))
        terms.append((left_out.var() * (len(left_out) - 1), len(left_out) - 1))
    variance, freedom = np.transpose(terms)
    if variance.sum() < 1e-24:
        return Difference(mean=mean, margin=0)
    pooled = variance.sum() ** 2 / (variance**2 / freedom).sum()
    return Difference(mean=mean, margin=stdtrit(pooled, (1 + CONFIDENCE) / 2) * variance.sum() ** 0.5)


def _answer(gain: Difference, beyond: Difference) -> tuple[Answer, str]:
    if gain.margin is None or beyond.margin is None:
        return "cannot tell", "One run per arm cannot tell that from chance. Use three runs or more."
    if _sign(gain) < 0:
        return "hurt", "The loss is larger than chance explains."
    if _sign(gain) == 0 and abs(gain.mean) + gain.margin <= NEGLIGIBLE:
        return "no measurable change", "That is too small to tell from chance."
    if _sign(gain) == 0:
        return "cannot tell", "The interval is too wide. More runs, or more test examples, would narrow it."
    if _sign(beyond) > 0:
        return "helped", f"It also beat resampled real data, by {beyond}."
    answer: Answer = "no measurable change" if beyond.mean + beyond.margin <= NEGLIGIBLE else "cannot tell"
    return answer, f"Against resampled real data the difference is {beyond}, so more training may explain it."


def _sign(change: Difference) -> int:
    if change.margin is None or abs(change.mean) <= max(change.margin, SMALLEST):
        return 0
    return 1 if change.mean > 0 else -1

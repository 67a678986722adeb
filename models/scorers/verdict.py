"""Whether synthetic data helped: a claim is made only if it stands clear of the spread over seeds."""

import warnings

from scipy import stats

from tempoloom.models.scorers.evaluation import Answer, Arm, Difference, Spread, Verdict, metric_title

CONFIDENCE = 0.95
SMALLEST = 0.001
"""A difference below this is not called a change, however alike the seeds are."""


def judge(arms: dict[Arm, Spread], metric: str) -> Verdict | None:
    """To have helped, real plus synthetic data must beat both real data and real plus resampled data."""
    if "augmented" not in arms:
        return None
    gain = difference(arms["augmented"], arms["real"])
    beyond = difference(arms["augmented"], arms["resampled"])
    answer: Answer = "no measurable change"
    if gain.margin is None:
        reason = "One run per arm cannot tell that from chance. Use three runs or more."
    elif _sign(gain) == 0:
        reason = "That is too small to tell from the spread over seeds."
    elif _sign(gain) < 0:
        answer, reason = "hurt", "The loss is larger than the spread over seeds explains."
    elif _sign(beyond) > 0:
        answer, reason = "helped", f"It also beat resampled real data, by {beyond}."
    else:
        reason = f"Against resampled real data the difference is {beyond}, so more training may explain it."
    explanation = f"Adding synthetic data changed {metric_title(metric)} by {gain}. {reason}"
    return Verdict(answer=answer, explanation=explanation, against_real=gain, against_resampled=beyond)


def difference(first: Spread, second: Spread) -> Difference:
    """The difference of two means, with Welch's confidence interval."""
    mean = first.mean - second.mean
    if not (first.std or second.std):
        return Difference(mean=mean, margin=None if first.std is None else 0)
    with warnings.catch_warnings(action="ignore"):  # that one arm's runs are all alike
        interval = stats.ttest_ind(first.runs, second.runs, equal_var=False).confidence_interval(CONFIDENCE)
    return Difference(mean=mean, margin=interval.high - mean)


def _sign(change: Difference) -> int:
    if change.margin is None or abs(change.mean) <= max(change.margin, SMALLEST):
        return 0
    return 1 if change.mean > 0 else -1

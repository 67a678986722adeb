"""How much work goes into closeness. No rule, column or safeguard depends on it."""

from typing import NamedTuple, Self


class Effort(NamedTuple):
    """Shares of the two kinds of work that wiring and refinement get."""

    basic: float
    """Of that which grows with the network."""
    extra: float
    """Of the few seconds more that a small network gets."""

    def rounds(self, most: int) -> int:
        """Each has a cost of its own, so less work is spread over fewer."""
        return max(round(most * self.basic**0.7), 2)

    def shared(self, share: float) -> Self:
        """For a part of a network, which has this share of the extra work."""
        return self._replace(extra=self.extra * share)


EFFORTS = {"full": Effort(1, 1), "quick": Effort(0.1, 0.3)}

"""Places that keys share fairly, by the rule that workers use for jobs."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    """A semaphore that serves first the key that holds least, and of those the one served longest ago.

    One more place is kept for a key that holds none, so no single key can make another wait.
    """

    def __init__(self, places: int) -> None:
        self.places = places
        self.changed = threading.Condition()
        self.clock = itertools.count(1)
        self.waiting: dict[int, str] = {}
        self.held = Counter[str]()
        self.served = Counter[str]()

    @contextmanager
    def take(self, owner: str) -> Iterator[None]:
        with self.changed:
            self.waiting[ticket := next(self.clock)] = owner
            self.changed.wait_for(lambda: self._is_turn_of(ticket, owner))
            del self.waiting[ticket]
            self.held[owner] += 1
            self.served[owner] = next(self.clock)
            self.changed.notify_all()
        try:
            yield
        finally:
            with self.changed:
                self.held[owner] -= 1
                self.changed.notify_all()

    def _is_turn_of(self, ticket: int, owner: str) -> bool:
        if self.held.total() >= self.places + (self.held[owner] == 0):
            return False
        return ticket == min(self.waiting, key=self._rank)

    def _rank(self, ticket: int) -> tuple[int, int, int]:
        owner = self.waiting[ticket]
        return self.held[owner], self.served[owner], ticket

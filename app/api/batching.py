"""Look-ups that many requests make at once, such as polls, answered by few queries."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from typing import Generic, TypeVar

from fastapi.concurrency import run_in_threadpool

Value = TypeVar("Value")


class Batched(Generic[Value]):
    """The look-ups that arrive during one query share the next. Nothing is cached, so nothing is stale."""

    def __init__(self, query: Callable[[Collection[str]], Mapping[str, Value]]) -> None:
        self.query = query
        self.turn = asyncio.Lock()
        self.wanted: set[str] = set()
        self.next: asyncio.Task[Mapping[str, Value]] | None = None

    async def get(self, key: str) -> Value | None:
        self.wanted.add(key)
        self.next = self.next or asyncio.create_task(self._run())
        return (await asyncio.shield(self.next)).get(key)

    async def _run(self) -> Mapping[str, Value]:
        async with self.turn:
            wanted, self.wanted, self.next = self.wanted, set(), None
            return await run_in_threadpool(self.query, wanted)

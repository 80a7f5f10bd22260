"""One log of what every worker should get, with a cursor for each. It never looks inside an item."""

from collections import deque
from itertools import islice
from typing import Generic, TypeVar

# Workers' news is kept for those that are slow or idle for about this many leases.
NEWS_EACH = 16
# A worker waits this long for news before it starts its lease. The rest comes in while it searches.
NEWS_SECONDS = 0.004

T = TypeVar("T")


class Relay(Generic[T]):
    """Bounded: a worker that lags too far misses the oldest items, which only costs it time."""

    def __init__(self, most_each: int) -> None:
        """The log holds at most `most_each` items for each worker."""
        self._most_each = most_each
        self._items: deque[tuple[int | None, T]] = deque()
        self._first = 0
        self._cursors: dict[int, int] = {}

    def join(self, worker: int) -> None:
        self._cursors[worker] = self._first

    def leave(self, worker: int) -> None:
        del self._cursors[worker]

    def append(self, item: T, origin: int | None = None) -> None:
        self._items.append((origin, item))
        self._drop(len(self._items) - self._most_each * max(1, len(self._cursors)))

    def read(self, worker: int) -> list[T]:
        """What others have added since this worker's last read."""
        unread = islice(self._items, max(0, self._cursors[worker] - self._first), None)
        items = [item for origin, item in unread if origin != worker]
        self._cursors[worker] = self._first + len(self._items)
        self._drop(min(self._cursors.values()) - self._first)
        return items

    def _drop(self, count: int) -> None:
        for _ in range(count):
            self._items.popleft()
            self._first += 1

"""The outside sources of a store's facts, numbered from 1. A fact's record has the number of the one it rests on."""

from dataclasses import asdict, dataclass

from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.records import decode_object, encode_object


@dataclass(frozen=True)
class Source:
    """A file or another store that has been imported. It is not `complete` if the import was cut short."""

    number: int
    name: str
    # Of a regular file. A file with the same bytes is the same source.
    sha256: str | None
    # Seconds since the epoch.
    imported: float
    verified: bool
    complete: bool
    # Those that were new to the store.
    facts: int


class SourceTable:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Source]:
        sources = self._store.database("sources")
        rows = [] if sources is None else self._store.read(lambda transaction: list(transaction.cursor(sources)))
        return [Source(**decode_object(slot, value)) for slot, value in rows]

    def save(self, source: Source) -> None:
        sources, slot = self._store.database("sources"), source.number.to_bytes(4, "big")
        self._store.write(lambda transaction: transaction.put(slot, encode_object(slot, asdict(source)), db=sources))

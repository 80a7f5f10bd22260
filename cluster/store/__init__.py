"""The LMDB store of facts and runs. docs/store.md describes its format."""

from sprouts.cluster.store.environment import Store
from sprouts.cluster.store.facts import FactTable
from sprouts.cluster.store.feed import Feed
from sprouts.cluster.store.runs import RunTable

__all__ = ["FactTable", "Feed", "RunTable", "Store"]

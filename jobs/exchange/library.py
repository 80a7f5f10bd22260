"""`library`: the proofs that come with the package. Loading one is importing it, with every fact checked."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from sprouts.cluster.store import Store
from sprouts.jobs.common.errors import InputError, ProofError
from sprouts.jobs.common.library_index import LibraryProof, listed_proofs
from sprouts.jobs.common.settings import Resources, StorePath, store_path
from sprouts.jobs.common.units import shorten
from sprouts.jobs.common.watch import ProofProgress, Watch
from sprouts.jobs.exchange.importing import merge, sources
from sprouts.jobs.exchange.origins import Origin
from sprouts.solver_core import Flag


def library(db: StorePath = None) -> list[LibraryProof]:
    """The proofs that come with the package, and whether the store has each. Nothing is checked or changed."""
    known = sources(db) if Store.exists(store_path(db)) else []
    loaded = {source.sha256 for source in known if source.verified and source.complete}
    return [replace(proof, loaded=proof.sha256 in loaded) for proof in listed_proofs()]


def load_library(
    names: str | Iterable[str] = (),
    resources: Resources = Resources(),
    *,
    db: StorePath = None,
    stop: Flag | None = None,
    on_loaded: Callable[[LibraryProof], None] | None = None,
    on_progress: Callable[[ProofProgress], None] | None = None,
) -> list[LibraryProof]:
    """Check proofs with the independent checker, and put each in the store once it has passed. By default, all of them.

    A name is that of a proof, `normal` or `misere` for the plane, or `surfaces`. Raises ProofError for a proof that is
    changed or false, and stores nothing of it. Raises StoppedError if it is stopped: the same call then goes on.
    """
    watch = Watch(resources, stop, on_progress, may_use_ray=True)
    chosen = _chosen([names] if isinstance(names, str) else list(names), library(db))
    for proof in chosen:
        if not proof.loaded and hashlib.sha256(Path(proof.file).read_bytes()).hexdigest() != proof.sha256:
            raise ProofError(f"{proof.file} has been changed, so nothing was loaded: install the package again")
    for proof in chosen:
        if not proof.loaded:
            merge([Origin(0, Path(proof.file), "pack", None, watch)], store_path(db), watch, verify=True)
        if on_loaded:
            on_loaded(replace(proof, loaded=True))
    return [replace(proof, loaded=True) for proof in chosen]


def _chosen(names: list[str], proofs: list[LibraryProof]) -> list[LibraryProof]:
    called = [{proof.name, "surfaces" if proof.surface else "misere" if proof.misere else "normal"} for proof in proofs]
    for name in names:
        if not any(name in each for each in called):
            listed = ", ".join(sorted(set[str]().union(*called)))
            raise InputError(f"the library has no proof called {shorten(str(name))!r}: choose from {listed}")
    return [proof for proof, each in zip(proofs, called, strict=True) if not names or not each.isdisjoint(names)]

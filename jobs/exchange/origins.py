"""What an import reads from: a file, or another store."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import product
from pathlib import Path

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.store import FactTable, Store
from sprouts.jobs.common.input_file import InputFile
from sprouts.jobs.common.settings import GAMES, Rules
from sprouts.jobs.common.watch import Watch
from sprouts.jobs.exchange.incoming_facts import IncomingFacts, Refusal, Stated
from sprouts.jobs.exchange.run_histories import SavedRun, saved_runs
from sprouts.jobs.formats.proof_file import ProofFile, claim_in
from sprouts.jobs.formats.registry import READERS, format_of
from sprouts.jobs.formats.schema import FactHeader, ProofClaim, ProofFact, ProofHeader, Record, TextFact
from sprouts.jobs.formats.text_facts import OUTCOMES, wins_of
from sprouts.jobs.proofs.checking import whole_position

# Facts go to the core in batches with about this many letters of positions. Each fact counts as a few more.
BATCH_LETTERS, LETTERS_PER_FACT = 64 << 10, 16
# One reader keeps no more than this many busy.
MOST_THREADS = 3


class Origin:
    """With `only`, a file must have that rule set, and a store gives no other."""

    def __init__(self, number: int, path: Path, format: str | None, only: Rules | None, watch: Watch) -> None:
        if not path.exists():
            raise InputError(f"cannot read {path}: there is no such file or store")
        self.number, self.path, self.only, self._watch = number, path, only, watch
        self.rule_sets: list[Rules] = []
        self.runs: list[SavedRun] = []
        self._count = 0
        self._file = None if path.is_dir() else InputFile(path, format_of(path, format, to_read=True), self._step)
        # After `read` with `keep_proof`: the file as a proof, if it has nothing else.
        self.proof: ProofFile | None = None

    @property
    def name(self) -> str:
        """For the store to remember."""
        return os.fsencode(self.path.absolute()).decode(errors="backslashreplace")

    @property
    def sha256(self) -> str | None:
        return self._file.sha256.hexdigest() if self._file else None

    def place(self, at: int) -> str:
        return self._file.place(at) if self._file else str(self.path)

    def read(self, incoming_for: Callable[[Rules], IncomingFacts], keep_proof: bool) -> None:
        """Hand each fact to the incoming facts of its rule set."""
        if self._file is None:
            self._read_store(incoming_for)
            return
        self.proof = ProofFile(self._file, self._watch.memory) if keep_proof else None
        with self._file.placing_errors():
            self._read_file(self._file, incoming_for)

    def _step(self) -> None:
        self._watch.step("reading", 0, self._count)

    def _read_store(self, incoming_for: Callable[[Rules], IncomingFacts]) -> None:
        every = [Rules(game, misere) for game, misere in product(GAMES, (False, True))]
        with Store(self.path) as store:
            # Before the facts, so that a live run is not taken to be further on than they are.
            self.runs = list(saved_runs(store, self.only).values())
            for rules in [self.only] if self.only else every:
                table = FactTable(store, rules.game, rules.misere)
                if not table.count():
                    continue
                self.rule_sets.append(rules)
                for records in table.slices():
                    if rules.game == "choice" and not {record.wins for record in records} <= OUTCOMES.keys():
                        raise InputError(f"the store {self.path} has a fact whose value is out of range")
                    incoming_for(rules).add_records(self.number, records)
                    self._count += len(records)
                    self._step()

    def _read_file(self, file: InputFile, incoming_for: Callable[[Rules], IncomingFacts]) -> None:
        """Other threads find the nodes of one batch while this one reads the next."""
        threads, waiting = min(self._watch.threads, MOST_THREADS), deque[Future[Refusal | None]]()

        def wait(most_left: int) -> None:
            while len(waiting) > most_left:
                if refusal := waiting.popleft().result():
                    waiting.clear()
                    raise InputError(f"{file.place(refusal.at)}: {refusal.cause}")

        with ThreadPoolExecutor(threads) as pool:
            try:
                for incoming, facts in self._batches(file, incoming_for):
                    waiting.append(pool.submit(incoming.add, self.number, facts))
                    wait(2 * (threads - 1))
                    if file.may_be_cut:
                        incoming.maybe_cut.append((self.number, file.at))
                    self._count += len(facts)
                    self._step()
            except ValueError:
                wait(0)
                raise
            wait(0)
        if not self.rule_sets:
            self.proof = None

    def _batches(
        self, file: InputFile, incoming_for: Callable[[Rules], IncomingFacts]
    ) -> Iterator[tuple[IncomingFacts, list[Stated]]]:
        """The facts above a bad line come before its error, since one of them may be bad too."""
        incoming: IncomingFacts
        facts: list[Stated] = []
        letters = 0
        try:
            for record in READERS[file.format](file):
                if self.proof:
                    self._add_to_proof(self.proof, record)
                if isinstance(record, TextFact):
                    fact = record
                elif isinstance(record, FactHeader | ProofHeader):
                    if facts:
                        yield incoming, facts  # noqa: F821
                    incoming, facts = incoming_for(self._meet(Rules(record.game, record.misere))), []
                    has_draws = record.game == "choice"
                    continue
                elif isinstance(record, ProofFact | ProofClaim):
                    fact = _fact_in(record, file)
                else:
                    continue
                node = incoming.speller.grouped(fact.position, fact.groups) if fact.groups else None
                wins = wins_of(has_draws, fact.value, fact.ruled_out, fact.outcome)
                facts.append((file.at, fact.position, wins, fact.work, node))
                # The proof's facts may be about this position in another form, which a look-up would not find.
                if self.proof and isinstance(record, ProofClaim) and record.winning_move:
                    facts.append((file.at, record.winning_move, wins_of(False, 0, None, None), None, None))
                if (letters := letters + len(fact.position) + LETTERS_PER_FACT) > BATCH_LETTERS:
                    yield incoming, facts
                    facts, letters = [], 0
        except ValueError:
            if facts:
                yield incoming, facts
            raise
        if facts:
            yield incoming, facts

    def _add_to_proof(self, proof: ProofFile, record: Record) -> None:
        if isinstance(record, FactHeader):
            self.proof = None
        else:
            proof.add(record)

    def _meet(self, rules: Rules) -> Rules:
        if self.only not in (None, rules):
            raise ValueError(f"the file's rules are ({rules}), and the options ask for ({self.only})")
        if rules not in self.rule_sets:
            self.rule_sets.append(rules)
        return rules


def _fact_in(record: ProofFact | ProofClaim, file: InputFile) -> TextFact:
    if isinstance(record, ProofFact):
        return TextFact(whole_position(record.position, record.trees or []), record.value)
    nimber = claim_in(record, file).nimber
    return TextFact(record.claim, nimber, outcome=record.outcome if nimber is None else None)

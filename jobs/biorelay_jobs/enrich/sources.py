"""The calls of one analysis, and a record of where their answers came from."""

from collections.abc import Mapping, Sequence
from typing import Any

from biorelay_contracts.errors import Reason
from biorelay_contracts.operation import Operation, ReplyT
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.sources.graph import GeneSets
from biorelay_jobs.host import Advance, Listener, Workers
from biorelay_jobs.provenance import SourceUse
from biorelay_jobs.runner import Runner
from biorelay_jobs.steps import Answer, MatchStep
from biorelay_workers.enrichment.matching import PROTEINS, Found, Named, Unit
from biorelay_workers.names.results import MatchResult

_GAP = "The genes could not all be looked up, and a gap would change the test."


class JobSources:
    """The analysis's way to the operations, for lists of any length and without a deadline for the whole."""

    def __init__(self, workers: Workers, listener: Listener, options: CallOptions) -> None:
        self.uses: list[SourceUse] = []
        """Where the answers came from, as each reply has said."""
        self._listener = listener
        self._runner = Runner(workers, options, listener, self.uses.append)
        self._runner.mute("offline")  # It speaks of rows marked as errors, and this job has none.

    @property
    def has_index(self) -> bool:
        return any(use.source == "entrez" and use.source_version for use in self.uses)

    async def call(self, operation: Operation[Any, ReplyT], arguments: Mapping[str, Any]) -> ReplyT:
        reply = await self._runner.call(operation, arguments)
        if not isinstance(reply, GeneSets) or reply.terms:
            self.uses.append(SourceUse.of(reply.provenance))
        for notice in reply.warnings:
            if notice.reason != Reason.MORE_PAGES:
                self._runner.warn(notice.message, notice.message)
        return reply

    async def match(self, unit: Unit, texts: Sequence[str], arguments: Mapping[str, Any]) -> Found:
        found: dict[str, MatchResult[Named]] = {}

        def keep(answers: Mapping[str, Answer]) -> None:
            for text, answer in answers.items():
                # No index has STRING's names, so the rest of a long list would fail too.
                if unit is PROTEINS and answer.reason == Reason.OFFLINE:
                    raise answer.as_error(_GAP)
                matches = [unit.describe(answer.fields)] if answer.fields else list(map(Named, answer.matches))
                found[text] = answer.with_matches(matches)

        title = f"Matching {unit.noun}s"
        step = MatchStep(title, unit.operation, arguments, pace=lambda text: unit.pace, cells=lambda match: match)
        await self._runner.run(step, texts, keep)
        if outage := self._runner.outage:
            raise outage.as_error(_GAP)
        return found

    def track(self, title: str, total: int) -> Advance:
        return self._listener.track(title, total)

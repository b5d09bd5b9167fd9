"""What the local index means for a job: a shorter estimate where there is one, and advice where there is none."""

import os

from biorelay._annotate.job import Advance, Job, Track, Warn
from biorelay_contracts.biology import E_COLI_K12, MODEL_TAXA, taxon_id
from biorelay_contracts.environment import Environment
from biorelay_workers.index.folder import file_name, index_folder
from biorelay_workers.kit.index import GENE_INDEX, IndexInfo

WORTH_AN_INDEX = 30
"""Seconds of requests from which the index is recommended."""


class IndexAdvice:
    """Knows whether an index of genes can serve a job, and whether this machine has it. It downloads nothing."""

    def __init__(self, job: Job, *, fresh: bool) -> None:
        self._job = job
        taxon = taxon_id(job.plan.organism or "human")
        can_serve = job.plan.kind_name == "gene" and not fresh and taxon in MODEL_TAXA - {E_COLI_K12}
        self._index = IndexInfo(name=GENE_INDEX, taxon_id=taxon) if can_serve and taxon else None
        folder = index_folder(Environment(os.environ))
        self._is_built = bool(self._index and (folder / file_name(GENE_INDEX, self._index.taxon_id)).exists())
        self._is_due = bool(self._index) and not self._is_built

    def estimate_seconds(self) -> float:
        """The time that the job's open work needs, without what this machine's index will answer."""
        steps = self._job.plan.steps
        return self._job.estimate_seconds([step for step in steps if not (self._is_built and step.is_indexable)])

    def watching(self, track: Track, tell: Warn) -> Track:
        """The same tracking, which also gives the advice once a source had to be asked.

        Only then is it known that neither the cache nor a fleet's index has the answers.
        """

        def track_and_advise(title: str, total: int) -> Advance:
            advance = track(title, total)

            def advance_and_advise(done: int) -> None:
                advance(done)
                self._advise(tell)

            return advance_and_advise

        return track_and_advise

    def _advise(self, tell: Warn) -> None:
        if not (self._is_due and self._index and "live" in self._job.routes):
            return
        self._is_due = False
        indexable = [step for step in self._job.plan.steps if step.is_indexable]
        if "indexed" not in self._job.routes and self._job.estimate_seconds(indexable) > WORTH_AN_INDEX:
            tell(
                "A local index would answer these lookups in seconds, without requests. To download and build it, "
                f"run `biorelay index add {self._index.arguments}`."
            )

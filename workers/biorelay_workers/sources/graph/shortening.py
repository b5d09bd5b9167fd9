"""Keeping the trace of a drug with many large targets short enough for an agent to read."""

from biorelay_contracts.requests import DEFAULT_REPLY_BYTES, MAX_REPLY_BYTES
from biorelay_contracts.sources.graph import Trace, TraceDrug
from biorelay_workers.kit import Call


def shorten(call: Call, trace: Trace, request: TraceDrug) -> None:
    """Take detail from the targets' last proteins first, so that every target keeps its first ones whole."""
    excess = len(trace.encode()) - _allowance(request)
    if excess <= 0:
        return
    placed = [(place, target, protein) for target in trace.targets for place, protein in enumerate(target.proteins)]
    placed.sort(key=lambda each: each[0])
    for _, _, protein in reversed(placed):
        if excess > 0:
            before = len(protein.encode())
            protein.partners, protein.gene_papers = [], []
            excess -= before - len(protein.encode())
    for place, target, _ in reversed(placed):
        if excess > 0 and place > 0:
            excess -= len(target.proteins.pop().encode())
    call.warn(
        "truncated",
        "To keep the reply short, the targets' last proteins lack partners and papers, or are left out. "
        "Raise proteins for a longer reply, or pass their ids to get_interactions and get_pubmed_links.",
    )


def _allowance(request: TraceDrug) -> float:
    """A caller who asks for more than the default gets more room in proportion."""
    proteins, partners, papers = (
        max(1, getattr(request, name) / TraceDrug.model_fields[name].default)
        for name in ("proteins", "partners", "papers")
    )
    return float(min(MAX_REPLY_BYTES, DEFAULT_REPLY_BYTES * proteins * partners * papers))

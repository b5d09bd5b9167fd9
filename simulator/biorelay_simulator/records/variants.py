"""The human variants that ClinVar and Ensembl share: those of variants.toml, and one in each generated gene."""

from collections.abc import Sequence
from dataclasses import dataclass

from biorelay_simulator import generated
from biorelay_simulator.records import genes, read_toml

ASSEMBLIES = ("GRCh38", "GRCh37")


@dataclass(frozen=True)
class Variant:
    id: int  # ClinVar's.
    gene: str
    transcript: str
    coding: str
    protein: str
    chromosome: str
    starts: Sequence[int]  # On each of ASSEMBLIES.
    ref: str
    alt: str
    rsid: str = ""
    protein_changes: str = ""
    aliases: Sequence[str] = ()
    consequence: str = "missense_variant"
    frequency: float | None = None
    germline: Sequence[str] = ()  # Each classification is its text, its review status and its conditions.
    oncogenicity: Sequence[str] = ()
    clinical_impact: Sequence[str] = ()

    @property
    def name(self) -> str:
        return f"{self.transcript}({self.gene}):{self.coding} (p.{self.protein})"

    def span(self, assembly: str) -> tuple[int, int]:
        start = self.starts[ASSEMBLIES.index(assembly)]
        return start, start + len(self.ref) - 1


WRITTEN = [Variant(**table) for table in read_toml(__file__)["variant"]]


def generate(n: int) -> Variant:
    gene, number = genes.generate(n), generated.ID_BASE + n
    return Variant(
        id=number,
        gene=gene.symbol,
        transcript=f"{gene.refseq}.1",
        coding="c.5C>T",
        protein="Ala2Val",
        protein_changes="A2V",
        rsid=f"rs{number}",
        chromosome=gene.chromosome,
        starts=(100 * n + 5, 100 * n + 42),
        ref="C",
        alt="T",
        germline=("Uncertain significance", "criteria provided, single submitter", "Simulin deficiency"),
    )


def candidates(query: str) -> list[Variant]:
    """The variants that a search must consider."""
    return WRITTEN + [generate(n) for n in generated.search_numbers(query)]

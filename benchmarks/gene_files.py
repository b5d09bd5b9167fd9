"""The providers' files from which the human gene index is built: real ones if they are at hand, or generated ones."""

import csv
import gzip
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from biorelay_simulator import generated
from tests.support import provider_files

HUMAN_GENES = 45_000
"""About as many as HGNC has approved."""


class GeneFiles(NamedTuple):
    gene_info: Path
    hgnc: Path
    origin: str
    """Whose data they hold, in words for a figure's label."""

    def genes(self) -> dict[str, str]:
        """The NCBI Gene number of each symbol that names one gene, and the same one in both files."""
        ncbi = _read_columns(self.gene_info, "Symbol", "GeneID")
        approved = set(_read_columns(self.hgnc, "symbol", "entrez_id"))
        uses = Counter(symbol for symbol, _ in ncbi)
        return {symbol: number for symbol, number in ncbi if uses[symbol] == 1 and (symbol, number) in approved}


def recorded_gene_files() -> GeneFiles | None:
    """The real files under BIORELAY_RECORDINGS, if that is set. They are read in place."""
    if not (recordings := os.environ.get("BIORELAY_RECORDINGS")):
        return None
    folder = Path(recordings, "bulk").absolute()
    return GeneFiles(folder / "Homo_sapiens.gene_info.gz", folder / "hgnc_complete_set.txt.gz", "NCBI's and HGNC's")


def write_gene_files(folder: Path, genes: int) -> GeneFiles:
    """Write files of the simulator's first generated genes."""
    ncbi, hgnc = [], []
    for n in range(1, genes + 1):
        number, symbol, name = generated.gene_id(n), generated.symbol(n), f"simulated gene {n}"
        links = f"HGNC:{generated.hgnc_id(n)}|Ensembl:{generated.ensembl_id(n)}"
        ncbi.append(provider_files.gene(number, symbol, description=name, Synonyms=generated.alias(n), dbXrefs=links))
        ids = {"hgnc_id": generated.hgnc_id(n), "ensembl_gene_id": generated.ensembl_id(n)}
        hgnc.append(provider_files.approved(number, symbol, name=name, uniprot_ids=generated.accession(n), **ids))
    files = GeneFiles(folder / "gene_info.gz", folder / "hgnc.txt.gz", "generated")
    files.gene_info.write_bytes(gzip.compress(provider_files.gene_info(*ncbi).encode(), 1))
    files.hgnc.write_bytes(gzip.compress(provider_files.hgnc_set(*hgnc).encode(), 1))
    return files


def _read_columns(file: Path, first: str, second: str) -> list[tuple[str, str]]:
    with gzip.open(file, "rt", encoding="utf-8", newline="") as text:
        return [(row[first], row[second]) for row in csv.DictReader(text, delimiter="\t")]

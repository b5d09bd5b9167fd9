"""Reading the `genes` index, which several sources share, so that all of them link ids to genes alike.

`sources/entrez/index.py` builds its tables of NCBI's genes, and `sources/hgnc/index.py` those of HGNC's records.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from biorelay_workers.kit.index import ANY_OF, Index


class HgncRecord(NamedTuple):
    """A row of HGNC's complete set. The index stores its cells in this order, and lists are joined by `|`."""

    hgnc_id: str
    symbol: str
    prev_symbol: str
    alias_symbol: str
    entrez_id: str
    ensembl_gene_id: str
    name: str
    status: str
    uniprot_ids: str
    refseq_accession: str
    omim_id: str
    orphanet: str
    mane_select: str


class HgncHit(NamedTuple):
    """A record of HGNC's that has a text in one of its fields."""

    lower_case: str
    field: str
    record: HgncRecord
    uid: int | None
    """NCBI's number for the gene, if it has a current one."""


def has_hgnc(index: Index) -> bool:
    """Whether the index was built with HGNC's file."""
    return "hgnc_genes" in index.tables


def hgnc_hits(index: Index, texts: Collection[str], *fields: str) -> list[HgncHit]:
    """The approved records that have any of the lower-case texts in any of the fields."""
    if not (texts and has_hgnc(index)):
        return []
    # CROSS JOIN makes SQLite go through the texts, which is quicker than `ANY_OF` where few are found.
    query = f"""
        SELECT lower_case, field, record, uid FROM json_each(?) AS asked
        CROSS JOIN hgnc_terms ON lower_case = asked.value JOIN hgnc_genes USING (number)
        LEFT JOIN gene_links ON gene_links.value = 'HGNC:' || number AND origin = 'hgnc'
        WHERE +field {ANY_OF}
    """
    # A gene that only HGNC's file has is new if that file is the newer one, and otherwise discontinued.
    ncbi_date, hgnc_date = index.info.release_dates
    hits = []
    for text, field, stored, uid in index.select(query, set(texts), fields):
        record = HgncRecord._make(json.loads(stored))
        if uid is None and record.entrez_id and hgnc_date >= ncbi_date:
            uid = int(record.entrez_id)
        if record.status == "Approved":
            hits.append(HgncHit(text, field, record, uid))
    return hits


class Link(NamedTuple):
    """The genes that an id names."""

    uids: list[int]
    is_disputed: bool = False
    """Whether NCBI and HGNC give it to different genes."""


def linked_genes(index: Index, ids: Sequence[str]) -> dict[str, Link]:
    """The genes of each id of a gene, transcript or protein that the index has, other than NCBI's own numbers.

    HGNC's choice among NCBI's genes counts. Where it chooses none of them for an Ensembl id, both are given.
    """
    by_origin: dict[str, dict[str, list[int]]] = {"entrez": defaultdict(list), "hgnc": defaultdict(list)}
    # The MGI ids in HGNC's file are those of the mouse orthologs.
    query = f"SELECT value, uid, origin FROM gene_links WHERE value {ANY_OF} AND (key, origin) != ('mgi', 'hgnc')"
    for value, uid, origin in index.select(f"{query} ORDER BY uid", ids):
        by_origin[origin][value].append(uid)
    by_ncbi, by_hgnc = by_origin["entrez"], by_origin["hgnc"]
    by_hgnc |= _linked_by_records(index, [each for each in ids if each not in by_hgnc])
    links = {value: Link(uids) for value, uids in (by_ncbi | by_hgnc).items()}
    for value in by_ncbi.keys() & by_hgnc.keys():
        if value.startswith("ENS") and set(by_ncbi[value]).isdisjoint(by_hgnc[value]):
            links[value] = Link(by_hgnc[value] + by_ncbi[value], is_disputed=True)
    return links


def disputed_ids(index: Index, ids: Sequence[str]) -> dict[str, str]:
    """A note for each Ensembl id that NCBI and HGNC give to different genes."""
    return {each: dispute_note(each) for each, link in linked_genes(index, ids).items() if link.is_disputed}


def dispute_note(ensembl_id: str) -> str:
    return f"HGNC and NCBI give {ensembl_id} to different genes."


def _linked_by_records(index: Index, ids: Sequence[str]) -> dict[str, list[int]]:
    """The links that only HGNC's own records hold: those of transcripts, and of genes that NCBI's file lacks."""
    hgnc_ids = {each: each for each in ids if each.startswith("HGNC:")}
    if transcripts := [each for each in ids if each.startswith(("ENST", "NM_", "NR_", "XM_", "XR_"))]:
        known = _transcripts(index)
        hgnc_ids |= {each: known[each] for each in transcripts if each in known}
    numbers = [each.removeprefix("HGNC:") for each in hgnc_ids.values()]
    uids = {hit.record.hgnc_id: hit.uid for hit in hgnc_hits(index, numbers, "hgnc_id")}
    linked = {each: [uid] for each, hgnc_id in hgnc_ids.items() if (uid := uids.get(hgnc_id))}
    for hit in hgnc_hits(index, [each.lower() for each in ids if each.startswith("ENSG")], "ensembl_gene_id"):
        if hit.uid:
            linked.setdefault(hit.record.ensembl_gene_id, []).append(hit.uid)
    return linked


@lru_cache(maxsize=1)
def _transcripts(index: Index) -> dict[str, str]:
    """The HGNC id of each transcript that one record alone lists. No table has them, so all records are read once."""
    if not has_hgnc(index):
        return {}
    refseq, mane = (f"json_extract(record, '$[{HgncRecord._fields.index(field)}]')" for field in _TRANSCRIPT_FIELDS)
    owners = defaultdict(set)
    for number, transcripts in index.select(f"SELECT number, {refseq} || '|' || {mane} FROM hgnc_genes"):
        for transcript in transcripts.split("|"):
            owners[transcript.partition(".")[0]].add(number)
    return {transcript: f"HGNC:{numbers.pop()}" for transcript, numbers in owners.items() if len(numbers) == 1}


_TRANSCRIPT_FIELDS = ("refseq_accession", "mane_select")

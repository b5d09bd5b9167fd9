"""Ensembl's REST API: lookups, the archive, homologies and VEP. Under /ensembl_grch37 it is the GRCh37 server.

Its quirks: every refusal is status 400, a batch hides its failures, and VEP follows the strand of its input.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from biorelay_simulator import generated
from biorelay_simulator.records import genes, read_toml, variants
from biorelay_simulator.records.variants import Variant
from biorelay_simulator.source import TEXT, Rejection, Reply, Request, Source, json_reply, without_empty

Json = dict[str, Any]

_HUMAN, _MOUSE = "homo_sapiens", "mus_musculus"
_SPECIES = {organism.name.lower().replace(" ", "_"): organism for organism in genes.ORGANISMS.values()}
_COMPARED = (_HUMAN, _MOUSE, "rattus_norvegicus", "danio_rerio", "drosophila_melanogaster", "caenorhabditis_elegans")
_OTHER_ASSEMBLIES = {_MOUSE: "GRCm39", "danio_rerio": "GRCz11", "drosophila_melanogaster": "BDGP6.54"}
_MAX_IDS, _MAX_VARIANTS = 1_000, 200
_DATA = read_toml(__file__)


def _answer(request: Request) -> Reply:
    assembly = "GRCh37" if request.path.startswith("/ensembl_grch37/") else "GRCh38"
    expand, mane = request.text("expand") == "1", request.text("mane") == "1"
    match request.path.removeprefix("/ensembl_grch37").strip("/").split("/"):
        case ["info", "data"]:
            return json_reply({"releases": [116]})
        case ["lookup", "id", stable_id]:
            return json_reply(_lookup(stable_id, assembly, expand, mane))
        case ["lookup", "id"]:
            ids = _posted(request, "ids", _MAX_IDS)
            return json_reply({each: _lookup_or_null(each, assembly, expand, mane) for each in ids})
        case ["archive", "id"]:
            return json_reply(list(filter(None, map(_archived, _posted(request, "id", _MAX_IDS)))))
        case ["homology", "id", species, stable_id]:
            return json_reply(_homology(_species(species), stable_id, request))
        case ["vep", "human", "id" | "hgvs" as kind]:
            names = _posted(request, "ids" if kind == "id" else "hgvs_notations", _MAX_VARIANTS)
            return json_reply(_vep(kind, names, assembly))
    raise Rejection(404, "page not found. Please check your uri and refer to our documentation")


def _posted(request: Request, name: str, most: int) -> list[str]:
    try:
        values = [str(value) for value in json.loads(request.body)[name]]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Rejection(400, f'Cannot find "{name}" key in your POST') from None
    if len(values) > most:
        raise Rejection(400, f"POST message too large. You have submitted {len(values)} elements")
    return values


# Genes. Each has a canonical transcript with a protein, and a shorter one without.


@dataclass(frozen=True)
class _Gene:
    id: str
    symbol: str
    species: str
    chromosome: str
    starts: Sequence[int] = (1_000_000, 1_000_037)
    size: int = 90
    strand: int = 1
    transcript: str = ""
    protein: str = ""
    mane: str = ""
    name: str = ""
    family: str = ""

    @property
    def transcript_ids(self) -> tuple[str, str]:
        usual = re.sub("G(?=[0-9])", "T", self.id.replace("FBgn", "FBtr"))
        return self.transcript or usual, re.sub("[0-9]", "7", usual, count=1)

    @property
    def protein_id(self) -> str:
        return self.protein or re.sub("G(?=[0-9])", "P", self.id.replace("FBgn", "FBpp"))


def _described(gene: genes.Gene) -> Json:
    species = gene.organism.name.lower().replace(" ", "_")
    place = {"id": gene.ensembl, "symbol": gene.symbol, "species": species, "chromosome": gene.chromosome}
    return place | {"name": gene.name, "family": gene.protein}


def _written_genes() -> list[_Gene]:
    described = {gene.ensembl: _described(gene) for gene in genes.LIVE if gene.ensembl}
    for table in _DATA["gene"]:
        described[table["id"]] = described.get(table["id"], {}) | table
    return [_Gene(**fields) for fields in described.values()]


_WRITTEN = _written_genes()


def _candidates(text: str) -> list[_Gene]:
    """The written genes and, for each generated gene that the text may name, it and its mouse ortholog."""
    found = list(_WRITTEN)
    numbers = generated.numbers_in(re.sub("^ENS(?:MUS)?[GTP][79]", "ENSG9", text))
    for n in sorted(numbers):
        gene = genes.generate(n)
        human: Json = _described(gene) | {"starts": (100 * n + 1, 100 * n + 38), "mane": f"{gene.refseq}.1"}
        mouse: Json = {"id": gene.ensembl.replace("ENS", "ENSMUS"), "symbol": gene.symbol.title(), "species": _MOUSE}
        mouse["mane"] = ""
        found += [_Gene(**human), _Gene(**human | mouse)]
    return found


def _owner(stable_id: str) -> _Gene | None:
    owners = (gene for gene in _candidates(stable_id) if stable_id in (gene.id, gene.protein_id, *gene.transcript_ids))
    return next(owners, None)


# Lookups


def _lookup(stable_id: str, assembly: str, expand: bool, mane: bool) -> Json:
    gene = _owner(stable_id)
    if gene is None or (assembly == "GRCh37" and gene.species != _HUMAN):
        raise Rejection(400, f"ID '{stable_id}' not found")
    record = _gene_record(gene, assembly, mane)
    canonical = record["Transcript"][-1]
    found = next(each for each in (record, *record["Transcript"], canonical["Translation"]) if each["id"] == stable_id)
    if expand and found["object_type"] == "Translation":
        raise Rejection(400, "Expand option only available for Genes and Transcripts")
    parts = () if expand else ("Transcript", "Translation", "Exon", "MANE")
    return {name: value for name, value in found.items() if name not in parts}


def _lookup_or_null(stable_id: str, assembly: str, expand: bool, mane: bool) -> Json | None:
    try:
        return _lookup(stable_id, assembly, expand, mane)
    except Rejection:
        return None


def _gene_record(gene: _Gene, assembly: str, mane: bool) -> Json:
    start = gene.starts[variants.ASSEMBLIES.index(assembly)]
    end, third = start + gene.size - 1, gene.size // 3
    span = {"species": gene.species, "start": start, "end": end, "version": 2}
    place = span | {"seq_region_name": gene.chromosome, "strand": gene.strand}
    place |= {"assembly_name": _OTHER_ASSEMBLIES.get(gene.species, assembly)}
    exons = [
        place | {"object_type": "Exon", "id": f"ENSE{number}{start:010}", "start": first, "end": first + third - 1}
        for number, first in enumerate((start, end - third + 1), 1)
    ][:: gene.strand]
    canonical_id, other_id = gene.transcript_ids
    transcript = place | {"object_type": "Transcript", "Parent": gene.id}
    canonical = transcript | {
        "id": canonical_id,
        "display_name": f"{gene.symbol}-202",
        "biotype": "protein_coding",
        "is_canonical": 1,
        "Exon": exons,
        "Translation": span | {"object_type": "Translation", "id": gene.protein_id, "Parent": canonical_id},
    }
    if mane and gene.mane and assembly == "GRCh38":
        canonical["MANE"] = [{"type": "MANE_Select", "refseq_match": gene.mane}]
    other = {"id": other_id, "display_name": f"{gene.symbol}-201", "biotype": "retained_intron", "is_canonical": 0}
    return place | {
        "object_type": "Gene",
        "id": gene.id,
        "display_name": gene.symbol,
        "description": f"{gene.name or gene.symbol} [Source:Simulator;Acc:{gene.id}]",
        "biotype": "protein_coding",
        "canonical_transcript": f"{canonical_id}.2",
        "Transcript": [transcript | other | {"Exon": exons[:1]}, canonical],
    }


def _archived(stable_id: str) -> Json | None:
    successors = _DATA["retired"].get(stable_id)
    if successors is None and not _owner(stable_id):
        return None
    replacements = [{"stable_id": each, "score": 0.9} for each in successors or ()]
    return {"id": stable_id, "is_current": "1" if successors is None else "", "possible_replacement": replacements}


# Homologies


def _species(name: str) -> str:
    for species in _COMPARED:
        organism = _SPECIES[species]
        if name.lower().replace("_", " ") in (str(organism.taxon), *map(str.lower, organism.names)):
            return species
    raise Rejection(400, f"Can not find internal name for species '{name}'")


def _homology(species: str, stable_id: str, request: Request) -> Json:
    targets = [_species(name) for name in request.items("target_species")] or _COMPARED
    gene = _owner(stable_id)
    if gene is None or (gene.id, gene.species) != (stable_id, species):
        return {"data": []}
    family = [each for each in _candidates(stable_id) if gene.family and each.family == gene.family]
    rows = []
    for other in (each for each in family if each.species in targets and each.species != species):
        several = sum(sum(each.species == side for each in family) > 1 for side in (species, other.species))
        source, target = ({"id": each.id, "species": each.species, "perc_id": 90.0} for each in (gene, other))
        kind = ("one2one", "one2many", "many2many")[several]
        rows.append({"type": f"ortholog_{kind}", "source": source, "target": target})
    return {"data": [{"id": stable_id, "homologies": rows}]}


# VEP

_COMPLEMENTS = str.maketrans("ACGT", "TGCA")


def _vep(kind: str, names: list[str], assembly: str) -> list[Json]:
    """The results, in reverse. A bad input is dropped silently, unless all are bad."""
    results = list(filter(None, (_predict(kind, name, assembly) for name in reversed(names))))
    if results:
        return results
    name = "".join(names[:1])
    if kind == "id":
        raise Rejection(400, f"No variant found with ID '{name}'")
    places = (known[:-3] for each in variants.candidates(name) for known in _hgvs_names(each, assembly))
    wrong_base = "Reference allele extracted from the sequence does not match reference allele given by HGVS notation"
    cause = wrong_base if name[:-3] in places else "Could not get a Transcript object"
    raise Rejection(400, f"Unable to parse HGVS notation '{name}': {cause}")


def _gene_of(variant: Variant) -> _Gene:
    return next(gene for gene in _candidates(variant.gene) if gene.symbol == variant.gene)


def _hgvs_names(variant: Variant, assembly: str) -> list[str]:
    transcript = _gene_of(variant).transcript_ids[0]
    coding = (f"{each}:{variant.coding}" for each in (variant.transcript, f"{transcript}.2", f"{transcript}.4"))
    genomic = f"{variant.chromosome}:g.{variant.span(assembly)[0]}{variant.ref}>{variant.alt}"
    return [*coding, genomic, f"{variant.gene}:p.{variant.protein}"]


def _predict(kind: str, name: str, assembly: str) -> Json | None:
    known = variants.candidates(name)
    found = [each for each in known if name in ([each.rsid] if kind == "id" else _hgvs_names(each, assembly))]
    if not (name and found):
        return None
    first, gene = found[0], _gene_of(found[0])
    strand = 1 if kind == "id" or ":g." in name else gene.strand

    def spelt(bases: str) -> str:
        return bases if strand == 1 else bases[::-1].translate(_COMPLEMENTS)

    start, end = first.span(assembly)
    colocated: list[Json] = [{"id": "COSV00000001", "allele_string": "COSMIC_MUTATION", "strand": 1}]
    if first.rsid:
        alleles = "/".join([first.ref, *(each.alt for each in known if each.rsid == first.rsid)])
        frequencies = {spelt(each.alt): {"gnomade": each.frequency} for each in found if each.frequency}
        row = {"id": first.rsid, "allele_string": alleles, "strand": 1, "frequencies": frequencies}
        colocated.append(without_empty(row))
    return {
        "input": name,
        "assembly_name": assembly,
        "seq_region_name": first.chromosome,
        "start": start,
        "end": end,
        "strand": strand,
        "allele_string": "/".join(map(spelt, [first.ref, *(each.alt for each in found)])),
        "most_severe_consequence": first.consequence,
        "colocated_variants": colocated,
        "transcript_consequences": [
            row | {"variant_allele": spelt(each.alt)} for each in found for row in _rows(each, gene, assembly)
        ],
    }


def _rows(variant: Variant, gene: _Gene, assembly: str) -> list[Json]:
    """The consequences for a neighbouring gene, and for the gene's own two transcripts."""
    canonical_id, other_id = gene.transcript_ids
    neighbour = {"gene_id": "ENSG00000000103", "transcript_id": "ENST00000000103", "canonical": 1, "distance": 1500}
    own = {"gene_id": gene.id, "gene_symbol": gene.symbol}
    canonical = {
        "transcript_id": canonical_id,
        "canonical": 1,
        "mane_select": gene.mane if assembly == "GRCh38" else None,
        "consequence_terms": [variant.consequence],
        "impact": "MODERATE",
        "hgvsc": f"{canonical_id}.2:{variant.coding}",
        "hgvsp": f"{gene.protein_id}.2:p.{variant.protein}",
    }
    if variant.consequence == "missense_variant":
        canonical |= {"sift_prediction": "deleterious", "sift_score": 0}
        canonical |= {"polyphen_prediction": "probably_damaging", "polyphen_score": 0.96}
    return [
        neighbour | {"consequence_terms": ["upstream_gene_variant"], "impact": "MODIFIER"},
        own | {"transcript_id": other_id, "consequence_terms": ["intron_variant"], "impact": "MODIFIER"},
        without_empty(own | canonical),
    ]


def _error(request: Request, rejection: Rejection) -> Reply:
    if rejection.status == 429:
        return Reply(b"You have exceeded the limit of 15 requests per second", TEXT, 429, {"Retry-After": "1.0"})
    return json_reply({"error": rejection.message}, rejection.status)


SOURCE = Source(
    name="ensembl",
    prefixes=("/lookup/", "/archive/", "/homology/", "/vep/", "/info/data", "/ensembl_grch37/"),
    answer=_answer,
    error=_error,
    per_second=lambda request: 15,
    headers=lambda request: {"X-RateLimit-Limit": "55000", "X-RateLimit-Period": "3600"},
    other_hosts=("ensembl_grch37",),
    drifted_keys={"display_name": "symbol", "hgvsp": "hgvs_protein"},
)

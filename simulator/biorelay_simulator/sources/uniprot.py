"""UniProtKB's REST API, in JSON."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import shake_128
from urllib.parse import urlencode

from biorelay_simulator.query import Document, Index, QueryError, search_lucene, words
from biorelay_simulator.records import genes
from biorelay_simulator.records.genes import ORGANISMS, Gene, Organism
from biorelay_simulator.source import Rejection, Reply, Request, Source, json_reply, without_empty

# The entries: one for each shared gene, and the odd ones that a client must cope with.

_ACCESSION = re.compile(r"([OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9]([A-Z][A-Z0-9]{2}[0-9]){1,2})(-[0-9]{1,3})?")
_STRUCTURES = {"P04637": ["1TUP"], "P00519": ["2HYY"], "P00533": ["1M17"], "Q00987": ["1YCR"]}
_RETIRED: dict[str, dict[str, Sequence[str]]] = {
    "P01118": {"inactiveReasonType": "MERGED", "mergeDemergeTo": ["P01116"]},
    "P62988": {"inactiveReasonType": "DEMERGED", "mergeDemergeTo": ["P62987", "P62979", "P0CG47", "P0CG48"]},
    "P02023": {"inactiveReasonType": "DEMERGED", "mergeDemergeTo": ["P68871", "P68872", "P68873"]},
    "Q0ZZZ9": {"inactiveReasonType": "DELETED", "deletedReason": "Not part of a reference proteome"},
}
_SECONDARY = {"P01116": ["P01118"]}

_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_SECOND_ISOFORM_LENGTHS = {"P04637": 341, "P01116": 188, "P00533": 405}


@dataclass(frozen=True)
class _Annotations:
    go_terms: Sequence[tuple[str, str]] = ()
    """Each term's id and label."""
    pathways: Sequence[tuple[str, str]] = ()
    diseases: Sequence[tuple[str, str, str]] = ()
    """Each disease's name, acronym and OMIM number."""
    locations: Sequence[str] = ()
    variants: Sequence[tuple[str, int, str, str, str]] = ()
    """Each variant's residue, position, new residue, rs id and note."""


_ANNOTATIONS = {
    "P00533": _Annotations(
        go_terms=[("GO:0005886", "C:plasma membrane"), ("GO:0005524", "F:ATP binding")],
        pathways=[("R-HSA-177929", "Signaling by EGFR")],
        diseases=[("Lung cancer", "LNCR", "211980")],
        locations=["Cell membrane", "Endosome"],
        variants=[
            ("T", 790, "M", "rs121434569", "found in a lung cancer sample"),
            ("L", 858, "R", "rs121434568", "found in a lung cancer sample"),
        ],
    ),
    "P04637": _Annotations(
        go_terms=[("GO:0005634", "C:nucleus"), ("GO:0006915", "P:apoptotic process")],
        diseases=[("Li-Fraumeni syndrome", "LFS", "151623")],
        locations=["Cytoplasm", "Nucleus"],
        # The real entry has over a thousand variants. These are invented.
        variants=[("A", position, new, "", "simulated") for position in range(2, 394) for new in "DGV"],
    ),
}


@dataclass(frozen=True)
class Entry:
    accession: str
    gene: Gene
    reviewed: bool = True

    @property
    def isoforms(self) -> list[str]:
        return [f"{self.accession}-{n}" for n in (1, 2) if self.accession in _SECOND_ISOFORM_LENGTHS]

    @property
    def annotations(self) -> _Annotations:
        return _ANNOTATIONS.get(self.accession, _Annotations())

    @property
    def sequence(self) -> str:
        """An invented sequence of the right length, which is the same each time."""
        noise = shake_128(self.accession.removesuffix("-1").encode()).digest(self.gene.length - 1)
        return "M" + "".join(_AMINO_ACIDS[byte % len(_AMINO_ACIDS)] for byte in noise)


_UNREVIEWED = [
    Entry("K7PPA8", replace(genes.BY_SYMBOL["TP53"], aliases=(), string="", target="", omim=""), False),
    Entry("Q2L8D9", Gene(0, "ABAD", "", length=9, protein="Amyloid beta-binding alcohol dehydrogenase"), False),
]


def _candidates(query: str) -> list[Entry]:
    """The entries that a search must consider. Nothing promises that reviewed ones come first."""
    return _UNREVIEWED + [Entry(gene.accession, gene) for gene in genes.candidates(query)]


def _by_accession(accession: str) -> Entry | None:
    base = accession.partition("-")[0]
    entry = next((each for each in _candidates(base) if each.accession == base), None)
    if entry is None or accession == base:
        return entry
    if accession not in entry.isoforms:
        return None
    length = entry.gene.length if accession.endswith("-1") else _SECOND_ISOFORM_LENGTHS[base]
    # An isoform's entry holds little more than names and a sequence.
    gene = Gene(0, entry.gene.symbol, "", entry.gene.organism, length=length, protein=entry.gene.protein)
    return Entry(accession, gene)


# Entries as JSON, trimmed to the fields that were asked for.

Hit = Entry | str  # A string is a retired accession.

_PLAIN_FIELDS = {
    *("accession", "id", "reviewed", "protein_name", "protein_existence", "annotation_score"),
    *("gene_names", "gene_primary", "gene_synonym", "gene_oln", "gene_orf", "organism_name", "organism_id"),
    *("length", "mass", "sequence", "fragment", "keyword", "ec", "version"),
}
_FIELD_FAMILIES = ("xref_", "cc_", "ft_", "go", "lit_", "date_")


class _Fields:
    """The fields that a request names. None at all stands for every field."""

    def __init__(self, names: list[str]) -> None:
        for name in names:
            if name not in _PLAIN_FIELDS and not name.startswith(_FIELD_FAMILIES):
                raise Rejection(400, f"Invalid fields parameter value '{name}'")
        self._names = set(names)

    def keep(self, value: object, *names: str) -> object:
        """The value, if any of these fields brings it."""
        return value if not self._names or self._names.intersection(names) else None


def _render(hit: Hit, fields: _Fields) -> dict[str, object]:
    if isinstance(hit, str):
        return {"entryType": "Inactive", "primaryAccession": hit, "inactiveReason": _RETIRED[hit]}
    status = "reviewed (Swiss-Prot)" if hit.reviewed else "unreviewed (TrEMBL)"
    links = [
        {"database": database, "id": value, "properties": [{"key": key, "value": text}]}
        for database, value, key, text in _cross_references(hit)
        if fields.keep(True, "go" if database == "GO" else f"xref_{database.lower()}")
    ]
    return without_empty(
        {
            "entryType": f"UniProtKB {status}",
            "primaryAccession": hit.accession,
            "secondaryAccessions": fields.keep(_SECONDARY.get(hit.accession)),
            "uniProtkbId": fields.keep(_entry_name(hit), "id"),
            "annotationScore": fields.keep(5.0 if hit.reviewed else 1.0, "annotation_score"),
            "organism": fields.keep(_organism(hit.gene.organism), "organism_name", "organism_id"),
            "proteinDescription": fields.keep(_description(hit), "protein_name"),
            "genes": _genes(hit, fields),
            "comments": _comments(hit, fields),
            "features": fields.keep([_variant(*each) for each in hit.annotations.variants], "ft_variant"),
            "uniProtKBCrossReferences": links,
            "sequence": _sequence(hit, fields),
        }
    )


def _entry_name(entry: Entry) -> str:
    return entry.gene.entry_name if entry.reviewed else f"{entry.accession}_{entry.gene.organism.mnemonic}"


def _cross_references(entry: Entry) -> Iterator[tuple[str, str, str, str]]:
    """Each link's database, identifier, and one property's key and value. NP_ and ENST ids are invented."""
    gene = entry.gene
    candidates = [
        ("RefSeq", gene.refseq and f"NP_9{gene.id:09}.1", "NucleotideSequenceId", f"{gene.refseq}.1"),
        *(("PDB", structure, "Method", "X-ray") for structure in _STRUCTURES.get(entry.accession, ())),
        ("STRING", gene.string, "Description", "-"),
        ("ChEMBL", gene.target, "Description", "-"),
        ("Ensembl", gene.ensembl and f"ENST9{gene.id:010}.1", "GeneId", f"{gene.ensembl}.1"),
        ("GeneID", str(gene.id or ""), "Description", "-"),
        ("HGNC", gene.hgnc, "GeneName", gene.symbol),
        ("MIM", gene.omim, "Type", "gene"),
        *(("GO", term, "GoTerm", label) for term, label in entry.annotations.go_terms),
        *(("Reactome", pathway, "PathwayName", name) for pathway, name in entry.annotations.pathways),
    ]
    return (link for link in candidates if link[1])


def _taxa(query: str) -> list[object]:
    """The organisms that have every word of the query in one of their names."""
    wanted = set(words(query))
    return [_organism(each) for each in ORGANISMS.values() if any(wanted.issubset(words(name)) for name in each.names)]


def _organism(organism: Organism) -> object:
    common = "".join(organism.common_names[-1:]).capitalize()
    return without_empty({"scientificName": organism.name, "commonName": common, "taxonId": organism.taxon})


def _description(entry: Entry) -> object:
    name = {"fullName": {"value": entry.gene.protein}}
    return {"recommendedName": name} if entry.reviewed else {"submissionNames": [name]}


def _genes(entry: Entry, fields: _Fields) -> object:
    synonyms = [{"value": symbol} for symbol in entry.gene.other_symbols]
    names = without_empty(
        {
            "geneName": fields.keep({"value": entry.gene.symbol}, "gene_names", "gene_primary"),
            "synonyms": fields.keep(synonyms, "gene_names", "gene_synonym"),
        }
    )
    return names and [names]


def _comments(entry: Entry, fields: _Fields) -> object:
    comments: list[object] = []
    if fields.keep(entry.gene.function, "cc_function"):
        comments.append({"texts": [{"value": entry.gene.function}], "commentType": "FUNCTION"})
    if fields.keep(entry.isoforms, "cc_alternative_products"):
        isoforms = [
            {
                "name": {"value": str(place)},
                "isoformIds": [isoform],
                "isoformSequenceStatus": "Displayed" if place == 1 else "Described",
            }
            for place, isoform in enumerate(entry.isoforms, 1)
        ]
        comments.append({"commentType": "ALTERNATIVE PRODUCTS", "isoforms": isoforms})
    if fields.keep(entry.annotations.locations, "cc_subcellular_location"):
        places = [{"location": {"value": place}} for place in entry.annotations.locations]
        comments.append({"commentType": "SUBCELLULAR LOCATION", "subcellularLocations": places})
    if fields.keep(True, "cc_disease"):
        comments += [_disease(*each) for each in entry.annotations.diseases]
    return comments


def _disease(name: str, acronym: str, omim: str) -> object:
    link = {"database": "MIM", "id": omim}
    return {"commentType": "DISEASE", "disease": {"diseaseId": name, "acronym": acronym, "diseaseCrossReference": link}}


def _variant(old: str, position: int, new: str, rsid: str, note: str) -> object:
    place = {"value": position, "modifier": "EXACT"}
    return without_empty(
        {
            "type": "Natural variant",
            "location": {"start": place, "end": place},
            "description": f"{note}; dbSNP:{rsid}" if rsid else note,
            "featureCrossReferences": [{"database": "dbSNP", "id": rsid}] if rsid else None,
            "alternativeSequence": {"originalSequence": old, "alternativeSequences": [new]},
        }
    )


def _sequence(entry: Entry, fields: _Fields) -> object:
    residues = entry.sequence if fields.keep(True, "sequence") else None
    return without_empty({"value": residues, "length": fields.keep(entry.gene.length, "length", "sequence")})


# Search.

_MAX_OR_CLAUSES = 50
_FREE_TEXT = "content"
_STOP_WORD = re.compile(
    "a|an|and|are|as|at|be|but|by|for|if|in|into|is|it|no|not|of|on|or|such|that|the|their|then|there|these|they|this|"
    "to|was|will|with|which",
    re.IGNORECASE,
)
_TEXT_FIELDS = (_FREE_TEXT, "gene", "protein_name", "organism_name", "taxonomy_name", "cc_function")


def _search(query: str) -> list[Hit]:
    if not query.strip():
        raise Rejection(400, "'query' is a required parameter")
    if len(re.findall(r"\sOR\s", query)) >= _MAX_OR_CLAUSES:
        raise Rejection(400, f"Too many OR conditions in query. Maximum allowed is {_MAX_OR_CLAUSES}.")
    hits = _search_candidates(query)
    documents = {accession: _document(hit) for accession, hit in hits.items()}
    index, known_fields = Index(documents, _TEXT_FIELDS), set().union(*documents.values())

    def find_term(field: str, text: str) -> set[str]:
        if field not in known_fields:
            raise Rejection(400, f"'{field}' is not a valid search field")
        if field == "accession" and not _ACCESSION.fullmatch(text.upper()):
            raise Rejection(400, f"The 'accession' filter value '{text}' has invalid format.")
        if field in ("organism_id", "taxonomy_id") and not text.isdigit():
            raise Rejection(400, f"The '{field}' filter value should be a number")
        if field == "gene_exact" and _STOP_WORD.fullmatch(text):
            # The clause is dropped, which leaves either the other alternatives or no condition at all.
            return set() if " OR " in query else set(hits)
        return index.find(field, text)

    try:
        found = search_lucene(query, find_term, _FREE_TEXT)
    except QueryError:
        raise Rejection(400, "query parameter has an invalid syntax") from None
    terms = set(words(query))
    matching = (hit for accession, hit in hits.items() if accession in found)
    return sorted(matching, key=lambda hit: isinstance(hit, str) or hit.gene.symbol.lower() not in terms)


def _search_candidates(query: str) -> dict[str, Hit]:
    """The live and retired entries to search, by accession. Isoforms count only if the query names them."""
    named = (match[0] for match in _ACCESSION.finditer(query.upper()) if match[3])
    live = [*_candidates(query), *filter(None, map(_by_accession, named))]
    return {entry.accession: entry for entry in live} | {accession: accession for accession in _RETIRED}


def _document(hit: Hit) -> Document:
    if isinstance(hit, str):
        return {"accession": [hit], "accession_id": [hit], "active": ["false"]}
    gene, taxon = hit.gene, [str(hit.gene.organism.taxon)]
    symbols = [gene.symbol, *gene.other_symbols]
    return {
        _FREE_TEXT: [hit.accession, _entry_name(hit), *symbols, gene.protein, gene.role, *gene.organism.names],
        "accession": [hit.accession],
        "accession_id": [hit.accession],
        "sec_acc": _SECONDARY.get(hit.accession, ()),
        "id": [_entry_name(hit)],
        "active": ["true"],
        "reviewed": [str(hit.reviewed)],
        "gene": symbols,
        "gene_exact": symbols,  # Synonyms count too.
        "protein_name": [gene.protein],
        "cc_function": [gene.role],
        "organism_id": taxon,
        "taxonomy_id": taxon,
        "organism_name": gene.organism.names,
        "taxonomy_name": gene.organism.names,
        "xref": _link_terms(hit),
    }


def _link_terms(entry: Entry) -> list[str]:
    links = [(database, value.removeprefix("HGNC:")) for database, value, _, _ in _cross_references(entry)]
    if entry.gene.ensembl:
        links.append(("Ensembl", entry.gene.ensembl))
    return [term for database, value in links for term in (value, f"{database}-{value}")]


# Routes and errors.

_RELEASE = {"X-UniProt-Release": "2026_01", "X-UniProt-Release-Date": "28-January-2026"}
_DEFAULT_PAGE = 25
_MAX_PAGE = 500
_MAX_ACCESSIONS = 1000


def _answer(request: Request) -> Reply:
    if request.text("format", "json") != "json":
        raise Rejection(400, "The simulator imitates only format=json")
    fields = _Fields(request.items("fields"))
    match request.path.removesuffix(".json").strip("/").split("/"):
        case ["uniprotkb", "search"]:
            return _page(request, _search(request.text("query")), fields, _DEFAULT_PAGE)
        case ["uniprotkb", "accessions"]:
            return _page(request, _listed_entries(request.items("accessions")), fields, _MAX_ACCESSIONS)
        case ["taxonomy", "search"]:
            return json_reply({"results": _taxa(request.text("query"))})
        case ["uniprotkb", accession]:
            return _single_entry(_well_formed(accession), fields)
    raise Rejection(404, "Resource not found")


def _well_formed(accession: str) -> str:
    if not _ACCESSION.fullmatch(accession.upper()):
        raise Rejection(400, "The 'accession' value has invalid format. It should be a valid UniProtKB accession")
    return accession.upper()


def _single_entry(accession: str, fields: _Fields) -> Reply:
    if entry := _by_accession(accession):
        return json_reply(_render(entry, fields))
    if accession not in _RETIRED:
        raise Rejection(404, "Resource not found")
    reason, body = _RETIRED[accession], _render(accession, fields)
    if reason["inactiveReasonType"] == "MERGED":
        return json_reply(body, 303, {"Location": f"/uniprotkb/{reason['mergeDemergeTo'][0]}?from={accession}"})
    return json_reply(body)


def _listed_entries(accessions: list[str]) -> list[Hit]:
    """The entries of these accessions. Unknown and retired ones are dropped; a malformed one fails them all."""
    if not 0 < len(accessions) <= _MAX_ACCESSIONS:
        raise Rejection(400, f"'accessions' takes from 1 to {_MAX_ACCESSIONS} accessions")
    return list(filter(None, map(_by_accession, dict.fromkeys(map(_well_formed, accessions)))))


def _page(request: Request, hits: list[Hit], fields: _Fields, default_size: int) -> Reply:
    if request.number("size", 0) > _MAX_PAGE:
        raise Rejection(400, f"'size' must be less than or equal to {_MAX_PAGE}")
    start, size = request.number("cursor", 0), request.number("size", default_size)
    headers = {"X-Total-Results": str(len(hits))}
    if size and start + size < len(hits):
        # The real link holds bare commas too, which trips clients that split the header on them.
        query = urlencode(request.params | {"cursor": [start + size], "size": [size]}, doseq=True, safe=",")
        headers["Link"] = f'<{request.origin}{request.path}?{query}>; rel="next"'
    results = [_render(hit, fields) for hit in hits[start : start + size]]
    return json_reply({"results": results}, headers=headers)


def _error(request: Request, rejection: Rejection) -> Reply:
    return json_reply({"url": request.origin + request.path, "messages": [rejection.message]}, rejection.status)


SOURCE = Source(
    name="uniprot",
    prefixes=("/uniprotkb/", "/taxonomy/"),
    answer=_answer,
    error=_error,
    per_second=lambda request: 5,
    headers=lambda request: _RELEASE,
    drifted_keys={"uniProtKBCrossReferences": "crossReferences", "geneName": "primaryName"},
)

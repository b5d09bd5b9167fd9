"""HGNC's REST API: human genes only, and XML unless JSON is asked for."""

from html import escape

from biorelay_simulator.query import Document, Index, QueryError, search_lucene, unquote_lucene
from biorelay_simulator.records import genes
from biorelay_simulator.records.genes import Gene
from biorelay_simulator.source import HTML, XML, Rejection, Reply, Request, Source, json_reply, without_empty

_ANY_FIELD = "any"
_SEARCHABLE = (
    *("hgnc_id", "symbol", "name", "status", "locus_group", "locus_type", "location", "alias_symbol"),
    *("prev_symbol", "entrez_id", "ensembl_gene_id", "uniprot_ids", "omim_id", "refseq_accession"),
    *("alias_name", "prev_name", "mane_select", "mgd_id", "rgd_id", "ccds_id", "ucsc_id", "vega_id", "ena"),
)
_HEADER = {"responseHeader": {"status": 0, "QTime": 1}}
_INFO = {
    "lastModified": "2026-01-01T00:00:00.000Z",
    "numDoc": sum(bool(gene.hgnc) for gene in genes.LIVE),
    "searchableFields": _SEARCHABLE,
    "storedFields": _SEARCHABLE,
}


def _answer(request: Request) -> Reply:
    document = _HEADER | _result(request.path)
    if "application/json" in request.headers.get("accept", ""):
        return json_reply(document)
    return Reply(f'<?xml version="1.0"?>\n<response>{_xml(document)}</response>'.encode(), XML)


def _result(path: str) -> dict[str, object]:
    match path.strip("/").split("/", 2):
        case ["info"]:
            return _INFO
        case ["fetch", field, term]:
            return _response(_fetch(field, unquote_lucene(term)))
        case ["search", query]:
            return _response(_search(_ANY_FIELD, query))
        case ["search", field, query]:
            return _response(_search(field, query))
    raise Rejection(404, "Not Found")


def _response(docs: list[dict[str, object]]) -> dict[str, object]:
    return {"response": {"numFound": len(docs), "start": 0, "numFoundExact": True, "docs": docs}}


class _GeneIndex:
    """A search index of the genes that one query might name."""

    def __init__(self, query: str) -> None:
        self.records = {gene.symbol: _record(gene) for gene in genes.candidates(query) if gene.hgnc}
        documents = {symbol: _document(record) for symbol, record in self.records.items()}
        self._index = Index(documents, text_fields=(_ANY_FIELD, "name"))

    def find(self, field: str, text: str) -> set[str]:
        if field not in (*_SEARCHABLE, _ANY_FIELD):
            raise Rejection(400, f"{field} is not a searchable field")
        return self._index.find(field, f"HGNC:{text}" if field == "hgnc_id" and text.isdigit() else text)


def _fetch(field: str, term: str) -> list[dict[str, object]]:
    index = _GeneIndex(term)
    return [] if "*" in term else [index.records[symbol] for symbol in sorted(index.find(field, term))]


def _search(field: str, query: str) -> list[dict[str, object]]:
    index = _GeneIndex(query)
    try:
        found = search_lucene(query.replace("+", " "), index.find, field)
    except QueryError as error:
        raise Rejection(400, f"Cannot parse the query: {error}") from None
    exact = found & index.find("symbol", query)
    return [
        {"hgnc_id": index.records[symbol]["hgnc_id"], "symbol": symbol, "score": 1.0 + (symbol in exact)}
        for symbol in [*sorted(exact), *sorted(found - exact)]
    ]


def _record(gene: Gene) -> dict[str, object]:
    return without_empty(
        {
            "hgnc_id": gene.hgnc,
            "symbol": gene.symbol,
            "name": gene.name,
            "status": "Approved",
            "locus_group": "protein-coding gene",
            "locus_type": "gene with protein product",
            "location": gene.location,
            "alias_symbol": list(gene.aliases),
            "prev_symbol": list(gene.previous),
            "entrez_id": str(gene.id),
            "ensembl_gene_id": gene.ensembl,
            "uniprot_ids": [gene.accession],
            "omim_id": gene.omim.split(),
            "refseq_accession": gene.refseq.split(),
        }
    )


def _document(record: dict[str, object]) -> Document:
    fields = {name: value if isinstance(value, list) else [str(value)] for name, value in record.items()}
    return fields | {_ANY_FIELD: [text for values in fields.values() for text in values]}


def _xml(value: object) -> str:
    if isinstance(value, dict):
        return "".join(f'<lst name="{name}">{_xml(item)}</lst>' for name, item in value.items())
    if isinstance(value, list | tuple):
        return f"<arr>{''.join(map(_xml, value))}</arr>"
    return f"<str>{escape(str(value))}</str>"


def _error(request: Request, rejection: Rejection) -> Reply:
    page = f"<html><body><h1>{rejection.status}</h1><p>{escape(rejection.message)}</p></body></html>"
    return Reply(page.encode(), HTML, rejection.status)


SOURCE = Source(
    name="hgnc",
    prefixes=("/fetch/", "/search/", "/info"),
    answer=_answer,
    error=_error,
    per_second=lambda request: 10,
    refusal_status=403,
    drifted_keys={"entrez_id": "ncbi_gene_id", "uniprot_ids": "uniprot", "prev_symbol": "previous_symbol"},
)

"""STRING's API, in JSON: its proteins, their interactions and the terms that describe them."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import exp, lgamma

from biorelay_simulator import generated
from biorelay_simulator.query import (
    words,
)
from biorelay_simulator.records import genes, read_toml
from biorelay_simulator.records.genes import HUMAN, ORGANISMS, Gene
from biorelay_simulator.source import (
    Rejection,
    Reply,
    Request,
    Source,
    is_number,
    json_reply,
    png_reply,
)

VERSION = "12.0"

# The data: those of string.toml, a protein for each shared gene, and generated ones.

_DATA = read_toml(__file__)
_SYMBOL = re.compile(r"(?:SIM|OLDSIM|SIMP|([0-9]{1,9})\.SIMP)([1-9][0-9]{0,6})", re.IGNORECASE)
_TIED_DISTANCE = 6
_MODULE_SIZES = {"Process": 50, "KEGG": 100, "RCTM": 200}


@dataclass(frozen=True)
class Protein:
    id: str
    name: str = field(compare=False)
    annotation: str = field(compare=False)
    synonyms: Sequence[str] = field(default=(), compare=False)
    number: int = field(default=0, compare=False)  # Of a generated protein.

    @property
    def taxon(self) -> int:
        return int(self.id.partition(".")[0])


@dataclass(frozen=True)
class Term:
    category: str
    id: str
    description: str
    members: Collection[str] = field(compare=False)  # STRING ids.


def _synonyms(gene: Gene) -> list[str]:
    return [gene.symbol, *gene.other_symbols, gene.accession, gene.entry_name, gene.ensembl, gene.hgnc, str(gene.id)]


def _of_gene(gene: Gene) -> Protein:
    name = _DATA["lagging_names"].get(gene.symbol, gene.symbol)
    return Protein(gene.string, name, f"{gene.protein}; {gene.function}.", _synonyms(gene))


_WRITTEN = [_of_gene(gene) for gene in genes.LIVE if gene.string]
_WRITTEN += [Protein(**table) for table in _DATA["proteins"]]
_BY_NAME = {protein.name: protein for protein in _WRITTEN}
_ANNOTATION_WORDS = {protein: set(words(protein.annotation)) for protein in _WRITTEN}
# Later entries win, so a preferred name beats another protein's synonym.
_BY_TEXT = {(each.taxon, text.lower()): each for each in _WRITTEN for text in filter(None, each.synonyms)} | {
    (each.taxon, text.lower()): each for each in _WRITTEN for text in (each.name, each.id, each.id.partition(".")[2])
}
_TERMS = [
    Term(**table | {"members": {_BY_NAME[name].id for name in table["members"].split()}}) for table in _DATA["terms"]
]


def _written_edges() -> dict[Protein, dict[Protein, int]]:
    edges: dict[Protein, dict[Protein, int]] = defaultdict(dict)
    for name, scores in _DATA["edges"].items():
        for other, score in scores.items():
            edges[_BY_NAME[name]][_BY_NAME[other]] = edges[_BY_NAME[other]][_BY_NAME[name]] = score
    return edges


_EDGES = _written_edges()


def _generate(n: int, taxon: int) -> Protein:
    annotation = f"Simulin receptor {n}; Exists only in the simulator."
    return Protein(generated.string_id(n, taxon), generated.symbol(n), annotation, number=n)


def _resolve(text: str, taxon: int) -> Protein | None:
    """STRING's one best match: an identifier or a name, else loosely, by words of the annotation."""
    if found := _BY_TEXT.get((taxon, text.lower())) or _generated_named(text, taxon):
        return found
    wanted = set(words(text))
    fitting = (each for each in _WRITTEN if each.taxon == taxon and wanted <= _ANNOTATION_WORDS[each])
    return next(fitting, None) if wanted else None


def _generated_named(text: str, taxon: int) -> Protein | None:
    if match := _SYMBOL.fullmatch(text):
        exists = int(match[2]) in generated.NUMBERS and int(match[1] or taxon) == taxon
        return _generate(int(match[2]), taxon) if exists else None
    if taxon == HUMAN.taxon:
        for n in generated.numbers_in(text):
            if text.upper() in _synonyms(genes.generate(n)):
                return _generate(n, taxon)
    return None


def _partners_of(protein: Protein) -> list[tuple[Protein, int]]:
    """A protein's partners and their scores, best first. Tied partners come in order of id, not of name."""
    scores = _ring_neighbours(protein) if protein.number else _EDGES.get(protein, {})
    return sorted(scores.items(), key=lambda edge: (-edge[1], edge[0].id))


def _ring_neighbours(protein: Protein) -> dict[Protein, int]:
    """A generated protein's partners. They stand in a ring, so that an edge is the same from both ends."""
    reach, scores = generated.PARTNERS // 2, {}
    for step in filter(None, range(-reach, reach + 1)):
        neighbour = _generate((protein.number + step - 1) % generated.COUNT + 1, protein.taxon)
        scores[neighbour] = 999 - 60 * max(0, abs(step) - _TIED_DISTANCE)
    return scores


def _terms_of(proteins: Collection[Protein]) -> list[Term]:
    """Every term that describes at least one of the proteins."""
    written = [term for term in _TERMS if any(protein.id in term.members for protein in proteins)]
    modules = {
        (category, protein.taxon, (protein.number - 1) // size)
        for category, size in _MODULE_SIZES.items()
        for protein in proteins
        if protein.number
    }
    return written + [_module(*key) for key in sorted(modules)]


def _module(category: str, taxon: int, place: int) -> Term:
    size = _MODULE_SIZES[category]
    numbers = range(place * size + 1, (place + 1) * size + 1)
    description = f"Simulated module of SIM{numbers[0]} to SIM{numbers[-1]}"
    members = {generated.string_id(n, taxon) for n in numbers}
    return Term(category, f"SIM{size}:{place + 1:07}", description, members)


# From a request's identifiers to proteins. Unknown ones are dropped without an error.

_MAX_IDENTIFIERS = 2000
_MAX_WITHOUT_SPECIES = 10


def _identifiers(request: Request, parameter: str = "identifiers") -> list[str]:
    # Clients often put the separator into a form already escaped, and STRING accepts that.
    return [text.strip() for text in re.split(r"[\r\n]|%0[dD]", request.text(parameter)) if text.strip()]


def _get_string_ids(request: Request) -> list[dict[str, object]]:
    echo = request.text("echo_query") == "1"
    return [
        {
            "queryIndex": place,
            **({"queryItem": text} if echo else {}),
            "stringId": protein.id,
            "ncbiTaxonId": protein.taxon,
            "taxonName": ORGANISMS[protein.taxon].name,
            "preferredName": protein.name,
            "annotation": protein.annotation,
        }
        for place, text, protein in _matches(request)
    ]


def _input_proteins(request: Request) -> list[Protein]:
    return list(dict.fromkeys(protein for _, _, protein in _matches(request)))


def _matches(request: Request) -> list[tuple[int, str, Protein]]:
    texts = _identifiers(request)
    if not 0 < len(texts) <= _MAX_IDENTIFIERS:
        raise Rejection(400, "bad input", f"Give from 1 to {_MAX_IDENTIFIERS} identifiers.")
    taxon = _taxon(request, texts)
    found = [(place, text, hit) for place, text in enumerate(texts) if (hit := _resolve(text, taxon))]
    if not found:
        alone = len(texts) == 1 and request.path.endswith("interaction_partners")
        title = "not found" if alone else "nothing found"
        raise Rejection(404, title, "STRING has no match for the input.", "Try another name.")
    return found


def _taxon(request: Request, texts: list[str]) -> int:
    species = request.text("species")
    if not species:
        if len(texts) > _MAX_WITHOUT_SPECIES and request.path.endswith("network"):
            raise Rejection(400, "species required", "Networks of more than ten proteins need a species.")
        prefix, dot, _ = texts[0].partition(".")
        species = prefix if dot and is_number(prefix) else str(HUMAN.taxon)
    if not is_number(species) or int(species) not in ORGANISMS:
        message = f"STRING does not know an organism named '{html.escape(species)}'."
        raise Rejection(400, "unknown organism", message, "Give an NCBI taxon id.")
    return int(species)


# Partners of proteins, and networks among them.

_NEIGHBOURS_OF_A_LONE_PROTEIN = 10

_DEFAULT_SCORE = 400
_PHYSICAL_FROM = 900  # In the simulator, only the best-supported pairs also bind each other.


def _interaction_partners(request: Request) -> list[dict[str, object]]:
    limit, lowest = request.number("limit", 10) or None, _lowest_score(request)
    return [
        _edge(protein, partner, score)
        for protein in _input_proteins(request)
        for partner, score in _partners_of(protein)[:limit]
        if score >= lowest
    ]


def _network(request: Request) -> list[dict[str, object]]:
    asked, lowest = _input_proteins(request), _lowest_score(request)
    added = request.number("add_nodes", _NEIGHBOURS_OF_A_LONE_PROTEIN if len(asked) == 1 else 0)
    nodes = {*asked, *_neighbours(asked, added, lowest)}
    return [
        # Here alone the taxon is a string.
        _edge(protein, partner, score) | {"ncbiTaxonId": str(protein.taxon)}
        for protein in sorted(nodes, key=lambda node: node.id)
        for partner, score in _partners_of(protein)
        if score >= lowest and partner in nodes and protein.id < partner.id
    ]


def _neighbours(proteins: list[Protein], count: int, lowest: int = _DEFAULT_SCORE) -> list[Protein]:
    """The outside proteins that are best connected to the given ones."""
    inside = set(proteins)
    total_scores: Counter[Protein] = Counter()
    for protein in proteins if count else ():
        total_scores.update({each: score for each, score in _partners_of(protein) if score >= lowest})
    return [protein for protein, _ in total_scores.most_common() if protein not in inside][:count]


def _lowest_score(request: Request) -> int:
    required = request.number("required_score", _DEFAULT_SCORE)
    match request.text("network_type", "functional"):
        case "functional":
            return required
        case "physical":
            return max(required, _PHYSICAL_FROM)
    raise Rejection(400, "unknown network type", "The network type is functional or physical.")


def written_proteins(taxon: int) -> list[Protein]:
    """A species' proteins for its download files, which leave out the generated ones."""
    return [protein for protein in _WRITTEN if protein.taxon == taxon]


def edges_of(protein: Protein) -> list[dict[str, object]]:
    """All of a protein's interactions, as the API gives them."""
    return [_edge(protein, partner, score) for partner, score in _partners_of(protein)]


def _edge(first: Protein, second: Protein, score: int) -> dict[str, object]:
    return {
        "stringId_A": first.id,
        "stringId_B": second.id,
        "preferredName_A": first.name,
        "preferredName_B": second.name,
        "ncbiTaxonId": first.taxon,
        "score": score / 1000,
        "nscore": 0,
        "fscore": 0,
        "pscore": 0,
        "ascore": score // 10 / 1000,
        "escore": score * 9 // 10 / 1000,
        "dscore": 0.9 if score >= _PHYSICAL_FROM else 0,
        "tscore": score * 7 // 10 / 1000,
    }


# Enrichment: a hypergeometric test for each term, corrected within each category.

_GENOME_SIZE = 20_000
_MAX_FDR = 0.05
_FEWEST_GENES = 2


@dataclass
class _TermTest:
    term: Term
    hits: list[Protein]
    in_background: int
    p_value: float
    fdr: float = 1.0


def _enrichment(request: Request) -> list[dict[str, object]]:
    proteins = _input_proteins(request)
    background = set(_identifiers(request, "background_string_identifiers"))
    if background and any(protein.id not in background for protein in proteins):
        # STRING sends this failure with status 200.
        return [{"error": "background_error", "message": "The background must contain every input protein."}]
    if len(proteins) == 1:
        added = _neighbours(proteins, _NEIGHBOURS_OF_A_LONE_PROTEIN)
        proteins += [protein for protein in added if not background or protein.id in background]
    tests = [_test_term(term, proteins, background) for term in _terms_of(proteins)]
    for category in {test.term.category for test in tests}:
        _set_fdr([test for test in tests if test.term.category == category])
    tests.sort(key=lambda test: (test.term.category, test.p_value))
    return [_enrichment_row(test) for test in tests if test.fdr <= _MAX_FDR and len(test.hits) >= _FEWEST_GENES]


def _test_term(term: Term, proteins: list[Protein], background: set[str]) -> _TermTest:
    hits = [protein for protein in proteins if protein.id in term.members]
    marked = len(background.intersection(term.members) if background else term.members)
    p_value = _upper_tail(len(hits), len(proteins), marked, len(background) or _GENOME_SIZE)
    return _TermTest(term, hits, marked, p_value)


def _upper_tail(hits: int, drawn: int, marked: int, population: int) -> float:
    """The chance of drawing at least so many marked members by luck."""
    total = _log_choose(population, drawn)
    chances = (
        exp(_log_choose(marked, k) + _log_choose(population - marked, drawn - k) - total)
        for k in range(hits, min(drawn, marked) + 1)
    )
    return min(1.0, sum(chances))


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _set_fdr(tests: list[_TermTest]) -> None:
    """Give each test its false discovery rate, by Benjamini and Hochberg's method."""
    lowest = 1.0
    for rank, test in reversed(list(enumerate(sorted(tests, key=lambda test: test.p_value), 1))):
        test.fdr = lowest = min(lowest, test.p_value * len(tests) / rank)


def _enrichment_row(test: _TermTest) -> dict[str, object]:
    return {
        "category": test.term.category,
        "term": test.term.id,
        "number_of_genes": len(test.hits),
        "number_of_genes_in_background": test.in_background,
        "ncbiTaxonId": test.hits[0].taxon,
        "inputGenes": [protein.id for protein in test.hits],
        "preferredNames": [protein.name for protein in test.hits],
        "p_value": float(f"{test.p_value:.3g}"),
        "fdr": float(f"{test.fdr:.3g}"),
        "description": test.term.description,
    }


# Routes and errors.

_METHODS = {
    "get_string_ids": _get_string_ids,
    "interaction_partners": _interaction_partners,
    "network": _network,
    "enrichment": _enrichment,
}
_VERSION = {"string_version": VERSION, "stable_address": "https://version-12-0.string-db.org"}


def _answer(request: Request) -> Reply:
    match request.path.strip("/").split("/"):
        case ["api", "json", "version"]:
            return json_reply([_VERSION])
        case ["api", "json", method] if method in _METHODS:
            return json_reply(_METHODS[method](request))
        case ["api", "image" | "highres_image", "network"]:
            return png_reply(" ".join(protein.id for protein in _input_proteins(request)))
    raise Rejection(404, "unknown method", "The simulator does not imitate this method or format.")


def _error(request: Request, rejection: Rejection) -> Reply:
    explanation = "<br/>".join(rejection.details or [rejection.message])
    return json_reply([{"Error": rejection.message.lower(), "ErrorMessage": explanation}], rejection.status)


SOURCE = Source(
    name="string",
    prefixes=("/api/json/", "/api/image/", "/api/highres_image/"),
    answer=_answer,
    error=_error,
    per_second=lambda request: 1,
    max_in_flight=1,
    drifted_keys={
        "preferredName": "preferred_name",
        "preferredName_B": "preferred_name_b",
        "escore": "experimental_score",
        "fdr": "false_discovery_rate",
    },
)

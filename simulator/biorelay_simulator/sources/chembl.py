"""ChEMBL's data API, in JSON."""

import json
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import log10
from typing import Any, NamedTuple
from urllib.parse import urlencode

from biorelay_simulator import generated
from biorelay_simulator.query import words
from biorelay_simulator.records import compounds, genes, read_toml
from biorelay_simulator.records.genes import HUMAN, Gene
from biorelay_simulator.source import HTML, JSON, Rejection, Reply, Request, Source, json_reply

# The data: those of chembl.toml, a target for some shared genes, and generated ones.

_FIRST_SUBUNIT = 900_001  # Generated proteins that fill a complex, far from those that load tests use.


@dataclass(frozen=True)
class Molecule:
    id: str
    name: str
    cid: int | None = None  # None for an antibody.
    parent: str = ""
    synonyms: Sequence[str] = ()
    chebi: int | None = None
    first_approval: int | None = None
    phase: int = 4


@dataclass(frozen=True)
class Target:
    id: str
    name: str
    type: str
    genes: Sequence[Gene]


@dataclass(frozen=True)
class Mechanism:
    id: int
    molecule: str
    target: str
    text: str
    pmid: int | None = None


@dataclass(frozen=True)
class Indication:
    id: int
    molecule: str
    mesh: str
    heading: str
    efo: str
    term: str
    phase: str = "4.0"


@dataclass(frozen=True)
class Activity:
    id: int
    molecule: str
    target: str
    type: str
    value: float | None = None  # In nM.
    relation: str = "="
    mutation: str | None = None
    validity: str | None = None


def _single_protein(gene: Gene) -> Target:
    return Target(gene.target, gene.protein, "SINGLE PROTEIN", [gene])


def _group(table: dict[str, Any]) -> Target:
    subunits = range(_FIRST_SUBUNIT, _FIRST_SUBUNIT + table.get("generated", 0))
    members = [genes.BY_SYMBOL[symbol] for symbol in table["genes"]] + [genes.generate(n) for n in subunits]
    return Target(table["id"], table["name"], table["type"], members)


_DATA = read_toml(__file__)
_MOLECULES = [Molecule(**table) for table in _DATA["molecules"]]
_TARGETS = [_single_protein(gene) for gene in genes.LIVE if gene.target]
_TARGETS += [_group(table) for table in _DATA["groups"]]
_MECHANISMS = [Mechanism(place, **table) for place, table in enumerate(_DATA["mechanisms"], 1)]
_INDICATIONS = [Indication(place, **table) for place, table in enumerate(_DATA["indications"], 1)]
_ACTIVITIES = [Activity(place, **table) for place, table in enumerate(_DATA["activities"], 1)]


class Tables:
    """The written records, and the generated ones of some numbers."""

    def __init__(self, numbers: Iterable[int]) -> None:
        self.molecules = {molecule.id: molecule for molecule in _MOLECULES}
        self.targets = {target.id: target for target in _TARGETS}
        self.mechanisms = list(_MECHANISMS)
        self.indications = list(_INDICATIONS)
        self.activities = list(_ACTIVITIES)
        for n in numbers:
            self._generate(n)

    def _generate(self, n: int) -> None:
        key, drug, target = generated.cid(n), generated.chembl_id(n), _single_protein(genes.generate(n))
        self.molecules[drug] = Molecule(drug, generated.compound_name(n).upper(), key, phase=n % 4 + 1)
        self.targets[target.id] = target
        self.mechanisms.append(Mechanism(key, drug, target.id, f"{target.name} inhibitor"))
        self.activities.append(Activity(key, drug, target.id, "IC50", n % 1000 + 0.5))


# Rows. Missing values are null, and many numbers are strings.

Row = dict[str, Any]

_ASSAY_BASE = 700_000_000
_RELATIONSHIPS = {"PROTEIN FAMILY": "GROUP MEMBER", "PROTEIN COMPLEX": "PROTEIN SUBUNIT"}


def _molecule(molecule: Molecule) -> Row:
    parent = molecule.parent or molecule.id
    return {
        "molecule_chembl_id": molecule.id,
        "pref_name": molecule.name,
        "max_phase": f"{molecule.phase}.0",
        "first_approval": molecule.first_approval,
        "chebi_par_id": molecule.chebi,
        "molecule_type": "Small molecule" if molecule.cid else "Antibody",
        "structure_type": "MOL" if molecule.cid else "SEQ",
        "molecule_hierarchy": {
            "active_chembl_id": parent,
            "molecule_chembl_id": molecule.id,
            "parent_chembl_id": parent,
        },
        "molecule_synonyms": [
            {"molecule_synonym": name, "syn_type": "OTHER", "synonyms": name.upper()} for name in molecule.synonyms
        ],
        "cross_references": [],
        "atc_classifications": [],
        "black_box_warning": 0,
        "withdrawn_flag": False,
        **_structure(molecule),
    }


def _structure(molecule: Molecule) -> Row:
    compound = compounds.by_cid(molecule.cid or 0)
    if compound is None:
        return {"molecule_properties": None, "molecule_structures": None}
    return {
        "molecule_properties": {
            "full_molformula": compound.text("MolecularFormula"),
            "full_mwt": compound.text("MolecularWeight"),
        },
        "molecule_structures": {
            "canonical_smiles": compound.spellings[0] if compound.spellings else compound.text("SMILES"),
            "standard_inchi": compound.text("InChI") or None,
            "standard_inchi_key": compound.text("InChIKey"),
        },
    }


def _target(target: Target) -> Row:
    relationship = _RELATIONSHIPS.get(target.type, "SINGLE PROTEIN")
    return {
        "target_chembl_id": target.id,
        "pref_name": target.name,
        "target_type": target.type,
        "organism": HUMAN.name,
        "tax_id": HUMAN.taxon,
        "species_group_flag": False,
        "cross_references": [],
        "target_components": [_component(gene, relationship) for gene in target.genes],
    }


def _component(gene: Gene, relationship: str) -> Row:
    others = [{"component_synonym": name, "syn_type": "GENE_SYMBOL_OTHER"} for name in gene.other_symbols]
    return {
        "accession": gene.accession,
        "component_description": gene.protein,
        "component_id": gene.id,
        "component_type": "PROTEIN",
        "relationship": relationship,
        "target_component_synonyms": [*others, {"component_synonym": gene.symbol, "syn_type": "GENE_SYMBOL"}],
        "target_component_xrefs": [{"xref_id": gene.hgnc, "xref_name": gene.symbol, "xref_src_db": "HGNC"}],
    }


def _molecule_ids(molecule_id: str, tables: Tables) -> Row:
    parent = tables.molecules[molecule_id].parent or molecule_id
    return {"molecule_chembl_id": molecule_id, "parent_molecule_chembl_id": parent}


def _mechanism(mechanism: Mechanism, tables: Tables) -> Row:
    return _molecule_ids(mechanism.molecule, tables) | {
        "mec_id": mechanism.id,
        "action_type": "INHIBITOR",
        "mechanism_of_action": mechanism.text,
        "target_chembl_id": mechanism.target,
        "max_phase": tables.molecules[mechanism.molecule].phase,
        "direct_interaction": 1,
        "disease_efficacy": 1,
        "mechanism_comment": None,
        "mechanism_refs": [{"ref_id": str(mechanism.pmid), "ref_type": "PubMed"}] if mechanism.pmid else [],
        "variant_sequence": None,
    }


def _indication(indication: Indication, tables: Tables) -> Row:
    return _molecule_ids(indication.molecule, tables) | {
        "drugind_id": indication.id,
        "efo_id": indication.efo,
        "efo_term": indication.term,
        "mesh_id": indication.mesh,
        "mesh_heading": indication.heading,
        "max_phase_for_ind": indication.phase,
        "indication_refs": [],
    }


def _activity(activity: Activity, tables: Tables) -> Row:
    target, value = tables.targets[activity.target], activity.value
    # Only an exact measurement that nobody doubts gets a pChEMBL value.
    trusted = activity.relation == "=" and activity.validity is None
    molecule = tables.molecules[activity.molecule]
    return _molecule_ids(activity.molecule, tables) | {
        "activity_id": activity.id,
        "activity_comment": None,
        "molecule_pref_name": molecule.name,
        "target_chembl_id": target.id,
        "target_pref_name": target.name,
        "target_organism": HUMAN.name,
        "target_tax_id": str(HUMAN.taxon),
        "standard_type": activity.type,
        "standard_relation": value and activity.relation,
        "standard_value": value and str(value),
        "standard_units": value and "nM",
        "pchembl_value": f"{9 - log10(value):.2f}" if value and trusted else None,
        "assay_chembl_id": f"CHEMBL{_ASSAY_BASE + activity.id % 100_000_000}",
        "assay_description": f"Simulated assay of {target.name}",
        "assay_type": "B",
        "assay_variant_accession": activity.mutation and target.genes[0].accession,
        "assay_variant_mutation": activity.mutation,
        "data_validity_comment": activity.validity,
        "document_chembl_id": f"CHEMBL{_ASSAY_BASE}",
        "document_year": 2010,
        "canonical_smiles": (_molecule(molecule)["molecule_structures"] or {}).get("canonical_smiles"),
        "potential_duplicate": 0,
    }


class _Resource(NamedTuple):
    plural: str
    rows: Callable[[Tables], list[Row]]


_RESOURCES = {
    "molecule": _Resource("molecules", lambda tables: list(map(_molecule, tables.molecules.values()))),
    "target": _Resource("targets", lambda tables: list(map(_target, tables.targets.values()))),
    "mechanism": _Resource("mechanisms", lambda tables: [_mechanism(each, tables) for each in tables.mechanisms]),
    "drug_indication": _Resource(
        "drug_indications", lambda tables: [_indication(each, tables) for each in tables.indications]
    ),
    "activity": _Resource("activities", lambda tables: [_activity(each, tables) for each in tables.activities]),
}


# The `field__path__lookup=value` filters, `order_by` and `only`.

_COMPARISONS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "iexact": lambda value, text: value.lower() == text.lower(),
    "contains": lambda value, text: text in value,
    "icontains": lambda value, text: text.lower() in value.lower(),
    "startswith": str.startswith,
    "istartswith": lambda value, text: value.lower().startswith(text.lower()),
}
_LOOKUPS = ("exact", "in", "isnull", *_COMPARISONS, *_TEXT_TESTS)


def _filter(rows: list[Row], request: Request) -> list[Row]:
    chosen = rows
    for name in request.params:
        path = name.split("__")
        lookup = path.pop() if len(path) > 1 and path[-1] in _LOOKUPS else "exact"
        if not rows or path[0] not in rows[0]:
            continue  # ChEMBL ignores an unknown filter, and the whole table comes back.
        if not any(_values(row, path) for row in rows):
            raise Rejection(400, f"The path '{path[-1]}' is not valid in the filter expression '{name}'.")
        test = _predicate(lookup, request, name)
        chosen = [row for row in chosen if any(map(test, _values(row, path) or [None]))]
    return chosen


def _values(node: object, path: list[str]) -> list[object]:
    if isinstance(node, list):
        return [value for item in node for value in _values(item, path)]
    if not path:
        return [node]
    return _values(node[path[0]], path[1:]) if isinstance(node, dict) and path[0] in node else []


def _predicate(lookup: str, request: Request, name: str) -> Callable[[object], bool]:
    text = request.text(name)
    if lookup == "isnull":
        return lambda value: (value is None) == (text.lower() in ("true", "1"))
    if lookup in _TEXT_TESTS:
        return lambda value: value is not None and _TEXT_TESTS[lookup](str(value), text)
    if lookup in _COMPARISONS:
        bound = _comparable(text)
        if isinstance(bound, str):
            raise Rejection(400, "Invalid resource lookup data provided (mismatched type).")
        return lambda value: isinstance(number := _comparable(value), float) and _COMPARISONS[lookup](number, bound)
    wanted = set(map(_comparable, request.items(name) if lookup == "in" else [text]))
    return lambda value: value is not None and _comparable(value) in wanted


def _comparable(value: object) -> float | str:
    """The value as a number if it is one: ChEMBL sends many numbers as strings, but compares them as numbers."""
    try:
        return float(str(value))
    except ValueError:
        return str(value).lower() if isinstance(value, bool) else str(value)


def _order_by(rows: list[Row], request: Request) -> list[Row]:
    for term in reversed(request.items("order_by")):
        field = term.removeprefix("-")
        if rows and field not in rows[0]:
            raise Rejection(400, f"No matching '{field}' field for ordering on.")
        rows = sorted(rows, key=partial(_sort_key, field), reverse=term.startswith("-"))
    return rows


def _sort_key(field: str, row: Row) -> tuple[bool, bool, Any]:
    """A key in which null is largest, as in SQL, so a descending order puts rows without a value first."""
    value = _comparable(row[field])
    return row[field] is None, isinstance(value, str), value


def _only(row: Row, request: Request) -> Row:
    wanted = {name.partition("__")[0] for name in request.items("only")}
    return {name: value for name, value in row.items() if name in wanted} if wanted else row


# Routes and errors.

_BASE = "/chembl/api/data/"
_STATUS = {"chembl_db_version": "ChEMBL_36", "chembl_release_date": "2025-07-28", "status": "UP"}
_DEFAULT_LIMIT = 20
_MAX_LIMIT = 1000


def _answer(request: Request) -> Reply:
    request = _as_get(request)
    if not request.path.endswith(".json") and request.text("format") != "json":
        raise Rejection(406, "ChEMBL would answer in XML, which the simulator does not imitate: ask for .json")
    match request.path.removeprefix(_BASE).removesuffix(".json").strip("/").split("/"):
        case ["status"]:
            return json_reply(_STATUS)
        case ["molecule", "search"]:
            return _page(request, "molecule", _search(request.text("q")))
        case ["molecule" | "target" as resource, key]:
            return _single_row(request, resource, key)
        case [resource] if resource in _RESOURCES:
            values = " ".join(text for name, texts in request.params.items() if "_" in name for text in texts)
            return _page(request, resource, _rows(resource, values))
    raise Rejection(404, "Not found")


def _as_get(request: Request) -> Request:
    """The GET request that a POST stands for. A long query comes by POST, as a form or as JSON."""
    if request.method == "GET":
        return request
    if request.headers.get("x-http-method-override") != "GET":
        raise Rejection(405, "POST needs the header X-HTTP-Method-Override: GET")
    if not request.headers.get("content-type", "").startswith(JSON):
        return request
    try:
        fields = dict(json.loads(request.body))
    except (ValueError, TypeError, RecursionError):
        raise Rejection(400, "The body is not a JSON object") from None
    lists = {str(name): value if isinstance(value, list) else [value] for name, value in fields.items()}
    return replace(request, params=request.params | {name: list(map(str, each)) for name, each in lists.items()})


def _rows(resource: str, mentions: str) -> list[Row]:
    return _RESOURCES[resource].rows(Tables(generated.search_numbers(mentions)))


def _single_row(request: Request, resource: str, key: str) -> Reply:
    for row in _rows(resource, key):
        if row[f"{resource}_chembl_id"] == key.upper():
            return json_reply(_only(row, request))
    raise Rejection(404, "Not found")


def _search(query: str) -> list[Row]:
    if not query.strip():
        raise Rejection(400, "No search query provided")
    scored = [row | {"score": score} for row in _rows("molecule", query) if (score := _score(row, query))]
    return sorted(scored, key=lambda row: -row["score"])


def _score(row: Row, query: str) -> float:
    """A molecule's relevance to a query. It is higher for a name with fewer other words."""
    wanted = set(words(query))
    names = [
        row["molecule_chembl_id"],
        row["pref_name"],
        *(each["synonyms"] for each in row["molecule_synonyms"]),
    ]
    fitting = [name for name in map(words, names) if wanted.issubset(name)]
    return max((round(30 * len(wanted) / len(name), 1) for name in fitting), default=0)


def _page(request: Request, resource: str, rows: list[Row]) -> Reply:
    rows = _order_by(_filter(rows, request), request)
    limit = min(request.number("limit", _DEFAULT_LIMIT) or _MAX_LIMIT, _MAX_LIMIT)
    offset = request.number("offset", 0)

    def link(start: int) -> str | None:
        query = urlencode(request.params | {"limit": [limit], "offset": [start]}, doseq=True)
        return f"{request.path}?{query}" if 0 <= start < len(rows) else None

    meta = {"limit": limit, "next": link(offset + limit), "offset": offset, "previous": link(offset - limit)}
    page = [_only(row, request) for row in rows[offset : offset + limit]]
    return json_reply({_RESOURCES[resource].plural: page, "page_meta": meta | {"total_count": len(rows)}})


def _error(request: Request, rejection: Rejection) -> Reply:
    if rejection.status == 404:
        return Reply(b"", HTML, 404)
    return json_reply({"error_message": rejection.message}, rejection.status)


SOURCE = Source(
    name="chembl",
    prefixes=(_BASE,),
    answer=_answer,
    error=_error,
    per_second=lambda request: 5,
    drifted_keys={"pref_name": "preferred_name", "action_type": "action", "pchembl_value": "pchembl"},
)

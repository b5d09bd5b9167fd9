"""Orthologs from Ensembl's gene trees, and the operation match_orthologs."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple
from urllib.parse import quote

import anyio
from pydantic import PlainSerializer

from biorelay_contracts.curies import ENSEMBL_GENE
from biorelay_contracts.errors import AmbiguousQueryError, UpstreamError, error_from
from biorelay_contracts.organisms import OrthologType, taxon_id
from biorelay_contracts.sources.ensembl import (
    EnsemblOrtholog,
    EnsemblOrthologMatch,
    EnsemblOrthologPage,
    MatchOrthologs,
)
from biorelay_contracts.wording import first_of
from biorelay_workers.kit import Call, Fetch, HttpRequest, HttpResponse, Lookup, MatchResult, ParseResult, match_page
from biorelay_workers.sources.ensembl import api
from biorelay_workers.sources.ensembl.features import FeatureKey, fetch_features, not_found

Json = dict[str, Any]
Result = MatchResult[EnsemblOrtholog]

MAX_TRIAL_GENES = 2
"""Genes that are asked ahead of a list. One may fail by itself, but two in a row mean an outage."""
SECONDS_FOR_SYMBOLS = 3
"""Kept back from a list that is too long for its deadline, so that the orthologs found by then get their symbols."""

_SPECIES_BY_TAXON = {
    9606: "homo_sapiens",
    10090: "mus_musculus",
    10116: "rattus_norvegicus",
    7955: "danio_rerio",
    7227: "drosophila_melanogaster",
    6239: "caenorhabditis_elegans",
    4932: "saccharomyces_cerevisiae",
    559292: "saccharomyces_cerevisiae",
}
_OUTGROUPS = ("drosophila_melanogaster", "caenorhabditis_elegans", "saccharomyces_cerevisiae")
"""Compared with vertebrates, but only if that set of comparisons is named. Their own divisions have no vertebrate."""
_TAXON_PREFIX = "taxon:"


class Question(NamedTuple):
    """A gene, its species, and the species in which its orthologs are wanted."""

    gene: str
    species: str
    target: str
    """A name, or a taxon id such as `taxon:9615`."""
    compara: str = ""
    """The set of comparisons, if it is not that of the species' own division."""


async def match_orthologs(request: MatchOrthologs, call: Call) -> EnsemblOrthologPage:
    """One item for each gene. Its species and its orthologs' symbols come from lookups, which are batched."""
    target = _species(request.organism)
    release = api.RELEASE.of("GRCh38")
    genes = await fetch_features(call, map(_key, request.ids), release)
    questions = {key: _question(key, fetch.value.organism, target) for key, fetch in genes.items() if fetch.value}
    results: dict[FeatureKey, Result] = {key: Result.failed(each.error) for key, each in genes.items() if each.error}

    async def explain_absence(key: FeatureKey) -> None:
        results[key] = Result.from_error(await not_found(call, key))

    async with anyio.create_task_group() as tasks:
        for key in genes.keys() - questions.keys() - results.keys():
            tasks.start_soon(explain_absence, key)
    with call.reserving(SECONDS_FOR_SYMBOLS):
        answers = await _fetch_orthologs(call, [each for each in questions.values() if each.species != target])
    symbols = await _symbols(call, [match.id for fetch in answers.values() for match in fetch.value or ()])
    results |= {key: _result(answers.get(question), symbols) for key, question in questions.items()}
    items = [results[_key(curie)].to_item(EnsemblOrthologMatch, curie) for curie in request.ids]
    return match_page(call, EnsemblOrthologPage, items, api.release_of(call, release))


def _key(curie: str) -> FeatureKey:
    return FeatureKey(ENSEMBL_GENE.local(curie))


def _question(key: FeatureKey, organism: str, target: str) -> Question:
    species = _species(organism)
    return Question(key.stable_id, species, target, "vertebrates" if species in _OUTGROUPS else "")


def _species(organism: str) -> str:
    """A name that Ensembl may know the organism by, or else its taxon id. Ensembl takes common names too."""
    if (taxon := taxon_id(organism)) is not None:
        return _SPECIES_BY_TAXON.get(taxon, f"{_TAXON_PREFIX}{taxon}")
    return re.sub(r"[\W_]+", "_", organism.lower()).strip("_") or "_"


async def _fetch_orthologs(call: Call, questions: list[Question]) -> dict[Question, Fetch[list[EnsemblOrtholog]]]:
    """Each question's resolved fetch. One goes ahead, so that an unknown organism or an outage costs few requests."""
    uncached = await call.uncached(ORTHOLOGS, questions)
    answers: dict[Question, Fetch[list[EnsemblOrtholog]]] = {}
    for question in uncached[:MAX_TRIAL_GENES]:
        await call.resolve(trial := ORTHOLOGS.of(question))
        answers[question] = trial
        if isinstance(trial.error, AmbiguousQueryError):
            raise error_from(trial.error.error)
        if not isinstance(trial.error, UpstreamError):
            break
        if len(answers) == MAX_TRIAL_GENES:
            answers = dict.fromkeys(uncached, trial)
    return answers | await call.fetch_each(ORTHOLOGS, (each for each in questions if each not in answers))


async def _symbols(call: Call, curies: list[str]) -> dict[str, str | None]:
    """The genes' symbols, which Ensembl's homologies lack."""
    fetches = (await fetch_features(call, map(_key, curies))).values()
    genes = (call.optional(fetch, "the symbols of some orthologs") for fetch in fetches)
    return {gene.id: gene.name for gene in genes if gene}


def _result(answer: Fetch[list[EnsemblOrtholog]] | None, symbols: dict[str, str | None]) -> Result:
    if answer is None:
        return Result.invalid("The gene already belongs to the organism that is wanted.")
    if answer.error:
        return Result.failed(answer.error)
    if answer.value is None:
        return Result.not_found("Ensembl has not compared this gene with those of other organisms.")
    if not answer.value:
        return Result.not_found("Ensembl lists no ortholog of this gene in that organism.")
    matches = [match.model_copy(update={"symbol": symbols.get(match.id)}) for match in answer.value]
    has_symbols = all(match.id in symbols for match in matches)
    return Result.found(matches, None if has_symbols else "Not every ortholog's symbol could be looked up.")


# Homologies

_TYPES: dict[str, OrthologType] = {
    "ortholog_one2one": "one_to_one",
    "ortholog_one2many": "one_to_many",
    "ortholog_many2many": "many_to_many",
}
_UNKNOWN_SPECIES = re.compile(
    r"internal name for species|nothing is known about|genome_?db|find a taxon", re.IGNORECASE
)


def _request(questions: Sequence[Question]) -> HttpRequest:
    ((gene, species, target, compara),) = questions
    # The defaults would add paralogs and alignments.
    options = {"type": "orthologues", "sequence": "none", "cigar_line": "0"}
    if target.startswith(_TAXON_PREFIX):
        # A number in `target_species` would be read as Ensembl's own number of some other genome.
        options["target_taxon"] = target.removeprefix(_TAXON_PREFIX)
    else:
        options["target_species"] = target
    if compara:
        options["compara"] = compara
    return api.request("GRCh38", f"/homology/id/{quote(species, safe='')}/{quote(gene, safe='')}", options)


def _parse(response: HttpResponse, questions: Sequence[Question]) -> ParseResult[Question, list[EnsemblOrtholog]]:
    (question,) = questions
    if response.status == 400:
        api.complaint(response, _UNKNOWN_SPECIES)
        hint = "Give a scientific name or taxon id. Ensembl compares vertebrates, fruit fly, worm and yeast."
        raise _not_compared(question.target, hint)
    if not (genes := response.json()["data"]):
        return {question: None}
    (gene,) = (each for each in genes if each["id"] == question.gene)
    rows = [row for row in gene["homologies"] if row["type"].startswith("ortholog")]
    orthologs = map(_read, _of_target(rows, question.target))
    return {question: sorted(orthologs, key=lambda each: (-(each.identity or 0), each.id))}


def _of_target(rows: list[Json], target: str) -> list[Json]:
    """The rows of the wanted species' reference genome. A taxon id also brings breeds, strains and whole clades."""
    if not rows:
        return []
    genomes = {row["target"]["species"]: f"{_TAXON_PREFIX}{row['target']['taxon_id']}" for row in rows}
    wanted = [name for name, taxon in genomes.items() if target in (name, taxon)]
    may_be_alias = not target.startswith(_TAXON_PREFIX) and target not in _SPECIES_BY_TAXON.values()
    if may_be_alias and len(genomes) == 1:
        return rows
    if not wanted:
        raise _not_compared(target, f"It answered for {first_of(sorted(genomes), 5)}. Name one species.")
    reference = min(sorted(wanted), key=len)  # A breed's name is the species' with a suffix.
    return [row for row in rows if row["target"]["species"] == reference]


def _not_compared(target: str, hint: str) -> AmbiguousQueryError:
    organism = target.removeprefix(_TAXON_PREFIX)
    return AmbiguousQueryError(f"Ensembl has no orthologs for the organism {organism!r}.", hint, invalid_input=organism)


def _read(row: Json) -> EnsemblOrtholog:
    curie = ENSEMBL_GENE.of(row["target"]["id"])
    return EnsemblOrtholog(id=curie, symbol=None, type=_TYPES[row["type"]], identity=row["source"].get("perc_id"))


def _given_parts(question: Question) -> list[str]:
    """The question as a cache key. An empty `compara` is left out, so that entries stored without one are found."""
    return [part for part in question if part]


ORTHOLOGS = Lookup[Question, list[EnsemblOrtholog]](
    "orthologs",
    Annotated[Question, PlainSerializer(_given_parts)],  # type: ignore[arg-type]  # It is a type to pydantic.
    list[EnsemblOrtholog],
    _request,
    _parse,
    lifetime=api.LIFETIME,
    accepts=(400,),
    max_timeout=api.MAX_TIMEOUT,
)
"""A gene's orthologs in one species, without their symbols. Ensembl has no request for several genes."""

"""The operation match_proteins, which is the one way from a gene to its protein in STRING.

STRING answers nearly any word with some protein, and knows neither dates nor which names are shared. So NCBI says
which gene a name means, and STRING is asked for that gene's symbol. No hit is believed for its rank alone.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from biorelay_contracts.curies import STRING_PROTEIN
from biorelay_contracts.errors import AmbiguousQueryError, Reason, excerpt
from biorelay_contracts.organisms import FLY, ncbi_taxon
from biorelay_contracts.requests import BareNumbers
from biorelay_contracts.sources.entrez import MatchedGene
from biorelay_contracts.sources.string import (
    MatchedStringProtein,
    MatchProteins,
    ProteinMatch,
    ProteinMatchPage,
    string_taxon,
    taxon_of,
)
from biorelay_workers.kit import Call, Fetch, MatchResult, map_in_turns, match_page
from biorelay_workers.kit.genes import genes_of_names, taxon_of_list
from biorelay_workers.kit.proteins import match_protein_cell, names_to_look_up
from biorelay_workers.names.genes import ensembl_gene
from biorelay_workers.names.numbers import gene_numbers
from biorelay_workers.names.proteins import may_be_symbol, names_protein
from biorelay_workers.sources.string.proteins import MAPPING, Name, Protein, as_string_spells, read_cell

MAX_SYMBOL_CHARACTERS = 100

Result = MatchResult[MatchedStringProtein]
Genes = Mapping[str, MatchResult[MatchedGene]]


async def match_proteins(request: MatchProteins, call: Call) -> ProteinMatchPage:
    """One item for each input. Each distinct name is matched once, whichever cells and groups it stands in."""
    numbers = request.numbers or gene_numbers(request.symbols)
    species = request.species or string_taxon(str(await taxon_of_list(call, request.symbols)))
    cells = await map_in_turns(call, read_cell, request.symbols)
    names = dict.fromkeys(name for cell in cells.values() for name in names_to_look_up(cell))
    results = await _Matcher(call, species).match(names, numbers)
    items = await map_in_turns(call, lambda text: _item(text, match_protein_cell(cells[text], results)), cells)
    return match_page(call, ProteinMatchPage, [items[text] for text in request.symbols])


def _item(text: str, result: Result) -> ProteinMatch:
    return result.to_item(ProteinMatch, excerpt(text) if result.status == "invalid" else text)


class _Query(NamedTuple):
    """A text for STRING, and the gene whose protein it should find."""

    text: str
    gene_id: str
    symbol: str

    @classmethod
    def for_symbol(cls, gene: MatchedGene) -> "_Query":
        return cls(gene.symbol, gene.id, gene.symbol)


class _Matcher:
    """Matches names in one species."""

    def __init__(self, call: Call, species: int) -> None:
        self._call = call
        self._species = species

    async def match(self, names: Collection[str], numbers: BareNumbers) -> dict[str, Result]:
        may_name_gene = await map_in_turns(self._call, _may_name_gene, names)
        by_ncbi = await self._genes([name for name in names if may_name_gene[name]], numbers)
        genes = {name: result for name, result in by_ncbi.items() if not _is_for_string_alone(name, result)}
        others = [name for name in names if name not in genes]
        queries = {_Query.for_symbol(gene) for result in genes.values() for gene in result.matches}
        hits = await self._look_up([*others, *(query.text for query in queries)])
        by_gene = await self._checked(queries, hits)
        results = {name: self._without_gene(name, hits[name]).after_miss(by_ncbi.get(name)) for name in others}
        for name, result in genes.items():
            results[name] = result.followed_by(lambda gene: by_gene[_Query.for_symbol(gene)], lambda hit: hit.id)
        return results | await self._as_given(genes, results)

    async def _genes(self, names: Sequence[str], numbers: BareNumbers = "ids") -> Genes:
        return await genes_of_names(self._call, names, str(ncbi_taxon(self._species)), numbers)

    async def _look_up(self, texts: Iterable[str]) -> dict[str, Result]:
        """STRING's best protein for each text, which is not yet known to be the one meant."""
        spelt = {text: as_string_spells(text) for text in texts}
        keys = {
            text: Name(self._species, name) for text, name in spelt.items() if 0 < len(name) <= MAX_SYMBOL_CHARACTERS
        }
        fetches = await self._call.fetch_each(MAPPING, keys.values())
        for fetch in fetches.values():
            if isinstance(fetch.error, AmbiguousQueryError):
                fetch.result()  # An unknown species fails the whole call.
        note = f"This is not a symbol, which has a letter or digit and at most {MAX_SYMBOL_CHARACTERS} characters."
        return {text: self._hit(text, fetches[keys[text]]) if text in keys else Result.invalid(note) for text in spelt}

    def _hit(self, text: str, fetch: Fetch[Protein]) -> Result:
        if fetch.error:
            return Result.from_error(fetch.error)
        if not (protein := fetch.value):
            return Result.not_found(f"STRING has no protein for {excerpt(text)} in taxon {self._species}.")
        curie = STRING_PROTEIN.of(protein.id)
        hit = MatchedStringProtein(id=curie, preferred_name=protein.name, taxon_id=taxon_of(curie), loose=False)
        return Result.found([hit])

    def _is_named(self, hit: Result, *names: str) -> bool:
        """Whether there is no hit, or it has one of the names or has it as its id, as yeast's locus tags are."""
        own = [name for each in hit.matches for name in (each.preferred_name, each.id.partition(".")[2])]
        if self._species == FLY:  # dl is dorsal, and Dl is Delta.
            return not own or not set(own).isdisjoint(names)
        return not own or not set(map(str.lower, own)).isdisjoint(map(str.lower, names))

    def _without_gene(self, name: str, hit: Result) -> Result:
        """The result for a protein's id, which STRING does not match loosely, or for a name that NCBI lacks."""
        is_id = names_protein(name) or ensembl_gene(name)
        return hit if is_id or self._is_named(hit, name) else _loose(hit)

    async def _checked(self, queries: Collection[_Query], hits: Mapping[str, Result]) -> dict[_Query, Result]:
        """Each query's hit. One under another name counts if NCBI has that name for the gene, as STRING's lag."""
        results = {query: hits[query.text] for query in queries}
        renamed = {
            query: hit.matches[0].preferred_name
            for query, hit in results.items()
            if not (self._is_named(hit, query.symbol) or ensembl_gene(query.text))
        }
        named = await self._genes(list(renamed.values()))
        for query, name in renamed.items():
            if named[name].status == "error":
                results[query] = named[name].with_matches([])
            elif query.gene_id not in (gene.id for gene in named[name].matches):
                results[query] = _loose(results[query])
        return results

    async def _as_given(self, genes: Genes, results: Mapping[str, Result]) -> dict[str, Result]:
        """Better results for the genes whose current symbol STRING does not know yet, but knows by the name given."""
        unsettled = {name for name, result in results.items() if result.status not in ("ok", "error")}
        queries = {
            name: _Query(name, gene.id, gene.symbol)
            for name, result in genes.items()
            for gene in result.matches
            if result.status == "ok" and name in unsettled and name.lower() != gene.symbol.lower()
        }
        retried = await self._checked(queries.values(), await self._look_up(queries))
        better = {name: retried[query] for name, query in queries.items() if retried[query].status in ("ok", "error")}
        return {
            name: hit if hit.status == "error" else genes[name].with_matches(hit.matches)
            for name, hit in better.items()
        }


def _may_name_gene(name: str) -> bool:
    return may_be_symbol(name) or not names_protein(name)


def _is_for_string_alone(name: str, genes: MatchResult[MatchedGene]) -> bool:
    """Whether NCBI's answer is of no use. STRING knows some genes that NCBI lacks, and proteins by their own ids."""
    if may_be_symbol(name) and names_protein(name):
        return genes.names_nothing or any(gene.matched_on == "protein" for gene in genes.matches)
    return genes.status == "not_found" and genes.reason is None and not name.isdecimal()


def _loose(hit: Result) -> Result:
    [protein] = hit.matches
    note = f"STRING's best match is {protein.preferred_name}, which is not known under this name."
    return Result("ambiguous", [protein.model_copy(update={"loose": True})], note, Reason.LOOSE)

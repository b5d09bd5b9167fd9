"""Which gene a cell means, once all the names and ids that it may hold are looked up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from biorelay_contracts.errors import Reason
from biorelay_contracts.sources.entrez import MatchedOn
from biorelay_contracts.wording import sentences
from biorelay_workers.names.gene_cells import GeneCell
from biorelay_workers.names.genes import AnyId
from biorelay_workers.names.results import first_error
from biorelay_workers.sources.entrez.gene_search import Organism
from biorelay_workers.sources.entrez.id_matching import of_other_organism
from biorelay_workers.sources.entrez.name_matching import NameMatcher, Result, joined


@dataclass(slots=True)
class Verdict:
    """A cell's result, and what decided it."""

    result: Result
    kind: MatchedOn = "symbol"
    other_symbol: str | None = None
    """The former symbol, or NCBI's own, that the cell is."""


def names_first(cell: GeneCell, names: NameMatcher) -> GeneCell:
    """The cell with its ids only if it is no gene's name, so that no other ids are looked up."""
    if cell.ids and cell.whole and not names.match(cell.whole).names_nothing:
        return GeneCell(cell.whole)
    if cell.accessions and all(names.match(name).names_nothing for name in cell.names):
        return GeneCell(ids=cell.accessions)
    return cell


@dataclass(frozen=True)
class Judge:
    """Gives the verdicts on the cells of one list."""

    organism: Organism
    names: NameMatcher
    ids: Mapping[AnyId, Result]
    days: Mapping[str, str]
    """The ISO date of each number that may be one."""

    def verdict(self, cell: GeneCell) -> Verdict:
        """The verdict on a cell that `names_first` has left."""
        whole = self.names.match(cell.whole) if cell.whole else None
        if whole is not None and not whole.names_nothing:
            return self._by_name(cell.whole, whole) if whole.reason else Verdict(whole)
        if cell.problem:
            return Verdict(Result.invalid(cell.problem))
        if cell.assembly_taxon and (foreign := of_other_organism(cell.assembly_taxon, self.organism)):
            return Verdict(foreign)
        if cell.number and (day := self.days.get(cell.number)):
            return Verdict(_number_or_date(cell.number, self.ids[cell.ids[0]], day, self.names.match(day)), "entrez")
        if len(cell.ids) == 1 and not cell.rest:
            return Verdict(self.ids[cell.ids[0]], cell.ids[0].kind)
        if cell.ids or cell.has_local_id:
            return self._by_ids(cell)
        result = self._of_names(cell)
        if result and not result.names_nothing:
            return self._by_name(cell.rest, result)
        return Verdict(whole or result or Result.invalid("This names no gene."))

    def _by_name(self, name: str, result: Result) -> Verdict:
        if result.reason == Reason.ALIAS and result.status == "ok":
            return Verdict(result, other_symbol=self.names.other_symbol(name, result.matches[0]))
        return Verdict(result)

    def _each_name(self, cell: GeneCell) -> dict[str, Result]:
        """The result of each name beside the cell's ids: that of the rest as one name, or else those of its parts."""
        if not cell.rest:
            return {}
        rest = self.names.match(cell.rest)
        if not cell.parts or not rest.names_nothing:
            return {cell.rest: rest}
        return {part: self.names.match(part) for part in cell.parts}

    def _of_names(self, cell: GeneCell) -> Result | None:
        """What the cell's names mean, or None if it has none. Words that are not all names are no list of genes."""
        named = self._each_name(cell)
        results = list(named.values())
        if failed := first_error(results):
            return failed
        unknown = [name for name, result in named.items() if not result.matches]
        if len(results) < 2 or len(unknown) == len(results):
            return next(iter(results), None)
        if unknown and not cell.is_list:
            return named[unknown[0]]
        result = joined(results, None, Reason.SEVERAL_VALUES)
        if result.status == "ok":
            return replace(result, note=f"All of this cell's names are those of {result.matches[0].label}.")
        missing = f"No gene was found for {', '.join(unknown)}." if unknown else None
        return replace(result, note=sentences("This cell lists several genes.", missing))

    def _by_ids(self, cell: GeneCell) -> Verdict:
        """The id decides, unless a symbol beside it names other genes and not this one."""
        by_id = [self.ids[each] for each in cell.ids]
        if not any(result.matches for result in by_id):
            return self._by_name(cell.rest, self._beside_unlinked_ids(cell, by_id))
        kind, named = cell.ids[0].kind, self._each_name(cell)
        if failed := first_error([*by_id, *named.values()]):
            return Verdict(failed, kind)
        others = _other_genes(cell, by_id, named)
        if len(by_id) == 1 and not others:
            return Verdict(by_id[0], kind)
        result = joined([*by_id, *others.values()], None, None)
        if result.status == "ok":
            return Verdict(result, kind)
        note = f"The id is not that of {', '.join(others)}." if others else "This cell's ids are not all of one gene."
        return Verdict(replace(result, note=note, reason=Reason.SEVERAL_VALUES), kind)

    def _beside_unlinked_ids(self, cell: GeneCell, by_id: Sequence[Result]) -> Result:
        """For ids that lead to no gene, an approved or former symbol decides. A mere alias is too weak a sign."""
        for each in by_id:
            if each.status == "error" or each.reason == Reason.OTHER_ORGANISM:
                return each
        unlinked = by_id[0] if by_id else Result.not_found("This id was made by an assembler, and no database has it.")
        result = self._of_names(cell)
        if result is None or result.names_nothing:
            return unlinked
        if result.status == "ok" and not all(map(self.names.is_symbol, self._each_name(cell))):
            result = replace(result, status="ambiguous")
        origin = None if result.status == "error" else "The id leads to no gene, so the name beside it was looked up."
        return replace(result, note=sentences(origin, result.note))


def _other_genes(cell: GeneCell, by_id: Sequence[Result], named: Mapping[str, Result]) -> dict[str, Result]:
    """Those of the names beside a cell's ids that mean other genes. So may the 672 in `NCBIGene:7157,672`."""
    uids = {gene.uid for result in by_id for gene in result.matches}
    has_numeric_id = any(each.kind in ("entrez", "hgnc", "organism_id") for each in cell.ids)

    def is_other(name: str, result: Result) -> bool:
        if name.isdecimal():
            return has_numeric_id
        return bool(result.matches) and uids.isdisjoint(gene.uid for gene in result.matches)

    return {name: result for name, result in named.items() if is_other(name, result)}


def _number_or_date(number: str, as_number: Result, day: str, as_date: Result) -> Result:
    """The result of a cell that reads in two ways: 45544 is a gene's number, and also what Excel makes of SEPT9."""
    if failed := first_error([as_number, as_date]):
        return failed
    origin = f"{number} is also how a spreadsheet stores the date {day}"
    if not as_date.matches:
        return replace(as_number, note=sentences(as_number.note, f"{origin}, but no gene symbol becomes that date."))
    readings = [result for result in (as_date, as_number) if result.matches]
    return joined(readings, sentences(f"{origin}.", as_date.note), Reason.DATE)

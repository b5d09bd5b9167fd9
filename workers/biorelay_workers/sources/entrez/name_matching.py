"""Which gene a name means: an approved symbol, any other name that fits one gene, or what R or Excel made of one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self

from biorelay_contracts.errors import BiorelayError, InvalidArgumentError, Reason, error_from
from biorelay_contracts.organisms import FLY
from biorelay_contracts.wording import first_of, sentences
from biorelay_workers.kit import GENE_INDEX, Call, MatchResult
from biorelay_workers.kit.gene_index import has_hgnc
from biorelay_workers.names.cells import may_mean_missing
from biorelay_workers.names.dates import Spellings, symbols_behind_date
from biorelay_workers.names.r_names import name_behind_repeat, names_behind_r_name
from biorelay_workers.sources.entrez.gene_pools import NamedGenes, genes_by_name
from biorelay_workers.sources.entrez.gene_search import Organism
from biorelay_workers.sources.entrez.gene_summaries import GeneNames, distinct
from biorelay_workers.sources.entrez.index_reading import genes_named
from biorelay_workers.sources.entrez.search import without_syntax

MAX_OTHERS_NAMED = 10
MAX_NAMES = 50_000
"""Of one call, with all that its cells may have been. A thousand symbols come to a few thousand."""

Result = MatchResult[GeneNames]

_UNKNOWN = NamedGenes()


class NameMatcher:
    """Chooses among the genes that have a name. The rules are the same whether the index or NCBI listed them."""

    def __init__(
        self,
        named: Mapping[str, NamedGenes],
        organism: Organism,
        release: str | None = None,
        *,
        knows_former_symbols: bool = False,
    ) -> None:
        """`named` has the genes of each lower-case name. `release` is that of a whole index which gave them."""
        self.knows_former_symbols = knows_former_symbols
        self._named = named
        self._organism = organism
        self._release = release

    @classmethod
    async def of(cls, call: Call, texts: Collection[str], organism: Organism) -> Self:
        """A matcher that knows the genes of these texts, and of all that they may have been."""
        names: set[str] = set()
        for text in texts:
            names.update(map(str.lower, _names_to_search(text)))
            if len(names) > MAX_NAMES:
                message = f"The cells of this list can be read as more than {MAX_NAMES:,} names."
                raise InvalidArgumentError(message, "Send fewer at a time.", reason=Reason.TOO_LARGE)
        await call.give_way()
        taxon = organism.taxon_id
        named = call.read_index(GENE_INDEX, genes_named, names, taxon) if taxon else {}
        if named and not (index := call.indexes(GENE_INDEX, taxon)[0]).info.is_excerpt:
            return cls(named, organism, index.info.version, knows_former_symbols=has_hgnc(index))
        return cls(named | await genes_by_name(call, names - named.keys(), organism), organism)

    def match(self, text: str) -> Result:
        # The usual case, for which the rules below would come to the same.
        named = self._named.get(text.lower(), _UNKNOWN)
        if len(named.genes) == 1 and named.genes[0].best_symbol == text and not (named.error or named.hgnc_only):
            return MatchResult("ok", named.genes)
        try:
            literal = self._match_as_spelt(text)
            is_settled = literal.matches and literal.reason != Reason.ALIAS
            result = literal if is_settled else self._match_r_name(text, literal)
        except BiorelayError as error:
            return Result.from_error(error)
        return self._with_advice(text, result) if result.status == "not_found" else result

    def is_symbol(self, text: str) -> bool:
        """Whether the text is, or is R's spelling of, a gene's current or former symbol rather than a mere alias."""
        return self._is_symbol(text.lower()) or any(self._is_symbol(name.lower()) for name in names_behind_r_name(text))

    def _is_symbol(self, name: str) -> bool:
        named = self._named.get(name, _UNKNOWN)
        return bool(named.former) or any(name == symbol.lower() for gene in named.genes for symbol in gene.symbols)

    def other_symbol(self, text: str, gene: GeneNames) -> str | None:
        """The former symbol of the gene, or NCBI's own, that the text is in any letter case. None for a mere alias."""
        name = text.lower()
        is_former = gene.uid in self._named.get(name, _UNKNOWN).former
        symbols = [*gene.symbols, *gene.aliases] if is_former else gene.symbols
        return text if text in symbols else next((each for each in symbols if each.lower() == name), None)

    def _match_as_spelt(self, text: str) -> Result:
        behind_date = symbols_behind_date(text)
        return self._match_date(text, behind_date) if behind_date else self._match_name(text)

    def _match_r_name(self, text: str, literal: Result) -> Result:
        """The genes whose names R turns into the text, together with those that have the text as an alias."""
        found = {name: result for name in names_behind_r_name(text) if (result := self._match_as_spelt(name)).matches}
        best = {name: result for name, result in found.items() if result.reason != Reason.ALIAS}
        if not best and not literal.matches:
            # A final .1 is mostly a version or R's mark of a repeated name, and many aliases end in -1 by chance.
            best = {name: result for name, result in found.items() if _final_number(name) == _final_number(text)}
        readings = [result for result in (*best.values(), literal) if result.matches]
        if sum(len(result.matches) for result in readings) == len(literal.matches):
            return literal
        origin = f"{text} was read as {' or '.join(best)}, which R's make.names changes in this way."
        reasons = [result.reason for result in best.values() if result.reason in (Reason.DATE, Reason.ALIAS)]
        note = sentences(origin, *(result.note for result in readings))
        return joined(readings, note, reasons[0] if reasons else Reason.R_NAME)

    def _match_name(self, name: str) -> Result:
        result = self._find(name)
        # In humans, NA is an alias of XK and NaN one of SCN11A. The fly's na and nan are symbols.
        if may_mean_missing(name) and not any(name in gene.symbols for gene in result.matches):
            note = "This usually stands for a missing value, and no gene has it as its official symbol."
            return Result.invalid(note, Reason.MISSING_VALUE)
        return result

    def _match_date(self, date: str, behind_date: Sequence[Spellings]) -> Result:
        literal = self._find(date)
        # The worm's sep-1 only looks like a date.
        if literal.matches and literal.reason != Reason.ALIAS:
            return literal
        repaired = [gene for spellings in behind_date for gene in self._first_found(spellings)]
        if repaired:
            genes = distinct([*repaired, *literal.matches])
            what = f"the symbol of {genes[0].label}" if len(genes) == 1 else "a symbol"
            return Result.found(genes, f"The date {date} was read as {what}.", Reason.DATE)
        if literal.matches:
            return literal
        note = "This is a date, and no gene has a symbol that a spreadsheet turns into it."
        return Result.not_found(note, Reason.DATE)

    def _first_found(self, spellings: Spellings) -> Sequence[GeneNames]:
        return next((result.matches for result in map(self._find, spellings) if result.matches), ())

    def _find(self, name: str) -> Result:
        """The best genes for a name. Raises if one that could not be fetched might be as good or better."""
        named = self._named.get(name.lower(), _UNKNOWN)
        # The organism's own genes go before those of its subspecies, such as the Neanderthal's COX1.
        genes = [gene for gene in named.genes if gene.taxon_id == self._organism.taxon_id] or named.genes
        if named.error and not any(gene.approved_symbol == name for gene in genes):
            raise error_from(named.error.error)
        if named.hgnc_only:
            return Result.not_found(f"This is the symbol of {named.hgnc_only}, for which NCBI has no gene.")
        if genes:
            return _choose(name, genes, named.former)
        where = f" in the index ({self._release})" if self._release else ""
        return Result.not_found(f"No current {self._organism.name} gene has this symbol or alias{where}.")

    def _with_advice(self, text: str, unknown: Result) -> Result:
        """The result for a text that names nothing, with what may be the cause."""
        if not self._release and without_syntax(text) != text:
            return Result.invalid(
                "NCBI cannot search for quotes, square brackets, wildcards or unpaired parentheses. "
                "The local index can: `biorelay index add genes` builds it."
            )
        if (plain := name_behind_repeat(text)) and self.is_symbol(plain):
            advice = f"If R or scanpy numbered a repeated name, it was {plain}, but the row may be another gene."
            return Result.not_found(sentences(unknown.note, advice))
        return unknown


def _names_to_search(text: str) -> list[str]:
    """The text, and the names that it may have been. A date that starts with a digit is no gene's name."""
    # A date has a separator, and R changes only punctuation or puts X first.
    if text.isalnum() and not text.startswith("X"):
        return [text]
    names = []
    for spelling in (text, *names_behind_r_name(text)):
        symbols = [symbol for spellings in symbols_behind_date(spelling) for symbol in spellings]
        names += symbols if symbols and spelling[0].isdigit() else [spelling, *symbols]
    return [*names, *filter(None, [name_behind_repeat(text)])]


def _final_number(name: str) -> list[str]:
    return re.findall(r"\.[0-9]+$", name)


def joined(results: Sequence[Result], note: str | None, reason: str | None) -> Result:
    """One result with the genes of several. It is `ok` only if all of them are, and name one gene."""
    genes = distinct(gene for result in results for gene in result.matches)
    is_certain = len(genes) == 1 and all(result.status == "ok" for result in results)
    return Result("ok" if is_certain else "ambiguous", genes, note, reason)


# Choosing among the genes that have a name


def _choose(name: str, genes: Sequence[GeneNames], former: Collection[int]) -> Result:
    """The gene for which the name is approved, or else those that have it at all. An exact spelling goes first."""
    as_spelt = [gene for gene in genes if name in gene.symbols or name in gene.aliases]
    if genes[0].taxon_id == FLY or (genes[0].organism or "").startswith("Drosophila"):
        return _choose_in_fly(name, genes, as_spelt, former)
    if approved := [gene for gene in genes if gene.approved_symbol == name]:
        return _by_approved_symbol(name, approved, genes)
    if approved := [gene for gene in genes if gene.is_approved_as(name.lower())]:
        # hK2 is KLK2, and HK2 another gene. A name all in one case says nothing by it, as whole lists are written so.
        rivals = [gene for gene in as_spelt if gene not in approved and not _is_pseudogene_by_alias(name, gene, former)]
        if rivals and not (name.isupper() or name.islower()):
            note = f"{name} is an alias as it is spelt, and in another letter case the symbol of another gene."
            return Result.found([*rivals, *approved], note, Reason.LETTER_CASE)
        return _by_approved_symbol(name, approved, genes)
    return _by_other_name(name, genes, as_spelt, former)


def _choose_in_fly(
    name: str, genes: Sequence[GeneNames], as_spelt: Sequence[GeneNames], former: Collection[int]
) -> Result:
    """Only an exact spelling counts here, as dl is dorsal, and Dl is Delta."""
    if not as_spelt:
        note = f"No name is spelt {name}, and letter case tells the genes of flies apart."
        return Result("ambiguous", _likeliest_first(name, genes, former), note, Reason.LETTER_CASE)
    if approved := [gene for gene in as_spelt if gene.approved_symbol == name]:
        return _by_approved_symbol(name, approved, as_spelt)
    return _by_other_name(name, as_spelt, as_spelt, former)


def _by_approved_symbol(name: str, approved: Sequence[GeneNames], genes: Sequence[GeneNames]) -> Result:
    if len(approved) > 1:
        return Result.found(sorted(approved), f"{name} is the symbol of {len(approved):,} genes.")
    if others := [gene for gene in genes if gene not in approved]:
        note = f"{name} is the symbol of {approved[0].label}. {_also_names(others)}"
        return Result.found(approved, note, Reason.SHARED_NAME)
    return Result.found(approved)


def _by_other_name(
    name: str, genes: Sequence[GeneNames], as_spelt: Sequence[GeneNames], former: Collection[int]
) -> Result:
    """The result for a name that is approved for no gene. It is `ok` if it fits one gene that counts."""
    # HGNC may have renamed a gene since NCBI's file was made, which then still has the symbol as approved.
    renamed = [gene for gene in genes if gene.symbol == name and gene.uid in former]
    counting = renamed or [gene for gene in genes if not _is_pseudogene_by_alias(name, gene, former)] or genes
    exact = {gene.uid for gene in as_spelt}
    rivals = [gene for gene in counting if gene.uid in exact] or counting
    if len(rivals) > 1:
        note = f"{name} is a name of {len(rivals):,} genes, and the approved symbol of none."
        return Result.found(_likeliest_first(name, rivals, former), note, Reason.ALIAS)
    [gene] = rivals
    if name.lower() == gene.best_symbol.lower():
        return _by_approved_symbol(name, rivals, genes)
    kind = "a former symbol" if gene.uid in former else "an alias"
    others = [other for other in genes if other is not gene]
    return Result.found(rivals, sentences(f"{name} is {kind} of {gene.label}.", _also_names(others)), Reason.ALIAS)


def _also_names(others: Sequence[GeneNames]) -> str:
    return f"It also names {first_of([gene.label for gene in others], MAX_OTHERS_NAMED)}." if others else ""


def _is_pseudogene_by_alias(name: str, gene: GeneNames, former: Collection[int]) -> bool:
    """Whether the gene is a pseudogene that has the name merely as an alias, as those of POU5F1 have OCT4."""
    return gene.is_pseudogene and gene.uid not in former and name.lower() != gene.symbol.lower()


def _likeliest_first(name: str, genes: Iterable[GeneNames], former: Collection[int]) -> list[GeneNames]:
    """Approved and coding genes first, then those that are most called so, then the best known.

    A name in real use has variants among its gene's aliases: MAPK1 is also ERK2 and ERK-2, and EPHB2 only ERK.
    Having been the gene's symbol counts as one more.
    """
    stem = name.lower().replace("-", "")

    def rank(gene: GeneNames) -> tuple[bool, bool, int, bool, int, int]:
        is_coding = gene.gene_type in ("protein-coding", None)
        spellings = {each.lower() for each in (*gene.symbols, *gene.aliases)}
        variants = sum(each.replace("-", "").startswith(stem) for each in spellings)
        is_former = gene.uid in former
        uses = variants + is_former
        return not gene.approved_symbol, not is_coding, -uses, not is_former, -len(spellings), gene.uid

    return sorted(genes, key=rank)

"""Which genes the members of a user's own sets are.

The rules are stricter than for a table. A set may list another species' genes among its own, as Reactome's list those
of pathogens, and their names are often some gene's alias: HIV's nef is one of S100B.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse, islice
from typing import NamedTuple

import numpy as np

from biorelay_contracts.curies import NCBI_GENE
from biorelay_contracts.errors import BiorelayError, InvalidArgumentError, Reason, excerpt
from biorelay_contracts.organisms import HUMAN, MOUSE, organism_name, taxon_id
from biorelay_contracts.wording import first_of, sentences
from biorelay_workers.enrichment import sets
from biorelay_workers.enrichment.matching import GENES, ORTHOLOGS, Found, GeneList, Named, Sources, match
from biorelay_workers.names.gene_cells import read_gene_cell
from biorelay_workers.names.lists import sample_of
from biorelay_workers.names.results import MatchResult

_NEARLY_ALL = 0.9
_FEWEST_TO_JUDGE = 20
"""In a file with fewer members, most may be unknown by chance."""
_LABELS_LOOKED_UP = 30
_FEWEST_FOREIGN, _FOREIGN_SHARE = 5, 0.05
"""A set with so many unknown members has those of another species."""


@dataclass(frozen=True, repr=False)
class SetFile:
    """A file's sets, with their members as it spells them."""

    category: str
    names: Sequence[str]
    descriptions: Sequence[str]
    members: Sequence[Sequence[str]]


@dataclass(repr=False)
class Members:
    """What became of a file's distinct members."""

    genes: dict[str, Sequence[str]] = field(default_factory=dict)
    """The ids of each member that counts. Only orthologs make several."""
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By their key in `CAUSES`."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The current symbol of each member that is a former one."""
    translated_from: str | None = None
    """The file's organism, if its genes were replaced by their orthologs."""
    lacks_descriptions: bool = False


class MatchedFile(NamedTuple):
    collection: sets.Collection
    members: Members


async def match_file(sources: Sources, file: SetFile, organism: str, table: Found) -> MatchedFile:
    """A file's sets as genes of the organism. `table` has the matches of the lists that are tested."""
    texts = sorted(set[str]().union(*file.members))
    reader = _Reader(sources, texts, organism, table)
    reader = await _rival_reader(reader, texts) or reader
    members = await reader.read(texts)
    await _refuse_columns_of_sets(file, members, reader)
    if lacks_descriptions := await reader.are_genes(_first_cells(file), len(file.names)):
        lines = [[first, *others] for first, others in zip(file.descriptions, file.members, strict=True)]
        file = replace(file, descriptions=[""] * len(lines), members=lines)
        members = await reader.read(sorted(set[str]().union(*lines) - {""}))
    members.lacks_descriptions = lacks_descriptions
    _drop_namesakes(file, members, table)
    _refuse_unknown_members(file, members, organism)
    if reader.organism != organism:
        await _translate(sources, members, reader.organism, organism)
    return MatchedFile(_collection(file, members.genes), members)


class _Reader:
    """Judges a file's members as genes of one organism, and looks each up once."""

    def __init__(self, sources: Sources, texts: Sequence[str], organism: str, table: Found) -> None:
        self.sources = sources
        self.organism = organism
        self.letter_case = _letter_case(texts)
        self._table = table
        self._found = _without_lookup(table, texts)
        self._has_numbers = 2 * sum(map(str.isdecimal, texts)) > len(texts)

    async def look_up(self, texts: Sequence[str]) -> Found:
        # Among names, a very small number is a virus's gene, such as the 6 and 8 of SARS-CoV-2.
        small = [] if self._has_numbers else [text for text in texts if len(text) < 3 and text.isdecimal()]
        self._found |= dict.fromkeys(small, MatchResult.invalid("This is no gene's number."))
        listed = GeneList(texts, "ids" if self._has_numbers else "doubtful")
        found = await match(self.sources, GENES, listed, self.organism, self._found)
        self._found |= found
        return found

    def fault(self, text: str, result: MatchResult[Named]) -> str | None:
        """Why the text is no id or symbol of a gene, as a key of `CAUSES`."""
        if result.status != "ok":
            return result.status
        spelling = result.matches[0].spelling
        if spelling is None:
            return "alias"
        differs_in_case = text != spelling and text.lower() == spelling.lower()
        if differs_in_case and not (self.letter_case and text == self.letter_case(spelling)):
            return "letter_case"
        return None

    async def symbols_among(self, texts: Sequence[str]) -> dict[str, Named]:
        """The texts that are ids or symbols, with their genes."""
        found = await self.look_up(texts)
        return {text: result.matches[0] for text, result in found.items() if not self.fault(text, result)}

    async def are_genes(self, labels: Collection[str], count: int) -> bool:
        """Whether most of `count` cells, of which these may be, are genes in the form that the members have."""
        fitting = [text for text in labels if " " not in text and text.isdecimal() == self._has_numbers]
        if 2 * len(fitting) <= count:
            return False
        sample = list(islice(dict.fromkeys(fitting), _LABELS_LOOKED_UP))
        try:
            return 2 * len(await self.symbols_among(sample)) > len(sample)
        except BiorelayError as error:
            if error.reason != Reason.OFFLINE:
                raise
            return False  # They look like ids that no index has.

    async def read(self, texts: Sequence[str]) -> Members:
        members, found = Members(), await self.look_up(texts)
        for text, result in found.items():
            is_in_table = text in self._table and result.status == "ok"
            if not is_in_table and (fault := self.fault(text, result)):
                members.left_out[fault].append(text)
                continue
            [gene] = result.matches
            members.genes[text] = (gene.id,)
            if gene.spelling not in ("", gene.name):
                members.renamed[text] = gene.name
        return members


def _drop_namesakes(file: SetFile, members: Members, table: Found) -> None:
    """Leave out the former symbols that stand only among foreign genes, in a file that has the current ones too.

    Reactome has PCSK1, once NEC1, and in its sets of herpesvirus genes the virus's own NEC1.
    """
    suspects = {text for text, symbol in members.renamed.items() if symbol in members.genes and text not in table}
    unknown = set[str]().union(*members.left_out.values())
    for each in file.members if suspects else ():
        if len(unknown.intersection(each)) < max(_FEWEST_FOREIGN, _FOREIGN_SHARE * len(each)):
            suspects.difference_update(each)
    for text in sorted(suspects):
        del members.genes[text], members.renamed[text]
        members.left_out["namesake"].append(text)


def _letter_case(texts: Sequence[str]) -> Callable[[str], str] | None:
    """What brings a symbol into the letter case of the whole file, if that has one."""
    names = [text for text in texts if text.lower() != text.upper()]
    for change in (str.upper, str.lower, str.capitalize):
        if names and sum(change(name) == name for name in names) >= _NEARLY_ALL * len(names):
            return change
    return None


def _without_lookup(table: Found, texts: Iterable[str]) -> dict[str, MatchResult[Named]]:
    """The table's matches, and those of the texts that are the number of one of its genes, or a symbol of only one."""
    names = {result.matches[0].id: result.matches[0].name for result in table.values() if result.status == "ok"}
    uses = Counter(names.values())
    curies = dict(zip(names.values(), names, strict=True))
    found = dict(table)
    for text in filterfalse(found.__contains__, texts):
        if uses[text] == 1:
            found[text] = MatchResult("ok", [Named(curies[text], text, text)])
        elif (curie := NCBI_GENE.of(text)) in names:
            found[text] = MatchResult("ok", [Named(curie, names[curie])])
    return found


# A file of another organism


async def _rival_reader(own: _Reader, texts: Sequence[str]) -> _Reader | None:
    """A reader for the organism of a file that has more human symbols, or mouse ones, than the asked organism's."""
    rival_taxon = MOUSE if own.letter_case is str.capitalize else HUMAN
    if taxon_id(own.organism) == rival_taxon:
        return None
    sample = sample_of(texts)
    fitting = await own.symbols_among(sample)
    if len(fitting) == len(sample):
        return None
    rival = _Reader(own.sources, texts, organism_name(rival_taxon), {})
    try:
        return rival if len(await rival.symbols_among(sample)) > len(fitting) else None
    except BiorelayError as error:
        if error.reason != Reason.OFFLINE:
            raise
    if 2 * sum(gene.spelling in ("", text) for text, gene in fitting.items()) > len(sample):
        return None
    raise _needs_orthologs(rival.organism, own.organism)


async def _translate(sources: Sources, members: Members, origin: str, organism: str) -> None:
    """Replace each member's gene by all its orthologs."""
    genes = GeneList(sorted({gene for ids in members.genes.values() for gene in ids}))
    try:
        orthologs = await match(sources, ORTHOLOGS, genes, organism)
    except BiorelayError as error:
        raise _needs_orthologs(origin, organism) if error.reason == Reason.OFFLINE else error from None
    members.translated_from = origin
    for text, [gene] in list(members.genes.items()):
        members.genes[text] = [each.id for each in orthologs[gene].matches if NCBI_GENE.canonical(each.id)]
        if not members.genes[text]:
            del members.genes[text]
            members.left_out["no_ortholog"].append(text)


def _needs_orthologs(origin: str, organism: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"The gene sets seem to be {origin}, and offline their {organism} orthologs cannot be looked up.",
        f"Give --gene-sets of {organism} genes. Between human and mouse, an index of genes for each will do.",
    )


# A file in another shape


def _first_cells(file: SetFile) -> list[str]:
    """The descriptions that may be genes. The targets of a transcription factor often have its name twice."""
    pairs = zip(file.names, file.descriptions, strict=True)
    return [text for name, text in pairs if text and text != name and not read_gene_cell(text).problem]


async def _refuse_columns_of_sets(file: SetFile, members: Members, reader: _Reader) -> None:
    """Raise for a GMX under another name: its first line has no gene, and later ones start with genes."""
    is_first_line_genes = any(text in members.genes for text in file.members[0])
    later = file.names[2:]
    if not is_first_line_genes and await reader.are_genes(later, len(later)):
        raise InvalidArgumentError(
            f"The gene sets {file.category!r} seem to stand in columns, as in a GMX file.",
            "Give the file of --gene-sets a name that ends in .gmx, or put each set on a line.",
        )


def _refuse_unknown_members(file: SetFile, members: Members, organism: str) -> None:
    unknown = list(chain.from_iterable(members.left_out.values()))
    if members.genes and len(unknown) <= max(len(members.genes), _FEWEST_TO_JUDGE):
        return
    examples = first_of([repr(excerpt(text, 30)) for text in unknown[:3]], 3)
    raise InvalidArgumentError(
        sentences(
            f"Most members of the gene sets {file.category!r} are no {organism} symbols or ids.",
            f"Among them are {examples}." if unknown else None,
        ),
        "Check the form and the organism of the file of --gene-sets.",
    )


def _collection(file: SetFile, genes: Mapping[str, Sequence[str]]) -> sets.Collection:
    """The sets as arrays. A gene that a set lists twice, under one name or two, counts once."""
    counts = np.array([0, *map(len, genes.values())])
    numbers = sets.numbers_of(chain.from_iterable(genes.values()))
    place_of = defaultdict(int, {text: place for place, text in enumerate(genes, 1)})
    sizes = list(map(len, file.members))
    places = np.fromiter(map(place_of.__getitem__, chain.from_iterable(file.members)), np.intp, sum(sizes))
    owners = sets.owners_of(sizes).astype(np.int64)
    starts = counts.cumsum() - counts
    pairs = [np.empty(0, np.int64)]
    for nth in range(counts.max()):
        has_nth = counts[places] > nth
        owners, places = owners[has_nth], places[has_nth]
        pairs.append(owners << 32 | numbers[starts[places] + nth])
    packed = sets.distinct_sorted(np.concatenate(pairs))
    return sets.Collection(file.category, file.names, file.descriptions, packed >> 32, packed.astype(np.uint32))

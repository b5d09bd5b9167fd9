"""From the kind of column and the fields wanted to the result's columns and the steps that fill them."""

import re
from collections.abc import Collection, Iterable
from functools import partial

from biorelay_contracts.errors import InvalidArgumentError, excerpt
from biorelay_contracts.organisms import taxon_id
from biorelay_contracts.sources import entrez
from biorelay_contracts.validation import closest
from biorelay_contracts.wording import did_you_mean, sentences
from biorelay_jobs.annotate.fields import (
    HAZARD_FIELDS,
    HAZARD_PROSE_FIELDS,
    ORTHOLOG_FIELDS,
    MechanismStep,
    OrthologStep,
    flatten_match,
    hazard_cells,
    record_cells,
)
from biorelay_jobs.annotate.kinds import HAZARDS, KINDS
from biorelay_jobs.refusals import OptionError
from biorelay_jobs.steps import FetchStep, MatchStep, Step
from biorelay_jobs.tables import ADDED_PREFIX
from biorelay_jobs.tables.added import FIXED_FIELDS
from biorelay_jobs.tables.cells import name_key
from biorelay_jobs.tables.smiles import SMILES_HEADER

_NOT_IN_A_JOURNALS_NAME = ("hazard_statements", "hazard_source_codes")


class Plan:
    """The columns and steps of a job. A wrong kind, field or option is refused here, before anything is read."""

    def __init__(
        self,
        kind: str,
        organism: str | int | None = None,
        fields: str | Iterable[str] = (),
        orthologs: str | int | None = None,
    ) -> None:
        _check_choice("kind", "kind", kind, KINDS)
        self.kind_name, self.kind = kind, KINDS[kind]
        self.organism = str(organism or "").strip() or None
        if self.organism and not self.kind.has_organism:
            raise OptionError(f"A {kind} has no organism.", "Leave out the organism.", option="organism")
        self.orthologs = str(orthologs or "").strip() or None
        if self.orthologs and kind != "gene":
            raise OptionError("Orthologs are found only for genes.", "Annotate the column as gene.", option="orthologs")
        if self.organism:
            self.check_orthologs_of(self.organism)
        chosen = _field_names(fields)
        for name in chosen:
            _check_choice("fields", f"{kind} field", name, self.kind.available_fields)

        self.fields = [name for name in dict.fromkeys([*self.kind.default_fields, *chosen]) if name != HAZARDS]
        from_match = [name for name in self.fields if name in self.kind.candidate.model_fields or name == "url"]
        from_record = [name for name in self.fields if name not in (*from_match, self.kind.mechanism_field)]
        indexed = from_record if kind == "gene" and set(from_record).issubset(entrez.INDEXED_FIELDS) else []
        options = {"indexed_fields": indexed} if indexed else {}
        cells = partial(flatten_match, with_url=True) if "url" in from_match else flatten_match
        self.match = MatchStep("Matching", self.kind.match, options, self.kind.match_pace, cells)
        self.fetches: list[Step] = [self._record_step(from_record)] if from_record else []
        if self.kind.mechanism_field in chosen:
            self.fetches.append(_mechanism_step(self.kind.mechanism_field))
        if self.orthologs:
            self.fields += ORTHOLOG_FIELDS
            self.fetches.append(_ortholog_step(self.orthologs))
        if HAZARDS in chosen:
            self.fields += HAZARD_FIELDS
            self.fetches.append(_hazard_step())

    @property
    def all_fields(self) -> list[str]:
        """The names of the added columns without their prefix, in the order of a row's cells."""
        return [*FIXED_FIELDS, *self.fields]

    @property
    def prose_fields(self) -> list[str]:
        """The hazards' sentences, and with them the note, which warns that no data does not mean harmless."""
        prose = [name for name in self.fields if name in HAZARD_PROSE_FIELDS]
        return ["note", *prose] if prose else []

    @property
    def question(self) -> list[str]:
        """All that decides the answers besides the values. It names journals, so its spelling must not change."""
        fields = sorted(name for name in self.fields if name not in _NOT_IN_A_JOURNALS_NAME)
        return [self.match.operation.name, self.organism or "", ",".join(fields), *filter(None, [self.orthologs])]

    def match_under(self, header: str) -> MatchStep:
        """The step that matches a column with this header."""
        if self.kind_name == "compound" and re.fullmatch(SMILES_HEADER, name_key(header)):
            return self.match.with_options(structures_only=True)
        return self.match

    def check_orthologs_of(self, own: str) -> None:
        """Raise if orthologs are wanted in the organism that the genes are of."""
        wanted = self.orthologs
        if wanted and (taxon_id(wanted) or wanted) == (taxon_id(own) or own):
            raise InvalidArgumentError(
                f"The genes are taken to be {excerpt(own)} genes, so they have no orthologs in {excerpt(wanted)}.",
                "Name the table's own organism with `organism` or --organism.",
            )

    def _record_step(self, names: list[str]) -> FetchStep:
        kind = self.kind
        if set(names).issubset(kind.brief_fields):
            pace, options = entrez.BRIEF_GENE_PACE, {"brief": True}
        else:
            # A costly field, such as `sequence`, comes only with its `include_` argument.
            flags = [f"include_{name}" for name in names]
            pace, options = kind.record_pace, {flag: True for flag in flags if flag in kind.record.arguments}
        cells = partial(record_cells, names)
        return FetchStep("Fetching fields", kind.record, options, lambda curie: pace, cells, fields=names)


# These steps import their sources themselves, as most jobs have none of them.


def _mechanism_step(field: str) -> Step:
    from biorelay_contracts.sources import chembl

    operation = chembl.MAP_DRUGS if field == "drugs" else chembl.MAP_TARGETS
    return MechanismStep(
        f"Finding {field}", operation, {}, lambda _: chembl.MECHANISM_PACE, lambda _: {}, fields=[field]
    )


def _ortholog_step(organism: str) -> Step:
    from biorelay_contracts.sources import graph

    options = {"organism": organism}
    return OrthologStep("Finding orthologs", graph.MAP_ORTHOLOGS, options, lambda _: graph.ORTHOLOG_PACE, lambda _: {})


def _hazard_step() -> Step:
    from biorelay_contracts.sources import pubchem

    return FetchStep(
        "Fetching hazards", pubchem.GET_COMPOUND_HAZARDS, {}, lambda curie: pubchem.HAZARD_PACE, hazard_cells
    )


def _field_names(fields: str | Iterable[str]) -> list[str]:
    """The names in `a,b`, in `a b`, or in headers that were copied from a result."""
    text = fields if isinstance(fields, str) else ",".join(map(str, fields))
    names = (name.removeprefix(ADDED_PREFIX) for name in re.findall(r"[^\s,;]+", text.lower()))
    return [HAZARDS if name in HAZARD_FIELDS else name for name in names if name not in FIXED_FIELDS]


def _check_choice(option: str, subject: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        meant = closest(name, known)
        raise OptionError(
            f"There is no {subject} {excerpt(name)!r}.",
            sentences(did_you_mean(meant), f"The choices are {', '.join(known)}."),
            option=option,
            choices=list(known),
            invalid_input=name,
        )

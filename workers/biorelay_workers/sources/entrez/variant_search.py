"""The operation search_variants: writing ClinVar's term, and checking and ranking the hits by their records.

ClinVar lists hits by falling id, so a well-known variant tends to come last.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from biorelay_contracts.errors import (
    ERROR_CLASSES,
    AmbiguousQueryError,
    EntityNotFoundError,
    ErrorCode,
    Reason,
    UnresolvedEntityError,
    UpstreamError,
    excerpt,
)
from biorelay_contracts.replies import rank_score
from biorelay_contracts.sources.entrez import (
    MAX_CANDIDATES,
    BriefClassification,
    Classification,
    GermlineClass,
    MatchGenes,
    SearchVariants,
    VariantCandidate,
    VariantPage,
    VariantRecord,
)
from biorelay_contracts.wording import first_of, sentences
from biorelay_workers.kit import DAY, Call, clean_identifier
from biorelay_workers.sources.entrez.matching import judge_cells
from biorelay_workers.sources.entrez.search import (
    MAX_HITS,
    Hits,
    Search,
    all_of,
    any_of,
    phrase,
    run_searches,
    search_lookup,
    warn_of_unknown,
)
from biorelay_workers.sources.entrez.variant_changes import Change, Fit, NamedChange, Place, UtrChange
from biorelay_workers.sources.entrez.variant_query import Subject, VariantQuery, read_query, split_glued
from biorelay_workers.sources.entrez.variants import STARS, VARIANT, build_of, current_build

VARIANT_SEARCH = search_lookup("variant_search", "clinvar", lifetime=DAY)

RANKED_HITS = 100
RANKED_HITS_OF_A_CHANGE = 500
"""Each hundred costs a request, which is worth it where one of them is the variant that was asked for."""
LISTED_GENES = 5

_SYMBOL = re.compile(r"(?!ENS[A-Z]*[0-9]{11})[A-Za-z][\w.@-]*")


@dataclass(frozen=True)
class _Found:
    """A search as it was run in the end, and its hits."""

    query: VariantQuery
    hits: Hits
    records: list[VariantRecord]
    """Of the newest hits, unfiltered."""
    further_uids: list[int]


async def search_variants(request: SearchVariants, call: Call) -> VariantPage:
    """One page of variants: the newest hits ranked, then any others in ClinVar's order."""
    found = await _find_in_gene(call, request, read_query(request))
    query, hits = found.query, found.hits
    fitting = [record for record in found.records if query.fit(record) != Fit.NONE]
    if not fitting:
        _refuse_near_misses(request, query, found.records)
    ranked = sorted((each for each in fitting if _passes(each, query, request)), key=lambda each: _rank(each, query))
    page, pagination = request.cut_page([*ranked, *found.further_uids], request.page_size)
    further = await _records(call, [each for each in page if isinstance(each, int)])
    records = [each for each in page if isinstance(each, VariantRecord)]
    records += [each for each in further if query.fit(each) != Fit.NONE and _passes(each, query, request)]
    _warn_about_changes(call, query, fitting)
    if found.further_uids:
        # Each record is checked, so the count of the hits not yet read may be only an upper bound.
        is_exact = not (query.changes or request.min_stars or len(ranked) < len(found.records))
        pagination.total_count = hits.count if is_exact else None
        advice = "Add a gene, a change, `classification` or `min_stars`."
        ranked_count = len(hits.uids) - len(found.further_uids)
        call.warn("unranked", f"Only the newest {ranked_count} of {hits.count:,} hits are ranked. {advice}")
        if not hits.is_complete:
            call.warn("truncated", f"ClinVar lists only the first {MAX_HITS:,} hits. {advice}", Reason.UNLISTED)
    build = current_build()
    await call.resolve(build)
    return VariantPage(
        items=[_candidate(record, rank) for rank, record in enumerate(records, request.offset)],
        pagination=pagination,
        provenance=call.provenance(build_of(call, build)),
    )


# The gene


async def _find_in_gene(call: Call, request: SearchVariants, query: VariantQuery) -> _Found:
    """The hits in the request's gene. ClinVar knows only current symbols, so match_genes decides about all others."""
    if not request.gene:
        return await _find(call, request, query, {})
    name = clean_identifier(request.gene)
    if _SYMBOL.fullmatch(name):
        found = await _find(call, request, query, {name: "gene"})
        if any(gene.symbol.lower() == name.lower() for record in found.records for gene in record.genes):
            return found
    return await _find(call, request, query, await _names_of_gene(call, name))


async def _names_of_gene(call: Call, name: str) -> dict[str, str]:
    """The current symbol and the number of the one human gene that a name or id means, each with ClinVar's field."""
    item = (await judge_cells(MatchGenes(symbols=[name], organism="human"), call))[name].result
    if item.status == "ok":
        return {item.matches[0].best_symbol: "gene", str(item.matches[0].uid): "geneid"}
    shown = repr(excerpt(name))
    if item.status == "error":
        error_class = ERROR_CLASSES[ErrorCode(item.error_code or ErrorCode.UPSTREAM_ERROR)]
        reason = Reason(item.reason) if item.reason else None
        raise error_class(f"The gene {shown} could not be looked up.", item.note or "Ask again.", reason=reason)
    if item.matches:
        hint = f"Give one of these as `gene`: {', '.join(gene.best_symbol for gene in item.matches[:MAX_CANDIDATES])}."
        raise AmbiguousQueryError(f"{shown} fits several human genes.", hint, invalid_input=name)
    raise EntityNotFoundError(
        sentences(f"No human gene is named {shown}.", item.note),
        "Find the gene with search_genes, and give its symbol or id as `gene`.",
        invalid_input=name,
    )


# Searching

_PROPERTIES: dict[GermlineClass, tuple[str, ...]] = {
    "pathogenic": ('"clinsig pathogenic"[Properties]', "clinsig_pathogenic_low_penetrance[prop]"),
    "likely_pathogenic": ('"clinsig likely pathogenic"[Properties]', "clinsig_likely_pathogenic_low_penetrance[prop]"),
    "uncertain": ("clinsig_vus[prop]", "clinsig_vus_high[prop]", "clinsig_vus_mid[prop]", "clinsig_vus_low[prop]"),
    "likely_benign": ("clinsig_likely_benign[prop]",),
    "benign": ("clinsig_benign[prop]",),
    "conflicting": ("clinsig_has_conflicts[prop]",),
}


async def _find(call: Call, request: SearchVariants, query: VariantQuery, gene: dict[str, str]) -> _Found:
    """The hits of a query. Entrez drops what it does not know, so a search that lost a part is mended and repeated."""
    while True:
        [hits] = await run_searches(call, VARIANT_SEARCH, Search(_term(request, query, gene), sort=""))
        _refuse_misread(hits, query)
        if gene and hits.ignores_all(list(gene)):
            return _Found(query, hits, [], [])
        wanted = tuple(filter(None, (_mended(call, each, hits, has_gene=bool(gene)) for each in query.wanted)))
        if wanted == query.wanted:
            limit = RANKED_HITS_OF_A_CHANGE if query.changes else RANKED_HITS
            return _Found(query, hits, await _records(call, hits.uids[:limit]), hits.uids[limit:])
        if not wanted:
            return _Found(query, hits, [], [])
        query = replace(query, wanted=wanted)


def _term(request: SearchVariants, query: VariantQuery, gene: dict[str, str]) -> str:
    alternatives = [subject.clause for subject in query.wanted]
    clauses = [any_of(f"({each})" for each in alternatives)] if len(alternatives) > 1 else alternatives
    if names := [phrase(name, field) if field == "gene" else f"{name}[{field}]" for name, field in gene.items()]:
        clauses.append(any_of(names) if len(names) > 1 else names[0])
    # An rs id has few hits, which are filtered here, so that the reply can tell of those that it leaves out.
    if len(query.wanted) != 1 or not query.rsids:
        if query.classes:
            clauses.append(any_of(each for name in query.classes for each in _PROPERTIES[name]))
        if request.min_stars:
            statuses = (status for status, stars in STARS.items() if stars >= request.min_stars)
            clauses.append(any_of(phrase(status, "Review status") for status in statuses))
    return " NOT ".join([all_of(*clauses), *(f"({subject.clause})" for subject in query.excluded)])


def _refuse_misread(hits: Hits, query: VariantQuery) -> None:
    """Raise if Entrez lacks a field of the term, or a word of an exclusion, which would then leave out too much."""
    if hits.unknown_fields:
        raise UpstreamError(
            f"ClinVar's search does not have the field {hits.unknown_fields[0]}.",
            "Its API may have changed. Run `biorelay doctor` to check, and look for a newer biorelay.",
            reason=Reason.UNREADABLE,
            retryable=False,
        )
    for subject in query.excluded:
        if unknown := hits.unknown_among(subject.words):
            raise AmbiguousQueryError(
                f"ClinVar does not know {excerpt(unknown[0])!r}, which follows NOT.", "Correct it, or leave it out."
            )


def _mended(call: Call, subject: Subject, hits: Hits, *, has_gene: bool) -> Subject | None:
    """The subject with another spelling for what ClinVar does not know, or None if no variant can have all of it."""
    unknown = hits.unknown_among(subject.words)
    words = [word for word in subject.words if word not in unknown]
    changes: list[Change] = []
    for word in unknown:
        if not (glued := split_glued(word)):
            warn_of_unknown(call, [word])
            return None
        words.append(glued[0])
        changes.append(glued[1])
    for change in subject.changes:
        if not (isinstance(change, NamedChange) and hits.ignores_all(change.searched)):
            changes.append(change)
        elif change.is_in_3_prime_utr and (has_gene or words):
            changes.append(UtrChange(change))
        elif re.search(r"[*\[]", change.spellings[0]):
            raise AmbiguousQueryError(
                f"ClinVar's search may misread the punctuation of {excerpt(change.spellings[0])}, and finds nothing.",
                "Give the variant's rs id or position. For a change with a star, adding `gene` is enough.",
            )
        else:
            return None
    return Subject(tuple(changes), tuple(words))


async def _records(call: Call, uids: Sequence[int]) -> list[VariantRecord]:
    """The records of the hits. Raises if one cannot be fetched, as it may be the variant that was asked for."""
    fetches = await call.fetch_each(VARIANT, uids)
    return [record for fetch in fetches.values() if (record := fetch.result())]


# Checking and ranking

_CLASS_LABELS: dict[GermlineClass, str] = {
    "pathogenic": "pathogenic",
    "likely_pathogenic": "likely pathogenic",
    "uncertain": "uncertain significance|vus-(?:high|mid|low)",
    "likely_benign": "likely benign",
    "benign": "benign",
    "conflicting": "conflicting .*",
}


def _passes(record: VariantRecord, query: VariantQuery, request: SearchVariants) -> bool:
    """Whether the record passes the filters. The review status that ClinVar went by may be that of a somatic class."""
    germline = record.germline or Classification(classification="")
    labels = re.split(r" ?[/;,] ?", germline.classification.lower())
    has_class = any(re.fullmatch(_CLASS_LABELS[name], label) for name in query.classes for label in labels)
    # Entrez may have failed to read a change that follows NOT.
    is_excluded = any(each.fit(record) == Fit.EXACT for each in query.excluded if not each.words)
    return (germline.stars or 0) >= request.min_stars and (has_class or not query.classes) and not is_excluded


def _refuse_near_misses(request: SearchVariants, query: VariantQuery, records: list[VariantRecord]) -> None:
    """Raise if hits that do not fit show that an empty page would be wrong: the query counts in another way."""
    for change in query.changes:
        if isinstance(change, Place):
            if known := next(filter(None, map(change.other_reference, records)), None):
                other = "GRCh37" if change.assembly == "GRCh38" else "GRCh38"
                raise UnresolvedEntityError(
                    f"The reference bases differ from ClinVar's, which has {excerpt(known.ref)} at "
                    f"{known.chromosome}:{known.start} on {change.assembly}.",
                    f"Give the bases of the forward strand. For a position on {other}, add assembly={other}.",
                    invalid_input=request.query,
                )
        elif records and isinstance(change, NamedChange) and not change.is_in_3_prime_utr:
            names = [f"{record.id} ({excerpt(record.name)})" for record in records]
            raise AmbiguousQueryError(
                f"No variant has {change.spellings[0]} in its name or aliases, but ClinVar finds {first_of(names, 5)}.",
                "These may be the change on another transcript, or other variants. "
                "Give the change with its transcript, or the variant's rs id or position.",
                invalid_input=request.query,
            )


def _rank(record: VariantRecord, query: VariantQuery) -> tuple[int, ...]:
    """The sort key: a gene or transcript that the query names, the exact change, then the best-known variant."""
    names = {record.name.partition(".")[0].lower(), *(gene.symbol.lower() for gene in record.genes[:1])}
    stars = record.germline.stars or 0 if record.germline else 0
    return (
        names.isdisjoint(word.lower() for subject in query.wanted for word in subject.words),
        query.fit(record),
        -record.submission_count,
        -stars,
    )


def _warn_about_changes(call: Call, query: VariantQuery, records: list[VariantRecord]) -> None:
    for change in query.changes:
        if not isinstance(change, NamedChange):
            continue
        name = change.spellings[0]
        fits = [fit for record in records if (fit := change.fit(record)) != Fit.NONE]
        if change in query.rsids and len(fits) > 1:
            message = f"{name} names a place, at which ClinVar has several variants. Choose one by its name."
            call.warn("several_alleles", message)
        elif fits and Fit.EXACT not in fits:
            message = f"No hit has {name} in its own name. ClinVar lists it as an alias, or for another isoform."
            call.warn("loose_match", message)


def _candidate(record: VariantRecord, rank: int) -> VariantCandidate:
    def brief(whole: Classification | None) -> BriefClassification | None:
        return whole and BriefClassification(classification=whole.classification, stars=whole.stars)

    return VariantCandidate(
        id=record.id,
        score=rank_score(rank),
        name=record.name,
        genes=[gene.symbol for gene in record.genes[:LISTED_GENES]],
        germline=brief(record.germline),
        oncogenicity=brief(record.oncogenicity),
        clinical_impact=brief(record.clinical_impact),
    )

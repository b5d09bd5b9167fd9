"""The Variant Effect Predictor: the operation predict_variant_effects, the names that it takes, and VEP's results."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from biorelay_contracts.curies import ENSEMBL_FEATURE, NCBI_GENE
from biorelay_contracts.errors import BiorelayError, UnresolvedEntityError, excerpt
from biorelay_contracts.sources.ensembl import (
    Assembly,
    Consequence,
    Frequencies,
    PredictedAllele,
    PredictVariantEffects,
    VariantEffects,
    VariantEffectsPage,
)
from biorelay_workers.kit import (
    Call,
    Fetch,
    HttpRequest,
    HttpResponse,
    Lookup,
    MatchResult,
    ParseResult,
    clean_identifier,
    each_record,
    match_page,
)
from biorelay_workers.sources.ensembl import api
from biorelay_workers.sources.ensembl.omissions import Omissions, Outcome

Json = dict[str, Any]
Result = MatchResult[PredictedAllele]


class Variant(NamedTuple):
    """An rs id or an HGVS name, as VEP spells it, and the assembly in which to place it."""

    name: str
    assembly: Assembly

    @property
    def is_rsid(self) -> bool:
        return ":" not in self.name


# predict_variant_effects

_IMPACTS = ("HIGH", "MODERATE", "LOW", "MODIFIER")
_CHROMOSOME = re.compile(r"[0-9]{1,2}|X|Y|MT")


async def predict_variant_effects(request: PredictVariantEffects, call: Call) -> VariantEffectsPage:
    """One item for each variant, in order."""
    variants: dict[str, Variant] = {}
    results: dict[str, Result] = {}
    for text in request.variants:
        try:
            variants[text] = read_variant(text, request.assembly)
        except BiorelayError as error:
            results[text] = Result.from_error(error)
    release = api.RELEASE.of(request.assembly)
    fetches = {variant: EFFECTS.of(variant) for variant in variants.values()}
    await call.resolve(*fetches.values(), release)
    results |= {text: _result(each, fetches[each], request.all_transcripts) for text, each in variants.items()}
    items = [_item(text, results[text]) for text in request.variants]
    return match_page(call, VariantEffectsPage, items, api.release_of(call, release))


def _item(text: str, result: Result) -> VariantEffects:
    return VariantEffects(
        input=text,
        status=result.status,
        alleles=list(result.matches),
        note=result.note,
        error_code=result.error_code,
        reason=result.reason,
    )


def _result(variant: Variant, fetch: Fetch[list[PredictedAllele]], all_transcripts: bool) -> Result:
    if fetch.error:
        return Result.from_error(fetch.error)
    if not fetch.value:
        return Result.not_found(f"Ensembl has no variant with this id on {variant.assembly}. Try its HGVS name.")
    found = [each for each in fetch.value if _CHROMOSOME.fullmatch(each.chromosome)] or fetch.value
    alleles = found if all_transcripts else list(map(_with_main_transcripts, found))
    places = {(each.chromosome, each.start, each.end) for each in found}
    is_ambiguous = len(places if variant.is_rsid else found) > 1
    notes = {
        "It fits several places or changes, and all are listed.": is_ambiguous,
        f"An rs id names a place, and this one has {len(found)} alleles, each with its own effect.": (
            len(found) > 1 and not is_ambiguous
        ),
        "Its copies on alternative sequences of the assembly are left out.": len(found) < len(fetch.value),
        "VEP chose the transcript or the bases that this name leaves open. Check `hgvs_c` and `hgvs_p`.": (
            not variant.is_rsid and not _EXACT_NAME.match(variant.name)
        ),
        "Its impact is higher on another transcript, which `all_transcripts` shows.": (
            list(map(_highest_impact, found)) != list(map(_highest_impact, alleles))
        ),
    }
    note = " ".join(text for text, applies in notes.items() if applies)
    return Result("ambiguous" if is_ambiguous else "ok", alleles, note or None)


def _with_main_transcripts(allele: PredictedAllele) -> PredictedAllele:
    """The allele with its MANE transcripts, else the canonical ones, else all.

    A transcript that holds the variant goes before one that is only near it, which may be another gene's.
    """
    inside = [each for each in allele.consequences if each.distance is None]
    choices = (
        [each for each in group if getattr(each, flag)]
        for group in (inside, allele.consequences)
        for flag in ("mane", "is_canonical")
    )
    return allele.model_copy(update={"consequences": next(filter(None, choices), allele.consequences)})


def _highest_impact(allele: PredictedAllele) -> str | None:
    return next((each.impact for each in allele.consequences), None)


# Names

_RSID = re.compile(r"(?:dbSNP:)?rs([0-9]{1,12})", re.IGNORECASE)
# ClinVar writes the gene and the protein's change into a name: NM_004333.6(BRAF):c.1799T>A (p.Val600Glu).
_HGVS = re.compile(
    r"(?:ENSEMBL:)?(?P<sequence>[A-Za-z0-9][\w.-]*)(?:\((?P<within>[\w.-]+)\))? ?: ?"
    r"(?P<change>[cgmnp]\.[\w*+>=?()\[\];.-]+)(?: \(p\.\S+\))?",
    re.ASCII,
)
_TRANSCRIPT = re.compile(r"[NX][MR]_[0-9]|ENST[0-9]")
_EXACT_NAME = re.compile(rf"(?:{_TRANSCRIPT.pattern}|LRG_).*:[cn]\.|.*:[gm]\.")
_REFSEQ_CHROMOSOME = re.compile(r"NC_0000(0[1-9]|1[0-9]|2[0-4])\.([0-9]{1,3})")
_GRCH37_VERSIONS = (10, 11, 11, 11, 9, 11, 13, 10, 11, 10, 9, 11, 10, 8, 9, 9, 10, 9, 9, 10, 8, 10, 10, 9)
"""Of the RefSeq sequences of chromosomes 1 to 22, X and Y. Each version in GRCh38 is one higher."""


def read_variant(text: str, assembly: Assembly) -> Variant:
    """The variant that a user's text names. Raises if it is neither an rs id nor an HGVS name for the assembly."""
    text = clean_identifier(text)
    if rsid := _RSID.fullmatch(text):
        return Variant(f"rs{int(rsid[1])}", assembly)
    if not (name := _HGVS.fullmatch(text)):
        raise UnresolvedEntityError(
            "This is neither an rs id, such as rs113488022, nor an HGVS name, such as NM_004333.6:c.1799T>A.",
            "For a ClinVar id or a name such as BRAF V600E, call search_variants and pass the `name` of a result.",
        )
    # In NG_007873.3(NM_004333.6):c.1799T>A, the positions count along the transcript.
    sequence = name["within"] if _TRANSCRIPT.match(name["within"] or "") else name["sequence"]
    _require_same_assembly(sequence, assembly)
    if chromosome := re.fullmatch("chr([0-9]{1,2}|X|Y|MT?)", sequence, re.IGNORECASE):
        sequence = re.sub("^M$", "MT", chromosome[1].upper())
    return Variant(f"{sequence}:{name['change']}", assembly)


def _require_same_assembly(sequence: str, assembly: Assembly) -> None:
    """Raise for a chromosome of another assembly. VEP could place its positions on this one without complaint."""
    if chromosome := _REFSEQ_CHROMOSOME.fullmatch(sequence):
        own = {0: "GRCh37", 1: "GRCh38"}.get(int(chromosome[2]) - _GRCH37_VERSIONS[int(chromosome[1]) - 1])
        if own != assembly:
            hint = f"Ask again with assembly={own}." if own else "Give the variant on GRCh38 or GRCh37."
            raise UnresolvedEntityError(f"{sequence} is not a chromosome of {assembly}.", hint)


# Requests

_OPTIONS = {"hgvs": 1, "mane": 1, "canonical": 1, "numbers": 1}
_BAD_INPUT = re.compile(r"No variant found with ID|HGVS|reference allele|no mappings?\b", re.IGNORECASE)


def _request(variants: Sequence[Variant]) -> HttpRequest:
    names = [variant.name for variant in variants]
    if variants[0].is_rsid:
        return api.request(variants[0].assembly, "/vep/human/id", _OPTIONS, ids=names)
    return api.request(variants[0].assembly, "/vep/human/hgvs", _OPTIONS, hgvs_notations=names)


def _parse_batch(response: HttpResponse, variants: Sequence[Variant]) -> Outcome[Variant, list[PredictedAllele]]:
    """The alleles of each variant. VEP drops a bad input without a word, and fails only if all are bad."""
    if len(variants) == 1:
        return _parse_one(response, variants[0])
    if response.status == 400:
        api.complaint(response, _BAD_INPUT)
    results = {} if response.status == 400 else _read_results(response.json(), variants)
    return _DROPPED.settle(results, [variant for variant in variants if variant not in results])


def _parse_one(response: HttpResponse, variant: Variant) -> ParseResult[Variant, list[PredictedAllele]]:
    if response.status != 400:
        return _read_results(response.json(), [variant])
    complaint = api.complaint(response, _BAD_INPUT)
    if "No variant found" in complaint:
        return {variant: None}
    if "does not match reference allele" in complaint:
        message = f"The reference base in this name is not the one at that place on {variant.assembly}."
        return {variant: UnresolvedEntityError(message, "Check the base, the transcript's version and `assembly`.")}
    cause = excerpt(complaint.rpartition("': ")[2].strip().rstrip("."))
    return {variant: UnresolvedEntityError(f"VEP cannot place this variant: {cause}.", "Check it, or try its rs id.")}


def _as_bad_input(
    results: ParseResult[Variant, list[PredictedAllele]], dropped: Sequence[Variant]
) -> ParseResult[Variant, list[PredictedAllele]]:
    unplaced = UnresolvedEntityError("VEP cannot place this variant.", "Ask for it alone to learn why.")
    return {**results, **{variant: None if variant.is_rsid else unplaced for variant in dropped}}


_DROPPED = Omissions(lambda variant: _request([variant]), _parse_one, _as_bad_input)

EFFECTS = Lookup(
    "effects",
    Variant,
    list[PredictedAllele],
    _request,
    _parse_batch,
    lifetime=api.LIFETIME,
    batch_size=50,  # VEP allows 200, but may then need more than a call's 30 seconds.
    batch_key=lambda variant: (variant.assembly, variant.is_rsid),
    accepts=(400,),
    max_body_bytes=128 * 2**20,
)

# Results

_COMPLEMENTS = str.maketrans("ACGT", "TGCA")
_FREQUENCIES = {"gnomad_exomes": "gnomade", "gnomad_genomes": "gnomadg", "thousand_genomes": "af"}


def _read_results(results: list[Json], variants: Sequence[Variant]) -> ParseResult[Variant, list[PredictedAllele]]:
    """The alleles of the variants that have results. One input can have several, and their order means nothing."""
    by_name: dict[str, list[Json]] = {}
    for result in results:
        by_name.setdefault(result["input"], []).append(result)

    def read(variant: Variant) -> list[PredictedAllele]:
        alleles = (allele for result in by_name[variant.name] for allele in _read_alleles(result, variant))
        return list({(each.chromosome, each.start, each.ref, each.alt): each for each in alleles}.values())

    return each_record((each for each in variants if each.name in by_name), lambda variant: variant, read)


def _read_alleles(result: Json, variant: Variant) -> list[PredictedAllele]:
    """A result's alleles. For an input on the reverse strand, VEP spells them on that strand throughout."""
    api.require_assembly(result["assembly_name"], variant.assembly)
    ref, *alts = result["allele_string"].split("/")
    rows = result.get("transcript_consequences") or result.get("intergenic_consequences") or []
    known = [each for each in result.get("colocated_variants") or () if each["id"].startswith("rs")]
    alleles = []
    for alt, spelling in _spellings(ref, alts, {row["variant_allele"] for row in rows}).items():
        forward_ref, forward_alt = (_forward(bases, result["strand"]) for bases in (ref, alt))
        allele = PredictedAllele(
            assembly=result["assembly_name"],
            chromosome=str(result["seq_region_name"]),
            start=result["start"],
            end=result["end"],
            ref=forward_ref,
            alt=forward_alt,
            rsid=variant.name if variant.is_rsid else _rsid(known, forward_ref, forward_alt),
            frequencies=_frequencies(known, spelling),
            consequences=_ranked(_read_consequence(row) for row in rows if row["variant_allele"] == spelling),
        )
        alleles.append(allele)
    return alleles


def _spellings(ref: str, alts: list[str], in_rows: set[str]) -> dict[str, str]:
    """How the rows spell each allele: in full, or without the bases that it shares with the reference."""
    if len(alts) == len(in_rows) == 1:
        return {alts[0]: next(iter(in_rows))}
    for spellings in (alts, [_trimmed(ref, alt) for alt in alts]):
        if in_rows <= set(spellings) and len(set(spellings)) == len(set(alts)) > 0:
            return dict(zip(alts, spellings, strict=True))
    raise ValueError("the rows belong to none of the alleles")


def _trimmed(ref: str, alt: str) -> str:
    while ref and ref[:1] == alt[:1]:
        ref, alt = ref[1:], alt[1:]
    while ref and ref[-1:] == alt[-1:]:
        ref, alt = ref[:-1], alt[:-1]
    return alt or "-"


def _forward(bases: str, strand: int) -> str:
    return bases[::-1].translate(_COMPLEMENTS) if int(strand) == -1 and re.fullmatch("[ACGTN]+", bases) else bases


def _rsid(known: list[Json], ref: str, alt: str) -> str | None:
    """The id of a known variant with this allele. VEP's own match stands for indels, which dbSNP spells otherwise."""
    for each in known:
        alleles = [_forward(bases, each.get("strand", 1)) for bases in each["allele_string"].split("/")]
        if len(ref.strip("-")) != len(alt.strip("-")):
            fits = len({len(bases.strip("-")) for bases in alleles}) > 1
        else:
            fits = alt in alleles[1:]
        if fits:
            return str(each["id"])
    return None


def _frequencies(known: list[Json], allele: str) -> Frequencies | None:
    for each in known:
        given = (each.get("frequencies") or {}).get(allele, {})
        if overall := {name: given[key] for name, key in _FREQUENCIES.items() if key in given}:
            return Frequencies(**overall)
    return None


def _read_consequence(row: Json) -> Consequence:
    gene, transcript = str(row.get("gene_id") or ""), row.get("transcript_id")
    is_refseq = gene.isdigit()
    return Consequence(
        gene_symbol=row.get("gene_symbol"),
        gene_id=(NCBI_GENE if is_refseq else ENSEMBL_FEATURE).of(gene) if gene else None,
        transcript_id=transcript if is_refseq or not transcript else ENSEMBL_FEATURE.of(transcript),
        terms=row["consequence_terms"],
        impact=row["impact"],
        hgvs_c=row.get("hgvsc"),
        hgvs_p=row.get("hgvsp", "").replace("%3D", "=") or None,
        exon=row.get("exon"),
        distance=row.get("distance"),
        sift=row.get("sift_prediction"),
        sift_score=row.get("sift_score"),
        polyphen=row.get("polyphen_prediction"),
        polyphen_score=row.get("polyphen_score"),
        mane=row.get("mane_select") or row.get("mane_plus_clinical"),
        is_canonical=bool(row.get("canonical")) or None,
    )


def _ranked(consequences: Iterable[Consequence]) -> list[Consequence]:
    return sorted(consequences, key=lambda each: (_IMPACTS.index(each.impact), not each.mane, not each.is_canonical))

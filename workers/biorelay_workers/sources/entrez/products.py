"""The genes of those transcripts and proteins that only Ensembl or UniProt can tell."""

from collections.abc import Sequence

from biorelay_contracts.curies import ENSEMBL_FEATURE
from biorelay_contracts.errors import BiorelayError
from biorelay_contracts.sources.ensembl import GET_FEATURE
from biorelay_contracts.sources.uniprot import MATCH_UNIPROT, UNIPROT_PACE, MatchedProtein
from biorelay_workers.kit import Call, MatchResult, match_list
from biorelay_workers.names.genes import AnyId, any_id


async def genes_of_products(call: Call, products: Sequence[str]) -> dict[str, MatchResult[AnyId]]:
    """The ids of each product's genes."""
    of_ensembl = [text for text in products if text.startswith(("ENS", "FB")) and "_" not in text]
    # match_uniprot asks match_genes only about names. These are all ids of its own, so the calls cannot go round.
    proteins = await match_list(call, MATCH_UNIPROT, UNIPROT_PACE, sorted(set(products) - set(of_ensembl)))
    return await _ensembl_genes(call, of_ensembl) | {text: _encoding_genes(each) for text, each in proteins.items()}


def _encoding_genes(proteins: MatchResult[MatchedProtein]) -> MatchResult[AnyId]:
    """The genes that UniProt links to the entries of one value."""
    curies = [curie for entry in proteins.matches for curie in entry.cross_references.get("entrez", ())]
    if proteins.matches and not curies:
        return MatchResult.not_found(f"UniProt links no gene of NCBI's to {proteins.matches[0].id}.")
    return proteins.with_matches([AnyId("entrez", curie) for curie in dict.fromkeys(curies)])


async def _ensembl_genes(call: Call, products: Sequence[str]) -> dict[str, MatchResult[AnyId]]:
    """The gene of each transcript or protein. A protein's parent is its transcript, which takes a second round."""
    features = await call.ask_each(GET_FEATURE, map(ENSEMBL_FEATURE.of, products))
    results: dict[str, MatchResult[AnyId]] = {}
    transcripts = {}
    for product in products:
        feature = features[ENSEMBL_FEATURE.of(product)]
        if isinstance(feature, BiorelayError):
            results[product] = MatchResult.from_error(feature)
        elif not (parent := any_id(feature.parent or "")):
            results[product] = MatchResult.not_found("Ensembl names no gene for this id.")
        elif parent.kind == "transcript" and feature.type == "protein":
            transcripts[product] = parent.text
        else:
            results[product] = MatchResult.found([parent])
    genes = await _ensembl_genes(call, sorted(set(transcripts.values()))) if transcripts else {}
    return results | {protein: genes[transcript] for protein, transcript in transcripts.items()}

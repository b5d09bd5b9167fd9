"""The spellings that each kind of identifier accepts, and the corrections that it offers."""

import pytest

from biorelay_contracts import curies
from biorelay_contracts.errors import UnresolvedEntityError


@pytest.mark.parametrize(
    ("kind", "text", "curie"),
    [
        (curies.CHEMBL_ENTITY, "CHEMBL941", "CHEMBL:941"),
        (curies.ENSEMBL_FEATURE, "ENST00000269305.9", "ENSEMBL:ENST00000269305.9"),
        (curies.ENSEMBL_FEATURE, "ENSEMBL:FBgn0039044", "ENSEMBL:FBgn0039044"),
        (curies.ANY_GENE, "ENSEMBL:ENSG00000141510.18", "ENSEMBL:ENSG00000141510"),
        (curies.ANY_GENE, "ENSMUSG00000059552", "ENSEMBL:ENSMUSG00000059552"),
        (curies.ANY_GENE, "HGNC:11998", "HGNC:11998"),
        (curies.CLINVAR_VARIANT, "VCV000013961.12", "ClinVar:13961"),
        (curies.CLINICAL_TRIAL, "NCT02576665", "ClinicalTrials:NCT02576665"),
        (curies.REACTOME_PATHWAY, "R-HSA-109581.6", "Reactome:R-HSA-109581"),
        (curies.DISEASE, "MONDO_0009061", "MONDO:0009061"),
        (curies.DISEASE, "Orphanet:586", "Orphanet:586"),
    ],
)
def test_a_spelling_that_leaves_no_doubt_is_accepted(kind, text, curie):
    assert kind.parse(text) == kind.parse(curie) == curie


@pytest.mark.parametrize(
    ("kind", "text", "hint"),
    [
        (curies.CHEMBL_ENTITY, "CHEMBL941\n", "Did you mean CHEMBL:941?"),
        (curies.ENSEMBL_FEATURE, "BRAF", "Call resolve_gene_symbol and pass the cross_references.ensembl_gene"),
        (curies.ANY_GENE, "ENST00000269305", "Call search_genes"),
        (curies.CLINVAR_VARIANT, "13961", "Did you mean ClinVar:13961?"),
        (curies.CLINICAL_TRIAL, "nct02576665", "Did you mean ClinicalTrials:NCT02576665?"),
        (curies.REACTOME_PATHWAY, "Apoptosis", "Call search_pathways"),
        (curies.DISEASE, "mondo:0009061", "Did you mean MONDO:0009061?"),
        (curies.NCBI_GENE, "NCBIGene:7157, NCBIGene:672", "one id at a time"),
        (curies.STRING_PROTEIN, "P04637", 'map_identifiers with ids=["UniProtKB:P04637"] and to="string"'),
        (curies.DISEASE, "NCBIGene:7157", "Call search_diseases"),
    ],
)
def test_anything_else_is_refused_with_the_next_step(kind, text, hint):
    with pytest.raises(UnresolvedEntityError) as refusal:
        kind.parse(text)
    assert hint in refusal.value.error.recovery_hint

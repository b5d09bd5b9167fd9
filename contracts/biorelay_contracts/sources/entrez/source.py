"""The source as the catalogue lists it."""

from biorelay_contracts.operation import Source
from biorelay_contracts.sources.entrez.articles import (
    GET_ARTICLES,
    GET_FULL_TEXT,
    GET_RELATED_ARTICLES,
    SEARCH_ARTICLES,
)
from biorelay_contracts.sources.entrez.genes import (
    GET_GENE,
    GET_PUBMED_LINKS,
    INFER_ORGANISM,
    MATCH_GENES,
    SEARCH_GENES,
)
from biorelay_contracts.sources.entrez.variants import (
    GET_VARIANT,
    SEARCH_VARIANTS,
)

SOURCE = Source(
    name="entrez",
    title="NCBI Entrez",
    summary="Genes, PubMed, full text from PMC, and ClinVar's variants",
    credit=(
        "[Gene](https://www.ncbi.nlm.nih.gov/gene), [PubMed](https://pubmed.ncbi.nlm.nih.gov), "
        "[PMC](https://pmc.ncbi.nlm.nih.gov) and [ClinVar](https://www.ncbi.nlm.nih.gov/clinvar/), by the "
        "NCBI of the US National Library of Medicine, through E-utilities, under its "
        "[policies and disclaimers](https://www.ncbi.nlm.nih.gov/home/about/policies/). "
        "Abstracts may be under their publishers' copyright, and each full text has its own licence. "
        "ClinVar's classifications are no medical advice."
    ),
    operations=(
        SEARCH_GENES,
        GET_GENE,
        GET_PUBMED_LINKS,
        MATCH_GENES,
        INFER_ORGANISM,
        GET_ARTICLES,
        SEARCH_ARTICLES,
        GET_RELATED_ARTICLES,
        GET_FULL_TEXT,
        SEARCH_VARIANTS,
        GET_VARIANT,
    ),
)

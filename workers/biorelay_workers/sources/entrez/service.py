"""The handlers and lookups that make up the service: those of genes, and then those of articles and variants."""

from biorelay_contracts.sources import entrez
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.entrez import (
    gene_pools,
    gene_search,
    gene_summaries,
    gene_xml,
    genes,
    index,
    inference,
    matching,
)


def _articles_and_variants() -> Service:
    from biorelay_workers.sources.entrez import articles, full_text, related_articles, variant_search, variants

    return Service(
        handlers=(
            Handler(entrez.GET_ARTICLES, articles.get_articles),
            Handler(entrez.SEARCH_ARTICLES, articles.search_articles),
            Handler(entrez.GET_RELATED_ARTICLES, related_articles.get_related_articles),
            Handler(entrez.GET_FULL_TEXT, full_text.get_full_text),
            Handler(entrez.SEARCH_VARIANTS, variant_search.search_variants),
            Handler(entrez.GET_VARIANT, variants.get_variant),
        ),
        lookups=(
            articles.PUBMED_SEARCH,
            articles.ARTICLE,
            related_articles.ARTICLE_LINKS,
            full_text.PMC_ARTICLE,
            variant_search.VARIANT_SEARCH,
            variants.VARIANT,
            variants.CLINVAR_BUILD,
        ),
    )


SERVICE = Service(
    handlers=(
        Handler(entrez.SEARCH_GENES, gene_search.search_genes),
        Handler(entrez.GET_GENE, genes.get_gene),
        Handler(entrez.GET_PUBMED_LINKS, genes.get_pubmed_links),
        Handler(entrez.MATCH_GENES, matching.match_genes),
        Handler(entrez.INFER_ORGANISM, inference.infer_organism),
    ),
    lookups=(
        gene_summaries.GENE_SUMMARY,
        genes.GENE_PAPERS,
        gene_xml.GENE_DETAILS,
        gene_search.GENE_SEARCH,
        gene_search.MEMBERSHIP,
        gene_pools.SYMBOL_POOL,
    ),
    calls=("ensembl", "uniprot"),
    indexes=(index.INDEX,),
    rest=_articles_and_variants,
)

"""The handlers and lookups that make up the service."""

from biorelay_contracts.sources import entrez
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.entrez import (
    articles,
    full_text,
    gene_pools,
    gene_search,
    gene_summaries,
    gene_xml,
    genes,
    index,
    inference,
    links,
    matching,
    variant_search,
    variants,
)

SERVICE = Service(
    handlers=(
        Handler(entrez.SEARCH_GENES, gene_search.search_genes),
        Handler(entrez.GET_GENE, genes.get_gene),
        Handler(entrez.GET_PUBMED_LINKS, genes.get_pubmed_links),
        Handler(entrez.MATCH_GENES, matching.match_genes),
        Handler(entrez.INFER_ORGANISM, inference.infer_organism),
        Handler(entrez.GET_ARTICLES, articles.get_articles),
        Handler(entrez.SEARCH_ARTICLES, articles.search_articles),
        Handler(entrez.GET_RELATED_ARTICLES, links.get_related_articles),
        Handler(entrez.GET_FULL_TEXT, full_text.get_full_text),
        Handler(entrez.SEARCH_VARIANTS, variant_search.search_variants),
        Handler(entrez.GET_VARIANT, variants.get_variant),
    ),
    lookups=(
        gene_summaries.GENE_SUMMARY,
        genes.GENE_PAPERS,
        gene_xml.GENE_DETAILS,
        gene_search.GENE_SEARCH,
        gene_search.MEMBERSHIP,
        gene_pools.SYMBOL_POOL,
        articles.PUBMED_SEARCH,
        articles.ARTICLE,
        links.ARTICLE_LINKS,
        full_text.PMC_ARTICLE,
        variant_search.VARIANT_SEARCH,
        variants.VARIANT,
        variants.CLINVAR_BUILD,
    ),
    calls=("ensembl", "uniprot"),
    indexes=(index.INDEX,),
)

"""NCBI's E-utilities: Gene and PubMed, which share one quota.

`api` and `search` hold what every Entrez database needs. Each other module serves one kind of record or operation.
"""

from biorelay_contracts.sources import entrez
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.entrez import (
    api,
    articles,
    gene_pools,
    gene_search,
    gene_summaries,
    gene_xml,
    genes,
    index,
    matching,
)

SERVICE = Service(
    handlers=(
        Handler(entrez.SEARCH_GENES, gene_search.search_genes),
        Handler(entrez.GET_GENE, genes.get_gene),
        Handler(entrez.GET_PUBMED_LINKS, genes.get_pubmed_links),
        Handler(entrez.MATCH_GENES, matching.match_genes),
        Handler(entrez.GET_ARTICLES, articles.get_articles),
        Handler(entrez.SEARCH_ARTICLES, articles.search_articles),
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
    ),
    upstream=api.upstream,
    indexes=(index.INDEX,),
)

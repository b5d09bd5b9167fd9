"""NCBI's E-utilities: Gene and PubMed, which share one quota."""

from biorelay_contracts.sources import entrez
from biorelay_workers.kit import Handler, Service
from biorelay_workers.sources.entrez import eutils, genes, pubmed
from biorelay_workers.sources.entrez.articles import ARTICLE
from biorelay_workers.sources.entrez.gene_details import GENE_DETAILS
from biorelay_workers.sources.entrez.gene_papers import GENE_PAPERS
from biorelay_workers.sources.entrez.gene_search import search_genes
from biorelay_workers.sources.entrez.gene_summaries import GENE_SUMMARY
from biorelay_workers.sources.entrez.matching.handler import match_genes
from biorelay_workers.sources.entrez.matching.symbols import SYMBOL_POOL
from biorelay_workers.sources.entrez.organisms import MEMBERSHIP
from biorelay_workers.sources.entrez.searches import GENE_SEARCH, PUBMED_SEARCH

SERVICE = Service(
    handlers=(
        Handler(entrez.SEARCH_GENES, search_genes),
        Handler(entrez.GET_GENE, genes.get_gene),
        Handler(entrez.GET_PUBMED_LINKS, genes.get_pubmed_links),
        Handler(entrez.MATCH_GENES, match_genes),
        Handler(entrez.GET_ARTICLES, pubmed.get_articles),
        Handler(entrez.SEARCH_ARTICLES, pubmed.search_articles),
    ),
    lookups=(
        GENE_SEARCH,
        GENE_SUMMARY,
        GENE_DETAILS,
        GENE_PAPERS,
        SYMBOL_POOL,
        MEMBERSHIP,
        PUBMED_SEARCH,
        ARTICLE,
    ),
    upstream=eutils.upstream,
)

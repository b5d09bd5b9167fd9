"""NCBI Entrez: genes, PubMed's articles and their full text in PMC, and ClinVar's variants."""

from typing import TYPE_CHECKING

from biorelay_contracts.lazy import attributes_of_modules

if TYPE_CHECKING:
    from biorelay_contracts.sources.entrez.articles import *  # noqa: F403
    from biorelay_contracts.sources.entrez.genes import *  # noqa: F403
    from biorelay_contracts.sources.entrez.source import *  # noqa: F403
    from biorelay_contracts.sources.entrez.variants import *  # noqa: F403
else:
    __getattr__ = attributes_of_modules(__name__, ("genes", "articles", "variants", "source"))

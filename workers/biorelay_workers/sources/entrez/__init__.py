"""NCBI's E-utilities: Gene, PubMed, PMC and ClinVar, which share one quota.

`api`, `search` and `links` hold what every Entrez database needs.
Each other module serves one kind of record or operation.
"""

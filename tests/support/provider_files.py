"""Small files in the providers' forms."""

GENE_INFO_COLUMNS = (
    "#tax_id GeneID Symbol LocusTag Synonyms dbXrefs chromosome map_location description type_of_gene "
    "Symbol_from_nomenclature_authority Full_name_from_nomenclature_authority Nomenclature_status "
    "Other_designations Modification_date Feature_type"
)
HGNC_COLUMNS = (
    "hgnc_id symbol name status alias_symbol prev_symbol date_modified entrez_id ensembl_gene_id refseq_accession "
    "uniprot_ids mgd_id omim_id orphanet mane_select"
)
LINK_HEADER = (
    "protein1 protein2 neighborhood fusion cooccurence coexpression experimental database textmining combined_score\n"
)


def _table(header, rows, blank):
    lines = [header.split(), *([str(row.get(column, blank)) for column in header.split()] for row in rows)]
    return "".join("\t".join(line) + "\n" for line in lines)


def gene(uid, symbol, taxon=9606, **cells):
    usual = {"Symbol_from_nomenclature_authority": symbol, "type_of_gene": "protein-coding"}
    return {"#tax_id": taxon, "GeneID": uid, "Symbol": symbol, "Modification_date": 20250304, **usual, **cells}


def gene_info(*genes):
    return _table(GENE_INFO_COLUMNS, genes, "-")


def approved(uid, symbol, **cells):
    """HGNC's row for a gene, under the same number as NCBI's."""
    usual = {"status": "Approved", "date_modified": "2025-05-06"}
    return {"hgnc_id": f"HGNC:{uid}", "entrez_id": uid, "symbol": symbol, **usual, **cells}


def hgnc_set(*rows):
    return _table(HGNC_COLUMNS, rows, "")


def protein_info(*names):
    rows = "".join(f"9606.{name}\t{name}\t100\tProtein {name}.\n" for name in names)
    return "#string_protein_id\tpreferred_name\tprotein_size\tannotation\n" + rows


def links(*edges):
    """A row for each (first, second, combined score), in that direction only."""
    return LINK_HEADER + "".join(f"9606.{a} 9606.{b} 1 2 3 4 5 6 7 {score}\n" for a, b, score in edges)

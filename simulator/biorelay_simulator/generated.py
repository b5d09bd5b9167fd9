"""Identifiers of the generated records, numbered from 1 to 1,000,000.

The records of one number belong together in every source: compound `n` inhibits protein `n`, which
gene `n` encodes.
"""

import re
from string import ascii_uppercase

COUNT = 1_000_000
NUMBERS = range(1, COUNT + 1)
FAMILY = range(1, 251)  # What the word "simulin" finds.
DISEASE = "simulin deficiency"  # The disease of those genes, drugs and trials.
PAPERS_PER_GENE = 3
PARTNERS = 30

ID_BASE = 800_000_000
TARGET_BASE = 900_000_000
HGNC_BASE = 800_000
PMID_BASE = 90_000_000
_CAS_BASE = 8_000_000
_NCT_BASE = 80_000_000

HUGE_GENE_ID = ID_BASE + COUNT  # Its XML is about 35 MB, as TP53's is.
PAPERLESS_GENE_ID = HUGE_GENE_ID - 1


def cid(n: int) -> int:
    return ID_BASE + n


def compound_name(n: int) -> str:
    return f"Simulin-{n}"


def chembl_id(n: int) -> str:
    return f"CHEMBL{ID_BASE + n}"


def target_id(n: int) -> str:
    return f"CHEMBL{TARGET_BASE + n}"


def cas(n: int) -> str:
    digits = f"{_CAS_BASE + n}00"
    check = sum(place * int(digit) for place, digit in enumerate(reversed(digits), 1)) % 10
    return f"{_CAS_BASE + n}-00-{check}"


def smiles(n: int) -> str:
    return f"[CH3:{n}]C(=O)N"


def inchi(n: int) -> str:
    return f"InChI=1S/C2H5NO/c1-2(3)4/h1H3,(H2,3,4)/i1+{n}"


def inchikey(n: int) -> str:
    return f"SIMULIN{''.join(ascii_uppercase[int(digit)] for digit in f'{n:07}')}-UHFFFAOYSA-N"


def gene_id(n: int) -> int:
    return ID_BASE + n


def symbol(n: int) -> str:
    return f"SIM{n}"


def alias(n: int) -> str:
    return f"OLDSIM{n}"


def string_id(n: int, taxon: int = 9606) -> str:
    return f"{taxon}.SIMP{n}"


def accession(n: int) -> str:
    digits = f"{n % COUNT:06}"
    return f"Z9S{digits[:3]}M{digits[3:]}"


def hgnc_id(n: int) -> str:
    return f"HGNC:{HGNC_BASE + n}"


def ensembl_id(n: int) -> str:
    return f"ENSG9{n:010}"


def nct_id(n: int) -> str:
    return f"NCT{_NCT_BASE + n}"


def pathway_id(n: int) -> str:
    return f"R-HSA-{ID_BASE + n}"


def pmids(n: int) -> list[int]:
    if gene_id(n) == PAPERLESS_GENE_ID:
        return []
    first = PMID_BASE + (n - 1) * PAPERS_PER_GENE + 1
    return list(range(first, first + PAPERS_PER_GENE))


_DIGIT_OF_LETTER = str.maketrans("abcdefghij", "0123456789")
_BASES = (0, ID_BASE, TARGET_BASE, HGNC_BASE, _CAS_BASE, _NCT_BASE)
_MENTION = re.compile(
    r"z9s(?P<high>\d{3})m(?P<low>\d{3})|simulin(?P<letters>[a-j]{7})|(?:ens[gt]9)?(?P<digits>\d{1,18})",
    re.ASCII,
)


def numbers_in(text: str) -> set[int]:
    """Every number whose records the text might name.

    A million records cannot be indexed, so a search builds these few and then matches them properly.
    """
    found = set()
    for mention in _MENTION.finditer(text.lower()):
        if mention["high"]:
            found.add(int(mention["high"] + mention["low"]) or COUNT)
        elif mention["letters"]:
            found.add(int(mention["letters"].translate(_DIGIT_OF_LETTER)))
        else:
            value = int(mention["digits"])
            found.update(value - base for base in _BASES)
    return {n for n in found if n in NUMBERS}


def search_numbers(query: str) -> list[int]:
    """The numbers that a search must consider: `numbers_in`, and all of `FAMILY` for the word "simulin"."""
    family = FAMILY if re.search(r"\bsimulin\b(?!-\d)", query, re.IGNORECASE) else ()
    return sorted(numbers_in(query).union(family))

"""What the bare numbers of a list are, which only the whole list can tell.

An operation judges the list that it is given. A job judges its whole column with the same functions, and sends the
verdict along with each part, so that a cell's meaning does not depend on the part that it falls into.
"""

import re
from collections.abc import Iterable, Sequence

from biorelay_contracts.errors import InvalidArgumentError, Reason
from biorelay_contracts.requests import BareNumbers
from biorelay_workers.names.cells import clean_identifier, is_filler
from biorelay_workers.names.chemistry import are_mostly_cas

GENE_ID_HEADER = "(?:ncbi|entrez)+(?:gene)?(?:ids?|number|no)?|geneids?|egid"
CID_HEADER = "(?:pubchem)?(?:compound)?cids?|pubchem(?:compound)?(?:ids?)?"
"""Patterns of a header, in lower case and without punctuation, which says that the numbers below it are ids."""

_CAS_HEADER = re.compile(r"(?<![a-z])cas(?:rn|no|nr|number)?(?![a-z])")


def gene_numbers(values: Iterable[str], header: str | None = None) -> BareNumbers:
    """Whether the bare numbers among genes are all ids, or may be dates: Excel stores SEPT9 as 45544.

    Raises for row numbers. `header` is that of a column, and None for a list in a request.
    """
    texts = _distinct(values)
    _refuse_row_numbers(texts, header, GENE_ID_HEADER, "NCBIGene:")
    are_mostly_numbers = 2 * sum(map(str.isdecimal, texts)) > len(texts)
    return "ids" if are_mostly_numbers else "doubtful"


def compound_numbers(values: Iterable[str], header: str | None = None) -> BareNumbers:
    """Whether the bare numbers among compounds are CIDs, or may be CAS numbers without hyphens. Raises likewise."""
    texts = _distinct(values)
    _refuse_row_numbers(texts, header, CID_HEADER, "PubChem:CID")
    name = (header or "").lower()
    header_names_cas = bool(_CAS_HEADER.search(name)) and "cid" not in name
    return "doubtful" if header_names_cas or are_mostly_cas(texts) else "ids"


def _distinct(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(clean_identifier, values))))


def _refuse_row_numbers(texts: Sequence[str], header: str | None, id_header: str, prefix: str) -> None:
    """Raise if the texts count up one by one. Nearly every small number is some record's, so nothing would show."""
    if not all(re.fullmatch("[0-9]{1,12}", text) or is_filler(text) for text in texts):
        return
    numbers = [int(text) for text in texts if text.isdecimal()]
    if len(numbers) < 2 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return
    first, last = numbers[0], numbers[-1]
    # Related genes have neighbouring numbers, as HBA1 and HBA2 do, and a program may ask for a range on purpose.
    may_be_meant = first > 1 and (len(numbers) == 2 or header is None)
    if may_be_meant or re.fullmatch(id_header, re.sub(r"[\W_]", "", (header or "").lower())):
        return
    raise InvalidArgumentError(
        f"The values count up from {first} to {last}, so they seem to be row numbers.",
        f"Choose another column. If they are ids, write them like {prefix}{last}, or give a table's column a header "
        f"that says so, such as {prefix.strip(':').replace(':', ' ')}.",
        reason=Reason.ROW_NUMBERS,
    )

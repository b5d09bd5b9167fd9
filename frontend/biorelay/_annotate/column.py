"""What only the whole column can tell about its values."""

import re
from collections.abc import Collection

from biorelay._annotate.answers import Answer, sentences
from biorelay_contracts.biology import date_of_serial, is_date
from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.errors import AmbiguousQueryError, excerpt

_RODENT_SYMBOL = re.compile(
    r"(?:mt-)?[A-Z](?=.*[a-z])[a-z0-9.]*(?:-[A-Za-z0-9.]+)*|[0-9A-Z][0-9]{6}[A-Z][0-9]{2}Rik[0-9]?"
)
_HUMAN_SYMBOL = re.compile(r"(?!ENS[A-Z]*[0-9]{11})[A-Z][A-Z0-9.-]+")
_ONLY_LOOKS_RODENT = re.compile(
    r"C(?:[0-9]+|X|Y)orf.*|Total|Sum|Mean|Average|None|Null|Unknown|Missing|Control|Blank|Empty|Other|Genes?|Symbol|True|False"
)


def refuse_rodent_spelling(texts: Collection[str]) -> None:
    """`Kras` would match the human KRAS without a word, and `Trp53` would as an alias."""
    rodent = [text for text in texts if _is_spelt_the_rodent_way(text)]
    human = sum(1 for text in texts if _HUMAN_SYMBOL.fullmatch(text) and not UNIPROT_PROTEIN.repair(text))
    are_strays = len(rodent) * 10 < len(texts)
    if len(rodent) > human and not are_strays:
        examples = ", ".join(excerpt(text, 30) for text in rodent[:3])
        raise AmbiguousQueryError(
            f"Most symbols are spelt the rodent way ({examples}), but the organism defaults to human.",
            "Name it: --organism mouse, rat or human (organism= in Python).",
        )


def _is_spelt_the_rodent_way(text: str) -> bool:
    return bool(_RODENT_SYMBOL.fullmatch(text)) and not (_ONLY_LOOKS_RODENT.fullmatch(text) or is_date(text))


def unformatted_dates(texts: Collection[str]) -> dict[str, str]:
    """The date behind each number that may be one. In a column that is mostly numbers, they are identifiers."""
    numbers = [text for text in texts if re.fullmatch(r"[0-9]{1,12}", text)]
    if len(numbers) * 2 > len(texts):
        return {}
    return {text: day for text in numbers if (day := date_of_serial(int(text)))}


def number_or_date(number: str, as_number: Answer, day: str, as_date: Answer) -> Answer:
    """45544 is a gene's number, and also what is left of SEPT9 when its date loses its format."""
    if failure := next((answer for answer in (as_number, as_date) if answer.status == "error"), None):
        return failure
    origin = f"{number} is also how a spreadsheet stores the date {day}"
    if not as_date.ids:
        return as_number._replace(note=sentences(as_number.note, f"{origin}, which no symbol turns into."))
    note = sentences(f"{origin}.", as_date.note)
    ids = list(dict.fromkeys([*as_date.ids, *as_number.ids]))
    return as_date._replace(note=note) if len(ids) == len(as_date.ids) else Answer("ambiguous", note, ids)

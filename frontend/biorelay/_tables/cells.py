"""The text of one cell: cleaned on the way in, guarded on the way out."""

import re
import unicodedata
from collections.abc import Iterable

from biorelay_contracts.biology import MONTH_NAMES

CellValue = str | int | float | None

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\ufeff"))
_HYPHENS = dict.fromkeys(map(ord, "\u2010\u2011"), "-")
_REPAIRS = _INVISIBLE | _HYPHENS
_FORCED_TEXT = re.compile(r"""="([^"]*)"|'([^']+)""")
# "2.000" may mean two thousand, so it is left alone.
_WHOLE_NUMBER = re.compile(r"(?![0-9]{1,3}[.,]000$)([0-9]+)[.,]0+")

_LOCANT = r"(?:\d{1,2}[a-zA-Z]?|[NOSRZEopmαβγ]|alpha|beta)['′]*"
COMMAS_IN_A_NAME = re.compile(
    rf"(?<![\w.])(?:{_LOCANT},){{1,12}}{_LOCANT}[)\]]?-(?=[^\W\d]|[(\[]|\d+[-,H])|InChI=[\w/,;()+*?.=-]+"
)
"""`2,4-D`, `N,N-dimethyl`, `(2R,3S)-` and InChIs."""

_MONTH = f"(?:{'|'.join(MONTH_NAMES)})"  # Spreadsheets in other languages convert AGO2 and MEI1.
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH_NUMBER = r"(?:0?[1-9]|1[0-2])"
_YEAR = r"(?:19\d\d|[2-9]\d{3})"
_CONVERTED = re.compile(
    rf"""
      {_MONTH} [-/. ]* \d{{1,4}} (?: [-/, ]+ \d{{2,4}} )?
    | \d{{1,2}} [-/. ]* {_MONTH} (?: [-/. ]* \d{{2,4}} )?
    | {_DAY} [-/] \d{{1,2}} | {_MONTH_NUMBER} [-/] {_YEAR} | {_YEAR} [-/] {_MONTH_NUMBER}
    | (?: {_YEAR} [-/.] {_MONTH_NUMBER} [-/.] {_DAY} | {_DAY} [-/.] {_DAY} [-/.] \d{{1,4}} )
      (?: [ T] \d\d?:[\d:.]+ )?
    | \d{{2,5}} - {_MONTH_NUMBER} - {_DAY}  # LibreOffice takes the CAS number 108-05-4 for a day of the year 108.
    | \d+ : \d\d? (?: :\d\d? )? (?: [ ]?[ap]m )? | \d\d? [ ] [ap]m?
    | \d+ (?: \.\d+ )? e \d+ | 0\d+ | \d{{12,}} | [\d.]+ % | \( [\d.]+ \)
    | true | false
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:[eE][-+][0-9]+)?")
_FORMULA_STARTS = "=+-@＝＋－＠"
_NEEDS_QUOTES = re.compile(rf'["\r\n]|[,;\t] *[{re.escape(_FORMULA_STARTS)}]')


def tidy(text: str) -> str:
    """Drop invisible characters, and reduce white space of any kind to single inner spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_REPAIRS))
    return " ".join(text.split())


def clean_text(text: str) -> str:
    """What a cell means as an identifier: tidy, `2244` for `2244.0`, `SEPT9` for `'SEPT9` or `="SEPT9"`."""
    text = tidy(text)
    if forced := _FORCED_TEXT.fullmatch(text):
        text = (forced[1] or forced[2] or "").strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would turn into a formula, date or other value."""
    bare = text.strip()
    is_formula = bare.startswith(tuple(_FORMULA_STARTS)) and bare != "-" and not _NEGATIVE_NUMBER.fullmatch(bare)
    return f"'{text}" if is_formula or _CONVERTED.fullmatch(bare) else text


def delimited_line(cells: Iterable[str], delimiter: str) -> str:
    """One line of CSV or TSV, without its line end.

    Unlike `csv.writer` it also quotes a cell such as `a;=1`, since a spreadsheet that is set to another
    delimiter would split it there and find a formula.
    """
    return delimiter.join(
        '"' + cell.replace('"', '""') + '"' if delimiter in cell or _NEEDS_QUOTES.search(cell) else cell
        for cell in cells
    )

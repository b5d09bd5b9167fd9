"""Boolean queries over a small index, for the sources that can be searched."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Document = Mapping[str, Iterable[str]]

OPERATORS = ("AND", "OR", "NOT", "(", ")")

_MAX_DEPTH = 100
_WORD = re.compile(r"\w+")
_LUCENE_TOKEN = re.compile(
    r'(?:(?P<field>\w+):)?(?:"(?P<quoted>(?:\\.|[^"\\])*)"|(?P<bare>(?:\\.|[^\s()"\\])++)(?<!:)|(?P<open>\())|\S'
)


class QueryError(Exception):
    """The operators and terms do not form a query."""


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Index(Generic[Key]):
    """A search index of documents.

    Text fields match words and phrases, the others whole values. Case is ignored, and `*` ends a prefix.
    """

    def __init__(self, documents: Mapping[Key, Document], text_fields: Collection[str]) -> None:
        self._documents = documents
        self._text_fields = text_fields
        self._postings: dict[str, dict[str, set[Key]]] = {}

    def find(self, field: str, text: str) -> set[Key]:
        postings = self._postings_of(field)
        if text.endswith("*"):
            prefix = text.rstrip("*").lower()
            return {key for term, keys in postings.items() if term.startswith(prefix) for key in keys}
        if field not in self._text_fields:
            return set(postings.get(text.lower(), ()))
        phrase = words(text)
        rarest = min((postings.get(word, set()) for word in phrase), key=len, default=set())
        return {key for key in rarest if len(phrase) == 1 or self._has_phrase(key, field, phrase)}

    def _has_phrase(self, key: Key, field: str, phrase: list[str]) -> bool:
        wanted = f" {' '.join(phrase)} "
        return any(wanted in f" {' '.join(words(value))} " for value in self._documents[key][field])

    def _postings_of(self, field: str) -> dict[str, set[Key]]:
        if field not in self._postings:
            postings = self._postings[field] = defaultdict(set)
            for key, document in self._documents.items():
                for value in filter(None, document.get(field, ())):
                    for term in words(value) if field in self._text_fields else [value.lower()]:
                        postings[term].add(key)
        return self._postings[field]


def evaluate(tokens: Sequence[str | set[Key]], *, left_to_right: bool) -> set[Key]:
    """Combine the hits of terms by the operators between them. No operator means AND.

    Entrez reads from left to right; elsewhere AND and NOT bind more tightly than OR.
    """
    pending = list(reversed(tokens))
    hits = _expression(pending, left_to_right, depth=0)
    if pending:
        raise QueryError("unbalanced parentheses")
    return hits


def _expression(pending: list[str | set[Key]], left_to_right: bool, depth: int) -> set[Key]:
    settled: set[Key] = set()
    current = _operand(pending, left_to_right, depth)
    while pending and pending[-1] != ")":
        operator = pending.pop() if pending[-1] in ("AND", "OR", "NOT") else "AND"
        if operator == "AND" and pending[-1:] == ["NOT"]:
            operator = pending.pop()
        operand = _operand(pending, left_to_right, depth)
        if operator == "AND":
            current &= operand
        elif operator == "NOT":
            current -= operand
        elif left_to_right:
            current |= operand
        else:
            settled |= current
            current = operand
    return settled | current


def _operand(pending: list[str | set[Key]], left_to_right: bool, depth: int) -> set[Key]:
    token = pending.pop() if pending else ""
    if isinstance(token, set):
        return set(token)
    if token != "(":
        raise QueryError("a term is missing")
    if depth == _MAX_DEPTH:
        raise QueryError("parentheses are nested too deeply")
    hits = _expression(pending, left_to_right, depth + 1)
    if not pending:
        raise QueryError("unbalanced parentheses")
    pending.pop()
    return hits


def unquote_lucene(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text.removeprefix('"').removesuffix('"'))


def search_lucene(query: str, find: Callable[[str, str], set[Key]], default_field: str) -> set[Key]:
    """The hits of a query in UniProt's and HGNC's syntax: `field:value`, quotes, escapes and operators.

    It asks `find(field, text)` for each term's hits.
    """
    tokens: list[str | set[Key]] = []
    fields = [default_field]  # In `gene:(a OR b)` the field holds until the parenthesis closes.
    for token in _LUCENE_TOKEN.finditer(query):
        field = token["field"] or fields[-1]
        if token["open"]:
            fields.append(field)
            tokens.append("(")
        elif token[0] in OPERATORS:
            tokens.append(token[0])
            if token[0] == ")" and len(fields) > 1:
                fields.pop()
        elif token["bare"] or token["quoted"]:
            tokens.append(find(field, unquote_lucene(token["bare"] or token[0].partition('"')[2])))
        else:
            raise QueryError(f"unexpected {token[0]}")
    return evaluate(tokens, left_to_right=False)

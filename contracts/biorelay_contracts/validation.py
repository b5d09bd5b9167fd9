"""From the bytes of a request to its model, or to an error that says what to change."""

import difflib
import json
import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json

from biorelay_contracts.errors import BiorelayError, InvalidArgumentError, Reason, excerpt
from biorelay_contracts.requests import MAX_REQUEST_BYTES, Request
from biorelay_contracts.wording import did_you_mean, sentences

RequestT = TypeVar("RequestT", bound=Request)

_SYNONYMS = (
    {"organism", "species", "taxon", "taxon_id", "taxid", "tax_id"},
    {"limit", "page_size", "size", "count", "max_results", "num_results", "per_page", "top_k", "retmax"},
    {"cursor", "offset", "page", "page_token", "retstart"},
    {"required_score", "score", "min_score", "threshold"},
    {"chembl_id", "compound", "compound_id", "drug", "drug_id", "molecule", "molecule_id"},
    {"uniprot_id", "protein", "protein_id", "accession"},
    {"condition", "disease"},
    {"intervention", "drug", "treatment"},
    {"sort", "order", "order_by"},
    {"assembly", "build", "genome", "genome_build", "genome_version", "reference", "reference_genome"},
    {"classification", "significance", "clinical_significance", "pathogenicity"},
    {"location", "city", "country", "site"},
    {"pmid", "pmids", "article_id", "doi", "dois"},
    {"query", "q", "term", "text", "keyword", "keywords"},
)
"""Names that other APIs give to one argument. Their spelling is too far apart for a typo."""
_TYPO_SIMILARITY = 0.75
"""That of `slmi` and `slim`. Unrelated words come close below it, such as `action` and `location`."""

_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_parsing_size": "a whole number with fewer digits",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list",
    "literal_error": "{expected}",
    "enum": "{expected}",
    "greater_than": "more than {gt:,}",
    "greater_than_equal": "at least {ge:,}",
    "less_than": "less than {lt:,}",
    "less_than_equal": "at most {le:,}",
    "string_pattern_mismatch": "text of the form {pattern}",
    "value_error": "{error}",
}
"""What an argument must be, by the type of pydantic's error. A field's own validator raises ValueError with this."""


def check_size(body: bytes, model: type[Request] = Request) -> None:
    """Refuse a request that is too large for one message."""
    if len(body) > MAX_REQUEST_BYTES:
        raise InvalidArgumentError(
            f"A request takes at most {MAX_REQUEST_BYTES:,} bytes; you sent {len(body):,}.",
            model.large_request_hint,
            reason=Reason.TOO_LARGE,
        )


def parse_request(model: type[RequestT], body: bytes) -> RequestT:
    """The request that a JSON body holds. Raises a `BiorelayError` about the first thing that is wrong."""
    arguments = decode_arguments(body, model)
    known = model.model_fields
    if unknown := [name for name in arguments if name not in known]:
        raise unknown_argument(model, unknown[0], arguments, model.arguments())
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        raise _explain(model, error.errors()[0]) from None


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that another most likely means: as a synonym, as a typo, or with a word more or less."""
    words = _words(name)
    spelt = {each: _words(each) for each in known}
    if same := next((each for each, own in spelt.items() if words and own == words), None):
        return same
    synonyms = {each for names in _SYNONYMS if "_".join(words) in names for each in names}
    if synonym := next((each for each, own in spelt.items() if "_".join(own) in synonyms), None):
        return synonym
    likeness = {each: _likeness(words, own) for each, own in spelt.items()}
    if typos := [each for each in spelt if likeness[each] >= _TYPO_SIMILARITY]:
        return max(typos, key=likeness.__getitem__)
    overlaps = [each for each, own in spelt.items() if _one_contains_the_other(words, own)]
    return overlaps[0] if len(overlaps) == 1 else None


def _likeness(given: list[str], known: list[str]) -> float:
    """How alike two names are, from 0 to 1, in the words that they do not share. A common `get_` says nothing."""
    own = "".join(word for word in given if word not in known)
    other = "".join(word for word in known if word not in given)
    return difflib.SequenceMatcher(None, own, other).ratio()


def _one_contains_the_other(given: list[str], known: list[str]) -> bool:
    """Whether one name has all the other's words, or the given one is the known one cut short."""
    is_cut_short = len(start := "".join(given)) > 2 and "".join(known).startswith(start)
    return is_cut_short or (bool(given and known) and (set(given) <= set(known) or set(known) <= set(given)))


def unknown_name_hint(noun: str, name: str, known: Collection[str]) -> str:
    """The hint for an unknown name: the one that was probably meant, or else all that there are."""
    return did_you_mean(closest(name, known)) or f"The {noun}s are: {', '.join(known)}."


def unknown_argument(
    model: type[Request], name: str, arguments: Mapping[str, Any], known: Collection[str]
) -> InvalidArgumentError:
    """The error for an argument that the operation does not have. An interface may add to the `known` ones."""
    return InvalidArgumentError(
        f"This operation has no argument {excerpt(name)!r}.",
        sentences(_argument_advice(model, name, arguments, known), f"The arguments are: {', '.join(known)}."),
        invalid_input=name,
    )


def _argument_advice(model: type[Request], name: str, arguments: Mapping[str, Any], known: Collection[str]) -> str:
    """What to give in place of an unknown argument. It is tried first, so as not to suggest what is then refused."""
    value = arguments[name]
    others = {each: given for each, given in arguments.items() if each in model.model_fields}
    unused = [each for each in known if each not in arguments]
    if str(value).lower() == "true" and (choice := _having_the_choice(model, name, others, unused)):
        return did_you_mean(f"{choice}={name}")
    missing = (each for each, field in model.model_fields.items() if field.is_required() and each in unused)
    meant = closest(name, unused) or next(missing, None)
    if meant in model.model_fields and (error := refusal(model, meant, others | {meant: value})):
        return f"`{meant}` comes closest, but not with this value. {error.error.message} {error.error.recovery_hint}"
    return did_you_mean(meant)


def _having_the_choice(model: type[Request], word: str, others: dict[str, Any], unused: list[str]) -> str | None:
    """The argument that has the word among its few choices, as `status` has `recruiting`."""
    for name in filter(model.model_fields.__contains__, unused):
        if not refusal(model, name, others | {name: word}) and refusal(model, name, others | {name: f"no {word}"}):
            return name
    return None


def refusal(model: type[Request], name: str, arguments: Mapping[str, Any]) -> BiorelayError | None:
    """The error that an argument's value gets among these arguments, or None. Missing arguments do not count."""
    try:
        model.model_validate(arguments)
    except ValidationError as error:
        return next((_explain(model, each) for each in error.errors() if each["loc"][:1] == (name,)), None)
    except BiorelayError as error:
        return error
    return None


def _words(name: str) -> list[str]:
    """The words of a name in snake_case, kebab-case or camelCase."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", excerpt(name))]


def decode_arguments(body: bytes, model: type[Request] = Request) -> dict[str, Any]:
    """The JSON object that a request's body must be."""
    check_size(body, model)
    hint = 'Send the arguments as one flat JSON object, such as {"query": "aspirin"}.'
    try:
        arguments = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidArgumentError(f"The request is not valid JSON: {error}.", hint) from None
    if not isinstance(arguments, dict):
        raise InvalidArgumentError("The request is not a JSON object.", hint)
    return arguments


def _explain(model: type[Request], problem: ErrorDetails) -> InvalidArgumentError:
    """One of pydantic's errors in words for the caller."""
    if not problem["loc"]:  # From a validator of the whole request, which raises a whole sentence.
        return InvalidArgumentError(str(problem["ctx"]["error"]), "Correct the arguments and ask again.")
    name = str(problem["loc"][0])
    match problem["type"]:
        case "missing":
            meaning = (model.model_fields[name].description or "").removesuffix(".")
            return InvalidArgumentError(f"`{name}` is required.", f"Add `{name}` ({meaning}) and ask again.")
        case "too_long" | "string_too_long":
            message, hint = _too_long(model, problem)
        case "too_short" | "string_too_short":
            message, hint = _too_short(problem)
        case _:
            message, hint = _wrong_value(problem), f"Correct `{name}` and ask again."
            if not model.model_fields[name].is_required():
                hint = f"Correct `{name}`, or leave it out for the default."
    return InvalidArgumentError(message, hint, invalid_input=problem["input"])


def _too_long(model: type[Request], problem: ErrorDetails) -> tuple[str, str]:
    value, limit = problem["input"], problem["ctx"]["max_length"]
    if isinstance(value, list):
        hint = model.long_list_hint.format(limit=limit, parts=math.ceil(len(value) / limit))
        return f"{_place(problem)} takes at most {limit:,} items; you sent {len(value):,}.", hint
    message = f"{_place(problem)} takes at most {limit:,} characters; you sent {len(str(value)):,}."
    return message, "Shorten it and ask again."


def _too_short(problem: ErrorDetails) -> tuple[str, str]:
    least = problem["ctx"]["min_length"]
    if least == 1:
        return f"{_place(problem)} is empty.", "Give it a value and ask again."
    unit = "items" if isinstance(problem["input"], list) else "characters"
    return f"{_place(problem)} needs at least {least:,} {unit}.", "Add to it and ask again."


def _wrong_value(problem: ErrorDetails) -> str:
    sent = excerpt(json.dumps(problem["input"], ensure_ascii=False), 60)
    if expected := _EXPECTED.get(problem["type"]):
        return f"{_place(problem)} must be {expected.format_map(problem.get('ctx', {}))}; you sent {sent}."
    return f"{_place(problem)} cannot be {sent}. {problem['msg']}."


def _place(problem: ErrorDetails) -> str:
    """The argument, or its item, as the subject of a sentence."""
    name, *within = problem["loc"]
    return f"Item {within[0] + 1:,} of `{name}`" if within and isinstance(within[0], int) else f"`{name}`"

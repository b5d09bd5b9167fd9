from typing import get_args, get_origin

import pytest

from biorelay_jobs.annotate.fields import flatten_match
from biorelay_jobs.annotate.kinds import KINDS


def is_nested(annotation):
    return get_origin(annotation) in (list, dict) or any(map(is_nested, get_args(annotation)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_flattened_match_holds_only_single_values(kind):
    fields = KINDS[kind].candidate.model_fields
    match = {name: {"hgnc": ["HGNC:1"]} if is_nested(field.annotation) else "text" for name, field in fields.items()}
    assert {type(cell) for cell in flatten_match(match).values()} == {str}

"""Refusals as data, and in an interface's own words."""

import pytest

from biorelay_contracts.errors import AmbiguousQueryError
from biorelay_jobs.annotate.plan import Plan
from biorelay_jobs.annotate.table import AnnotateOptions
from biorelay_jobs.reading import TableOptions
from biorelay_jobs.refusals import OptionError, Refusal, reword
from biorelay_jobs.tables import TableError
from biorelay_workers.names.lists import organism_needed


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give --header-row 3 or --no-header.", "Give HEADER_ROW 3 or NO_HEADER."),
        ("Give -o a name, and say --as.", "Give OUTPUT a name, and say KIND."),
        ("The table's column '--sheet' isn't --column 1.", "The table's column '--sheet' isn't COLUMN 1."),
        ("Run `biorelay index add genes --organism mouse`.", "Run `biorelay index add genes --organism mouse`."),
        ("Name it with `organism` or --organism.", "Name it with ORGANISM."),
        ("Try 2-o-methyl or mac-roman.", "Try 2-o-methyl or mac-roman."),
    ],
)
def test_only_options_are_reworded(message, expected):
    assert reword(message, str.upper) == expected


def test_a_missing_column_offers_what_chooses_each_one(tmp_path):
    (path := tmp_path / "in.csv").write_text("gene,,x,x\nTP53,a,b,c\n")
    with pytest.raises(TableError) as raised, TableOptions(file=str(path)).open() as file:
        file.table("nope")
    refusal = Refusal.of(raised.value)
    assert (refusal.option, refusal.choices) == ("column", ["gene", "2", "3", "4"])
    assert "--" not in str(refusal.worded(str.upper))


def test_each_refusal_names_the_option_that_settles_it():
    options = AnnotateOptions(file="in.csv", kind="gene", output="out.csv", orthologs="yeti")
    with pytest.raises(OptionError) as raised:
        Plan("gene", fields=["colour"])
    assert Refusal.of(raised.value).option == "fields"
    assert Refusal.of(organism_needed("look odd", ["Kras"])).option == "organism"
    assert Refusal.of(AmbiguousQueryError("Unknown.", "Retry.", invalid_input="yeti"), options).option == "orthologs"
    assert Refusal.of(TableError("Row 1 is empty. Give another --header-row.")).option == "header_row"
    assert Refusal.of(TableError("The file is a PDF.")).option is None

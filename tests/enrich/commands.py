"""A small table of results, and the files of a run in the current folder."""

import csv
import json
import sys
from pathlib import Path

import pytest

HITS = ["TP53,2.5,1e-9", "ENSG00000135679.12,1.5,0.001", "p53,3,0.01", "KIT,-2,0.01", "ERBB1,-1,0.02"]
OTHERS = ["ATM,0.1,0.5", "CHEK2,4,NA", *(f"SIM{n},0.1,0.9" for n in range(1, 16))]
WHERE = ("--where", "padj<0.05")

needs_gseapy = pytest.mark.skipif(sys.version_info >= (3, 15), reason="GSEApy has no wheel for this Python")


def save(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return name


def result_rows():
    return list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))


def terms():
    return {(row["term"], row["direction"]) if "direction" in row else row["term"]: row for row in result_rows()}


def provenance():
    return json.loads(Path("out.csv.provenance.json").read_bytes())


def simulated(*numbers):
    """The symbols of some ranges of generated genes, both ends included."""
    return [f"SIM{n}" for first, last in numbers for n in range(first, last + 1)]


def gmt(name, **sets):
    return save(name, *("\t".join([term, "made up", *members]) for term, members in sets.items()))

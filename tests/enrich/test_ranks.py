import math
import random
from itertools import accumulate
from pathlib import Path

import pytest

from biorelay_workers.enrichment import ranks
from biorelay_workers.enrichment.ranks import Ranking
from tests.enrich.commands import gmt, needs_gseapy, provenance, result_rows, save, simulated

GENES = simulated((1, 300))
VALUES = [round((150.5 - place) / 20, 3) for place in range(300)]
SETS = {"TOP": GENES[:40:2], "BOTTOM": GENES[-48::3], "SPREAD": GENES[7::15], "SMALL": GENES[:14]}
ROWS = [f"{gene},{value}" for gene, value in zip(GENES, VALUES, strict=True)]


def running_sum(members):
    weight = sum(abs(value) for gene, value in zip(GENES, VALUES, strict=True) if gene in members)
    miss = -1 / (len(GENES) - len(members))
    return list(accumulate(abs(v) / weight if g in members else miss for g, v in zip(GENES, VALUES, strict=True)))


@needs_gseapy
def test_the_scores_are_the_running_sum_s_whatever_the_order_of_the_rows(enrich, offline, monkeypatch):
    offline("genes")
    monkeypatch.setattr(ranks, "SETS_AT_ONCE", 2)
    options = ("--rank", "stat", "--gene-sets", gmt("my.gmt", **SETS))
    ran = enrich(ROWS, *options, "--plot", "terms.svg", header="gene,stat")
    first = result_rows()
    by_term = {row["term"]: row for row in first}
    assert by_term.keys() == {"TOP", "BOTTOM", "SPREAD"}, ran.err
    for name, row in by_term.items():
        assert abs(float(row["es"])) == pytest.approx(max(map(abs, running_sum(SETS[name]))))
        assert row["set_size"] == str(len(SETS[name]))
    assert (by_term["TOP"]["direction"], by_term["TOP"]["genes"]) == ("up", "; ".join(SETS["TOP"]))
    assert float(by_term["BOTTOM"]["nes"]) < -1
    assert float(first[0]["fdr"]) == pytest.approx(3 * float(first[0]["p_value"]))
    assert float(by_term["SPREAD"]["fdr"]) > 0.05
    assert provenance()["ranking"]["software"].startswith("GSEApy 1.")
    assert "(NES)" in Path("terms.svg").read_text("utf-8")
    enrich(ROWS[::-1], *options, header="gene,stat")
    assert result_rows() == first


@needs_gseapy
@pytest.mark.parametrize("head", [[], ["# gene\tscore"], ["Gene\tlogFC"]])
def test_a_rnk_file_needs_only_the_gene_sets(enrich, biorelay, offline, head):
    offline("genes")
    save("in.rnk", *head, *(row.replace(",", "\t") for row in ROWS))
    ran = biorelay("enrich", "in.rnk", "--gene-sets", gmt("my.gmt", TOP=SETS["TOP"]), "-o", "out.csv")
    assert ran.status == 0, ran.err
    assert provenance()["hits"] == {"rows": 300, "matched": 300, "left_out": {}}


@needs_gseapy
def test_each_group_is_ranked_by_itself(enrich, offline):
    offline("genes")
    rows = [f"{gene},{sign * value},{sign}" for sign in (1, -1) for gene, value in zip(GENES, VALUES, strict=True)]
    options = ("--rank", "stat", "--by", "sign", "--gene-sets", gmt("my.gmt", TOP=SETS["TOP"]), "--plot", "terms.pdf")
    assert enrich(rows, *options, header="gene,stat,sign").status == 0
    assert [(row["group"], row["direction"]) for row in result_rows()] == [("1", "up"), ("-1", "down")]


def test_repeated_genes_infinite_values_and_ties():
    ties = [(f"T{n:02}", 0.0) for n in range(20)]
    rows = [("A", 1.0), ("A", 3.0), ("B", math.inf), ("C", -1.79769e308), ("D", -4.0), *ties]
    ranking = Ranking.of(rows)
    assert ranking.genes[:2] + ranking.genes[-2:] == ["B", "A", "D", "C"]
    assert ranking.values[:2] + ranking.values[-2:] == [4.04, 2, -4, -4.04]
    assert (ranking.repeated, ranking.infinite, ranking.tied) == (1, 2, 20)
    assert ranking.genes[2:-2] != sorted(ranking.genes[2:-2])
    assert Ranking.of(random.Random(1).sample(rows, len(rows))).genes == ranking.genes


def test_without_gseapy_the_extra_is_named(enrich, simulator, monkeypatch):
    monkeypatch.setattr(ranks.importlib.util, "find_spec", lambda name: None)
    ran = enrich(ROWS, "--rank", "stat", "--gene-sets", gmt("my.gmt", **SETS), header="gene,stat")
    assert (ran.status, simulator.requests()) == (2, [])
    assert "pip install gseapy" in ran.err

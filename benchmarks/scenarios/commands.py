"""The command line as on a laptop: no NATS, the workers in-process, SQLite as the store."""

import csv
import json
from statistics import median

from benchmarks import questions
from benchmarks.figures import Figure, Target
from benchmarks.processes import Finished, run_biorelay
from benchmarks.questions import expect
from benchmarks.rig import Rig, open_rig
from biorelay_simulator import generated

ROWS_PER_SYMBOL = 10


async def start_up(quick: bool) -> list[Figure]:
    runs = range(1 if quick else 5)
    call = ("call", "get_compound", f"pubchem_id={questions.compound_id(1)}", "--json")
    with open_rig() as rig:
        run_biorelay(rig.laptop_environment, *call)
        helps = [run_biorelay(rig.laptop_environment, "--help") for _ in runs]
        calls = [run_biorelay(rig.laptop_environment, *call) for _ in runs]
    for reply in (json.loads(each.output) for each in calls):
        expect((reply["inchikey"], reply["provenance"]["cached"]), (generated.inchikey(1), True))
    return [
        Figure("`biorelay --help`, p50", median(each.seconds for each in helps), "s", Target("at most", 0.3)),
        Figure("A cached `biorelay call`, p50", median(each.seconds for each in calls), "s", Target("at most", 1)),
    ]


async def annotate(quick: bool) -> list[Figure]:
    """Annotate three tables. The first fills the cache, so that the quota does not hide how the others scale."""
    symbols = 200 if quick else 20_000
    rows = symbols * ROWS_PER_SYMBOL
    with open_rig() as rig:
        uncached = _annotate(rig, rows=symbols, symbols=symbols)
        traffic = rig.simulator.traffic()
        small = _annotate(rig, rows=rows // 10, symbols=symbols // 10)
        large = _annotate(rig, rows=rows, symbols=symbols)
    return [
        Figure(f"`biorelay annotate` on {symbols:,} uncached gene symbols", uncached.seconds, "s", traffic=traffic),
        Figure("Their cost", traffic.requests, "requests", Target("at most", 250)),
        Figure(f"{rows // 10:,} text rows of {symbols // 10:,} cached symbols", small.seconds, "s"),
        Figure("Their peak memory", small.megabytes, "MB"),
        Figure(f"{rows:,} text rows of {symbols:,} cached symbols", large.seconds, "s"),
        Figure("Their peak memory", large.megabytes, "MB", Target("under", 300)),
        Figure("Growth in time", large.seconds / small.seconds, "times", Target("at most", 10)),
    ]


def _annotate(rig: Rig, rows: int, symbols: int) -> Finished:
    table, result = (rig.folder / f"{name}-{rows}-{symbols}.csv" for name in ("genes", "annotated"))
    numbers = [row % symbols + 1 for row in range(rows)]
    lines = (f"{generated.symbol(n)},sample {row},{n / 7:.4f},{1 / n:.3e}\n" for row, n in enumerate(numbers))
    table.write_text("gene,sample,fold_change,p_value\n" + "".join(lines), encoding="utf-8")
    finished = run_biorelay(rig.laptop_environment, "annotate", table, "--column", "gene", "--as", "gene", "-o", result)
    with result.open(encoding="utf-8-sig", newline="") as text:
        for row, n in zip(csv.DictReader(text), numbers, strict=True):
            found = row["gene"], row["biorelay_status"], row["biorelay_id"]
            expect(found, (generated.symbol(n), "ok", questions.gene_id(n)))
    return finished

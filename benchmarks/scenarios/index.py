"""The local index: building it, and annotating with it beside a pandas merge."""

import random
import sys
from statistics import median

from benchmarks.figures import Figure, Target
from benchmarks.gene_files import HUMAN_GENES, recorded_gene_files, write_gene_files
from benchmarks.processes import run_biorelay, run_command
from benchmarks.questions import expect
from benchmarks.string_files import HUMAN_LINKS, HUMAN_PROTEINS, write_string_files
from benchmarks.tables import GeneTable, read_rows
from benchmarks.testbed import open_testbed

PANDAS_MERGE = """
import sys
import pandas

table, gene_info, output = sys.argv[1:]
genes = pandas.read_csv(gene_info, sep="\\t", dtype=str, keep_default_na=False)
genes = genes.drop_duplicates("Symbol")[["Symbol", "GeneID", "description"]]
pandas.read_csv(table).merge(genes, "left", left_on="gene", right_on="Symbol").to_csv(output, index=False)
"""


async def genes(quick: bool) -> list[Figure]:
    """Build the human gene index, then annotate with it and merge with pandas in turns."""
    symbols, repeats = (200, 1) if quick else (20_000, 3)
    with open_testbed() as testbed:
        environment, merged = testbed.standalone_environment, testbed.folder / "merged.csv"
        recorded = None if quick else recorded_gene_files()
        files = recorded or write_gene_files(testbed.folder, symbols if quick else HUMAN_GENES)
        build = run_biorelay(environment, "index", "add", "genes", "--from", files.gene_info, files.hgnc)

        chosen = dict(random.Random(1).sample(sorted(files.genes().items()), symbols))
        table = GeneTable.write(testbed.folder / "genes.csv", chosen, symbols)
        merge = (sys.executable, "-c", PANDAS_MERGE, table.path, files.gene_info, merged)
        pairs = [
            (table.annotate(environment).seconds, run_command(environment, *merge).seconds) for _ in range(repeats)
        ]
        expect({row["gene"]: row["GeneID"] for row in read_rows(merged)}, chosen)
        traffic = testbed.simulator.traffic()
    ours, pandas = map(median, zip(*pairs, strict=True))
    return [
        Figure(f"Building the human gene index from {files.origin} files", build.seconds, "s", Target("under", 15)),
        Figure(f"`biorelay annotate` on {symbols:,} of their symbols, p50", ours, "s", traffic=traffic),
        Figure("Their cost", traffic.requests, "requests", Target("at most", 0)),
        Figure("A pandas merge of the same table with the gene_info file, p50", pandas, "s"),
        Figure("Time against pandas", ours / pandas, "times", Target("at most", 4, aim=1.5)),
    ]


async def string(quick: bool) -> list[Figure]:
    """Build a STRING index of the size of the human one."""
    proteins, links = (500, 20_000) if quick else (HUMAN_PROTEINS, HUMAN_LINKS)
    with open_testbed() as testbed:
        files = write_string_files(testbed.folder, proteins, links)
        build = run_biorelay(testbed.standalone_environment, "index", "add", "string", "--from", *files)
    return [
        Figure(f"Building a STRING index from {links:,} generated links", build.seconds, "s", Target("under", 300)),
        Figure("Its peak memory", build.megabytes, "MB", Target("under", 500)),
    ]

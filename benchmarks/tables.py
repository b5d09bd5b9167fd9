"""Tables of gene symbols: writing one, annotating it with a command, and checking the result."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import openpyxl

from benchmarks.processes import CommandResult, run_biorelay
from benchmarks.questions import expect


@dataclass(frozen=True)
class GeneTable:
    """A CSV file or a workbook whose column `gene` repeats some symbols, beside columns of measurements."""

    path: Path
    genes: Mapping[str, object]
    """The NCBI Gene number of each symbol."""
    rows: int

    @classmethod
    def write(cls, path: Path, genes: Mapping[str, object], rows: int, columns: int = 4) -> "GeneTable":
        table, samples = cls(path, genes, rows), range(1, columns)
        header = ["gene", *(f"sample_{sample}" for sample in samples)]
        lines = ([symbol, *(row * sample % 9_973 / 8 for sample in samples)] for row, symbol in table._symbols())
        write_rows(path, header, lines)
        return table

    def annotate(self, environment: Mapping[str, str]) -> CommandResult:
        """Run `biorelay annotate` on the table, and check every row of its result."""
        output = self.path.with_stem("annotated")
        output.unlink(missing_ok=True)
        result = run_biorelay(environment, "annotate", self.path, "--column", "gene", "--as", "gene", "-o", output)
        for row, (_, symbol) in zip(read_rows(output), self._symbols(), strict=True):
            found = row["gene"], row["biorelay_status"], row["biorelay_id"]
            expect(found, (symbol, "ok", f"NCBIGene:{self.genes[symbol]}"))
        return result

    def _symbols(self) -> Iterator[tuple[int, str]]:
        return enumerate(islice(cycle(self.genes), self.rows))


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file or a workbook, by the path's extension."""
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook(write_only=True)
        sheet = workbook.create_sheet()
        for row in (header, *rows):
            sheet.append(row)
        workbook.save(path)
    else:
        with path.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text).writerow(header)
            csv.writer(text).writerows(rows)


def read_rows(path: Path) -> Iterator[Mapping[str, object]]:
    """The rows of a CSV file or a workbook, by the names of their columns."""
    if path.suffix == ".xlsx":
        with closing(openpyxl.load_workbook(path, read_only=True)) as workbook:
            header, *rows = workbook.worksheets[0].values
        yield from (dict(zip(map(str, header), row, strict=False)) for row in rows)
    else:
        with path.open(encoding="utf-8-sig", newline="") as text:
            yield from csv.DictReader(text)

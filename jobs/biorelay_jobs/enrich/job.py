"""An enrichment: from a table of results to the files of its terms, and a summary."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

from biorelay_contracts.protocol import CallOptions
from biorelay_jobs.enrich.inputs import Inputs, read_inputs
from biorelay_jobs.enrich.methods import methods, title
from biorelay_jobs.enrich.options import EnrichOptions, check_plotted_terms, inches
from biorelay_jobs.enrich.report import Report
from biorelay_jobs.enrich.sources import JobSources
from biorelay_jobs.host import Host
from biorelay_jobs.provenance import write_provenance
from biorelay_jobs.tables import CellValue
from biorelay_jobs.tables.cells import LIST_SEPARATOR
from biorelay_jobs.tables.staging import StagedFiles
from biorelay_jobs.tables.writing import write_rows
from biorelay_workers.enrichment.analysis import Result, analyse
from biorelay_workers.enrichment.terms import Subset, Term

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from biorelay_jobs.enrich.network import HitNetwork

_COUNTED = ("p_value", "fdr", "fold_enrichment", "gene_count", "background_count")
_RANKED = ("es", "nes", "p_value", "fdr", "set_size")


@dataclass(frozen=True, repr=False)
class Summary:
    """What an enrichment found."""

    terms: list[Term]
    columns: Sequence[str]
    """Those of the result's table. Each is an attribute of a term."""
    list_sizes: dict[Subset, int]
    """The number of genes in each list that was tested."""
    file_categories: Sequence[str]
    """Those that are files of the user's."""
    title: str
    """What was tested, for a figure."""
    account: list[str]
    """What was tested against what, and what was left out, a line each."""
    warnings: list[str]
    methods: str
    """A sentence for the methods section of a paper."""
    network_size: tuple[int, int] | None
    """The numbers of proteins and edges, if a network was asked for."""

    def rows(self) -> list[Sequence[CellValue]]:
        """A row of `columns` for each term."""
        first_cells = attrgetter(*self.columns[:-2])
        return [(*first_cells(term), LIST_SEPARATOR.join(term.genes), term.theme) for term in self.terms]

    def figure(self, terms: int | None = None, size: str | None = None, title: str | None = None) -> "Figure":
        """The plot of the leading themes. The arguments are the options that start with `plot_`."""
        from biorelay_jobs.enrich.plot.drawing import draw  # Slow to import.

        check_plotted_terms(terms)
        heading = self.title if title is None else title
        return draw(self.terms, self.list_sizes, self.file_categories, heading, terms, inches(size))


def enrich(options: EnrichOptions, host: Host, call_options: CallOptions | None = None) -> Summary:
    """Test a table and write the result. Raises a `BiorelayError` or a `TableError`, and then writes nothing.

    `Refusal.of` tells which option settles such an error.
    """
    options.check()
    inputs = read_inputs(options, host.listener)
    if options.is_ranked:
        host.listener.note("Testing by rank, which can take a minute for thousands of sets.")
    sources = JobSources(host.workers, host.listener, call_options or CallOptions())
    result, network = host.run(partial(_ask, inputs, sources))
    report = Report(inputs, result)
    summary = Summary(
        terms=result.terms,
        columns=_columns(options),
        list_sizes={subset: len(ids) for subset, ids in result.lists.testable.items()},
        file_categories=[file.category for file in inputs.question.files],
        title=title(inputs, result),
        account=list(report.lines()),
        warnings=list(report.warnings()),
        methods=methods(inputs, result),
        network_size=(len(network.rows), len(network.network.interactions)) if network else None,
    )
    chosen = {name: value for name, value in asdict(options).items() if name != "file"}
    more = report.record() | {"methods": summary.methods}
    with options.outputs.staged() as staged:
        _write(inputs, summary, network, staged)
        write_provenance(options.outputs.result, "enrich", chosen, inputs.record, sources.uses, staged=staged, **more)
    return summary


async def _ask(inputs: Inputs, sources: JobSources) -> tuple[Result, "HitNetwork | None"]:
    result = await analyse(inputs.question, sources)
    if not inputs.options.network:
        return result, None
    from biorelay_jobs.enrich.network import fetch_network  # Slow to import.

    return result, await fetch_network(inputs, result, sources)


def _columns(options: EnrichOptions) -> list[str]:
    lists = ["group"] if options.by else []
    if options.direction or options.is_ranked:
        lists.append("direction")
    return [*lists, "category", "term", "description", *(_RANKED if options.is_ranked else _COUNTED), "genes", "theme"]


def _write(inputs: Inputs, summary: Summary, network: "HitNetwork | None", staged: StagedFiles) -> None:
    options = inputs.options
    if options.output:
        rows = [summary.columns, *summary.rows()]
        write_rows(options.output, rows, formula_guard=options.formula_guard, staged=staged)
    if options.plot:
        from biorelay_jobs.enrich.plot.drawing import save  # Slow to import.

        save(summary.figure(options.plot_terms, options.plot_size, options.plot_title), options.plot, staged)
    if options.network and network:
        with staged.create(options.network) as file:
            file.write(network.graphml(inputs.columns))

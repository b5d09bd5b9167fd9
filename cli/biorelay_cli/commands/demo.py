"""`biorelay demo`: a short tour, against the simulator unless the real sources are asked for."""

import argparse
import asyncio
import csv
import os
import shlex
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from importlib.resources import files
from pathlib import Path

from rich.console import Console

from biorelay._connection import Connection
from biorelay_cli.arguments import command_line
from biorelay_cli.asking import ask_through
from biorelay_cli.commands import enrich as enrich_command
from biorelay_cli.running import Terminal, job_options
from biorelay_cli.usage import FAILED
from biorelay_cli.views.messages import note
from biorelay_cli.views.tables import new_console, print_table, text
from biorelay_cli.views.terminal import print_content
from biorelay_contracts.catalogue import OPERATIONS, SOURCES
from biorelay_contracts.curies import PUBCHEM_COMPOUND
from biorelay_contracts.environment import Environment
from biorelay_contracts.errors import BiorelayError, EntityNotFoundError
from biorelay_contracts.organisms import HUMAN
from biorelay_contracts.protocol import CallOptions
from biorelay_contracts.replies import Json
from biorelay_contracts.wording import counted
from biorelay_jobs.enrich.job import enrich
from biorelay_jobs.enrich.options import EnrichOptions
from biorelay_simulator import Simulator, generated
from biorelay_workers.index.build import BuildFailed, Recipe, build_index
from biorelay_workers.kit.index import GENE_INDEX, IndexInfo
from biorelay_workers.runtime.settings import read_worker_settings

COMPOUND = "aspirin"
GENE = "PTGS2"
SYMBOLS = ["TP53", "MLL", "9-Sep"]
TRACED_DRUG = "PubChem:CID2244"
SIMULATED_BURST = [PUBCHEM_COMPOUND.of(generated.cid(number)) for number in range(1, 301)]
LIVE_BURST = [PUBCHEM_COMPOUND.of(cid) for cid in range(2201, 2251)]
ENRICH_ARGUMENTS = (
    "results.csv --column gene --where 'padj<0.05' --where 'abs(log2FoldChange)>=1' "
    "-o terms.csv --plot terms.png --network hits.graphml"
)
RESULTS = files(__package__) / "demo_results.csv"
"""The example's table. It lies here to be installed with the package, and examples/results.csv is a copy."""

_SIMULATED = (
    "This demo uses no network. It starts a simulator of the sources on this machine, with their quotas and a "
    "delay like theirs. The data are simulated: scores and papers are invented. `--live` asks the real sources."
)
_LIVE = "This demo asks the real sources, under your own quota and with your own cache."
_NEXT = "Next, `biorelay call --help` lists the operations, and `biorelay mcp` serves them to an AI agent."

EXAMPLES = ["biorelay demo"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--live", action="store_true", help="Ask the real sources, not the simulator.")


def run(options: argparse.Namespace) -> int:
    console = new_console()
    console.print(text(_LIVE if options.live else _SIMULATED, "yellow"))
    console.print(text("Replies are shortened here.", "dim"))
    try:
        if options.live:
            asyncio.run(Tour(Connection(ignore_server=True), console, LIVE_BURST).run())
        else:
            with _simulated_settings() as settings:
                asyncio.run(Tour(Connection(settings, inherit=False), console, SIMULATED_BURST).run())
                index = _build_gene_index(Environment(settings))
                asyncio.run(Tour(Connection(settings, inherit=False), console, ()).use_index(index))
                _enrich_a_table(Connection(settings, inherit=False), console)
    except (BiorelayError, BuildFailed) as error:
        note(f"biorelay: The demo stops here. {error}")
        return FAILED
    console.print(text(f"\n{_NEXT}", "dim"))
    return 0


@contextmanager
def _simulated_settings() -> Iterator[dict[str, str]]:
    """Settings for a simulator, with a temporary store and index so that no simulated record gets into the user's."""
    with (
        Simulator() as simulator,
        tempfile.TemporaryDirectory(prefix="biorelay-demo-") as folder,
        _without_proxy(),
    ):
        store = {"BIORELAY_STORE_URL": f"sqlite:///{Path(folder, 'store.sqlite3')}"}
        yield simulator.environment | store | {"BIORELAY_INDEX_DIR": folder}


def _enrich_a_table(connection: Connection, console: Console) -> None:
    """Run `biorelay enrich` on the example's table in a temporary folder, and show its terms."""
    _heading(console, "From a table of results to enriched terms, a plot and a network")
    console.print(text(f"$ biorelay enrich {ENRICH_ARGUMENTS}", "bold"), soft_wrap=True)
    parser = argparse.ArgumentParser()
    enrich_command.add_arguments(parser)
    options = job_options(EnrichOptions, parser.parse_args(shlex.split(ENRICH_ARGUMENTS)))
    with tempfile.TemporaryDirectory(prefix="biorelay-demo-") as folder, chdir(folder):
        Path(options.file).write_bytes(RESULTS.read_bytes())
        enrich_command.show(enrich(options, Terminal(connection).host), options)
        terms = list(csv.DictReader(Path(str(options.output)).read_text("utf-8-sig").splitlines()))
    shown = ("category", "description", "fdr", "fold_enrichment", "gene_count")
    print_table(console, [{name: term[name] for name in shown} for term in terms])
    console.print(text("The table is examples/results.csv. The simulator knows only a few of its genes.", "dim"))
    console.print(text("The demo keeps none of these files.", "dim"))


def _heading(console: Console, title: str) -> None:
    console.print()
    console.rule(text(title, "bold magenta"), align="left", style="dim")


def _build_gene_index(environment: Environment) -> IndexInfo:
    settings = read_worker_settings(environment)
    return build_index(Recipe.of(settings.services, GENE_INDEX, HUMAN), settings, (), lambda label, done, total: None)


@contextmanager
def _without_proxy() -> Iterator[None]:
    """Take the user's proxy and certificates out of the process's environment, where httpx would find them."""
    saved = dict(os.environ)
    for name in saved:
        if name.startswith("SSL_CERT_") or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ["NO_PROXY"] = "*"  # Or Windows and macOS would supply the system's proxy.
    try:
        yield
    finally:
        del os.environ["NO_PROXY"]
        os.environ.update(saved)


class Tour:
    """The demo's steps. Each passes on an identifier that the step before it found, as a user would."""

    def __init__(self, connection: Connection, console: Console, burst: Sequence[str]) -> None:
        """`burst` lists the compounds to ask for all at once."""
        self._connection = connection
        self._ask = ask_through(connection, CallOptions(timeout=60))
        self._console = console
        self._burst = burst

    async def run(self) -> None:
        async with self._connection:
            await self._follow_a_compound()
            with self._step(f"{len(self._burst)} separate lookups at once share their requests"):
                await self._ask_all_at_once()
            with self._step("The same again, from the cache"):
                await self._ask_all_at_once()
            self._show_requests()
            with self._step("All in one call: a drug, its targets, their partners and the papers"):
                await self._show("trace_drug", ["drug", "targets", "papers"], id=TRACED_DRUG, partners=3, papers=1)

    async def use_index(self, index: IndexInfo) -> None:
        async with self._connection:
            with self._step("With a local index, genes need no request"):
                self._console.print(text(f"$ biorelay index add {index.arguments}", "bold"))
                self._console.print(text(f"Built the index {index.title}: {index.version}."))
                await self._show("match_genes", ["input", "status", "matches", "note"], symbols=SYMBOLS)

    async def _follow_a_compound(self) -> None:
        with self._step("From a name to a compound"):
            compound = await self._find("search_compounds", query=COMPOUND)
            shown = ["id", "name", "molecular_formula", "molecular_weight", "canonical_smiles", "cross_references"]
            await self._show("get_compound", shown, pubchem_id=compound)
        with self._step("The gene of an enzyme that it blocks"):
            gene = await self._find("search_genes", query=GENE, organism="human", page_size=3)
            await self._show("get_gene", ["id", "symbol", "name", "map_location", "cross_references"], entrez_id=gene)
        with self._step("Its protein's partners"):
            protein = await self._find("search_proteins", query=GENE)
            shown = ["string_id_b", "preferred_name_b", "score"]
            await self._show("get_interactions", shown, string_id=protein, limit=5)
        with self._step("Its papers"):
            papers = await self._show("get_pubmed_links", [], entrez_id=gene, limit=3)
            await self._show("get_articles", ["pmid", "year", "title"], pmids=papers["items"], slim=True)

    @contextmanager
    def _step(self, title: str) -> Iterator[None]:
        """Print a heading before the block, and after it the time and, where they are known, the requests it took."""
        _heading(self._console, title)
        before, began = self._connection.requests_by_source(), time.monotonic()
        yield
        after, cost = self._connection.requests_by_source(), f"{time.monotonic() - began:.1f} s"
        if before is not None and after is not None:
            cost = f"{counted((after - before).total(), 'request')}, {cost}"
        self._console.print(text(cost, "green"))

    async def _find(self, name: str, **arguments: object) -> str:
        """Show a search, and return the id of its first hit."""
        page = await self._show(name, ["id", "symbol", "name", "preferred_name", "molecular_formula"], **arguments)
        if not page["items"]:
            raise EntityNotFoundError(f"{name} found nothing.", "Run `biorelay doctor`: the source may have changed.")
        return str(page["items"][0]["id"])

    async def _show(self, name: str, shown: Sequence[str], **arguments: object) -> Json:
        """Print a call as it would be typed and the `shown` fields of its reply, and return the whole reply."""
        operation = OPERATIONS[name]
        self._console.print(text(f"$ {command_line(operation, arguments)}", "bold"), soft_wrap=True)
        reply = await self._ask(operation, arguments)
        print_content(self._console, operation, _abridged(reply, shown))
        return reply

    async def _ask_all_at_once(self) -> None:
        found = await asyncio.gather(*map(self._is_found, self._burst))
        self._console.print(f"{len(found)} calls of get_compound gave {counted(sum(found), 'full record')}.")

    async def _is_found(self, curie: str) -> bool:
        try:
            await self._ask(OPERATIONS["get_compound"], {"pubchem_id": curie})
        except EntityNotFoundError:
            return False
        return True

    def _show_requests(self) -> None:
        _heading(self._console, "Requests spent so far")
        requests = self._connection.requests_by_source()
        if requests is None:
            self._console.print("The fleet's workers send the requests. `biorelay status` shows their work.")
        elif spent := +requests:
            print_table(self._console, [{"source": SOURCES[name].title, "requests": spent[name]} for name in spent])
        else:
            self._console.print("No request was needed, because every answer was in the cache.")


def _abridged(reply: Json, shown: Sequence[str]) -> Json:
    """The reply with only the `shown` fields, its own or its rows', and its warnings."""
    abridged = {name: reply[name] for name in (*shown, "warnings") if name in reply}
    for field in reply.keys() & {"items", "interactions"}:
        abridged[field] = [_abridged(item, shown) if isinstance(item, dict) else item for item in reply[field]]
    return abridged

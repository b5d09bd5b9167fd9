"""Has a release write one of everything that users store, from its own simulator's data.

    CHECKOUT/.venv/bin/python -m tests.upgrade.record VERSION

That Python holds the release, as after `scripts/demo` in its checkout. The files go to `stored/VERSION`, with a
`manifest.json` that says how they were made. They never change afterwards.
"""

import asyncio
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import redis

from biorelay import Client
from biorelay_contracts.catalogue import OPERATIONS
from biorelay_simulator import Fault, Simulator, generated
from biorelay_workers.registry import find_services
from tests.support.servers import Process, program, redis_server, wait_until
from tests.support.string_rows import edge_row
from tests.upgrade.detour import detour_to

TP53 = "STRING:9606.ENSP00000269305"
MODULE = [f"STRING:{generated.string_id(number)}" for number in range(1, 6)]
SIMULATED_DISEASE = "MONDO_9000000"
SYMBOLS = [generated.symbol(number) for number in range(1, 6)]

# These take every paged operation to its second page, and fill the cache. A lookup that they miss is reported.
CALLS = [
    ("get_interactions", {"string_id": "STRING:9606.HUB", "limit": 500}),  # First, to take the injected replies.
    ("search_compounds", {"query": "simulin", "broad": True, "page_size": 2}),
    ("search_structures", {"structure": "c1ccccc1", "match": "substructure", "page_size": 1}),
    ("get_interactions", {"string_id": TP53, "limit": 2}),
    ("get_network", {"string_ids": MODULE, "limit": 2}),
    ("get_enrichment", {"string_ids": MODULE, "page_size": 1}),
    ("enrich_genes", {"genes": SYMBOLS, "page_size": 1}),
    ("enrich_genes", {"genes": SYMBOLS, "organism": "human", "page_size": 1}),
    ("search_genes", {"query": "simulin", "organism": "human", "page_size": 2}),
    ("get_pubmed_links", {"entrez_id": "NCBIGene:7157", "limit": 1}),
    ("search_articles", {"query": "simulome", "page_size": 1}),
    ("search_uniprot", {"query": "simulin", "page_size": 1}),
    ("resolve_gene_symbol", {"query": "CAP2", "page_size": 1}),
    ("search_drugs", {"query": "imatinib", "page_size": 1}),
    ("get_target_drugs", {"uniprot_id": f"UniProtKB:{generated.accession(900_001)}", "page_size": 1}),
    ("get_activities", {"chembl_id": "CHEMBL:941", "page_size": 1}),
    ("get_related_articles", {"pmid": "89000010", "relation": "similar", "page_size": 1}),
    ("get_full_text", {"article_id": "PMC9056519", "max_chars": 200}),
    ("search_variants", {"gene": "BRAF", "page_size": 1}),
    ("search_trials", {"condition": "melanoma", "page_size": 1}),
    ("search_diseases", {"query": "melanoma", "page_size": 1}),
    ("get_associations", {"disease_id": SIMULATED_DISEASE, "page_size": 1}),
    ("get_drug_candidates", {"gene_id": "HGNC:6407", "page_size": 1}),
    ("get_drug_candidates", {"disease_id": SIMULATED_DISEASE, "page_size": 1}),
    ("search_pathways", {"query": "apoptosis", "page_size": 1}),
    ("search_pathways", {"uniprot_id": "UniProtKB:P04637", "page_size": 1}),
    ("search_diseases", {"query": "MONDO:0005105"}),
    ("get_associations", {"gene_id": "ENSEMBL:ENSG00000157764"}),
    ("get_associations", {"gene_id": "ENSEMBL:ENSG00000157764", "disease_id": "MONDO:0005105"}),
    ("get_trial", {"nct_id": "ClinicalTrials:NCT02576665", "slim": True}),
    ("get_protein", {"uniprot_id": "UniProtKB:P04637", "include_annotations": True}),
    ("search_compounds", {"query": "asprin"}),
    ("match_compounds", {"values": ["caffeine", "no such thing"]}),
    ("match_genes", {"symbols": ["NOSUCH1"]}),
    ("match_genes", {"symbols": ["NCBIGene:7157"], "organism": "mouse"}),
    ("get_protein", {"uniprot_id": "UniProtKB:P04637-2"}),
    ("match_uniprot", {"values": ["P01118", "P02023"]}),
    ("search_uniprot", {"query": "katG", "organism": "Mycobacterium tuberculosis H37Rv"}),
    *((name, dict(each.example.arguments)) for name, each in OPERATIONS.items() if "cursor" not in each.arguments),
]
CALLS_WITH_REDIS = [
    ("get_compound", {"pubchem_id": "PubChem:CID2244"}),
    ("get_gene", {"entrez_id": "NCBIGene:7157"}),
    ("match_compounds", {"values": ["caffeine", "no such thing"]}),
]
INPUTS = {
    "genes.csv": "gene,score\nTP53,1.50\nBRCA1,007\n9-Sep,-2\nNOSUCH1,\n",
    "compounds.csv": "compound,shelf\nwater,A\nacetonitrile,B\nno such thing,C\n",
}


def biorelay(command):
    return subprocess.check_output([program("biorelay"), *shlex.split(command)], text=True)


async def last_pages(calls):
    """Each call with its reply. Where there is a second page, it stands for the call, as it also holds a cursor."""
    exchanges = []
    async with Client(timeout=120) as client:
        for name, arguments in calls:
            if name not in OPERATIONS or arguments.keys() - OPERATIONS[name].arguments.keys():
                continue  # Newer than this release.
            reply = json.loads((await getattr(client, name)(**arguments)).encode())
            if cursor := reply.get("pagination", {}).get("cursor"):
                arguments = arguments | {"cursor": cursor}
                reply = json.loads((await getattr(client, name)(**arguments)).encode())
            exchanges.append({"operation": name, "arguments": arguments, "reply": reply})
    return exchanges


def write_json(name, content):
    Path(name).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


def record_exchanges(name, calls):
    lines = [json.dumps(exchange) + "\n" for exchange in asyncio.run(last_pages(calls))]
    Path(name).write_text("".join(lines), encoding="utf-8")


def record_sqlite(simulator):
    # Only a protein with more than 500 partners needs the lookup `all_partners`, and the simulator has none.
    partners = json.dumps([edge_row("HUB", f"P{number}", 0.9) for number in range(501)])
    simulator.inject("string", Fault(count=2, status=200, body=partners, path="interaction_partners"))
    os.environ["BIORELAY_STORE_URL"] = f"sqlite:///{Path.cwd() / 'store.sqlite3'}"
    record_exchanges("sqlite-calls.jsonl", CALLS)
    del os.environ["BIORELAY_STORE_URL"]
    stored = Path("store.sqlite3").read_bytes()
    for source, service in find_services().items():
        for lookup in service.whole.lookups:
            if f"{source}:{lookup.name}:".encode() not in stored:
                print(f"The store has no entry of {source}'s lookup {lookup.name}.")


def record_redis():
    with redis_server() as server, redis.Redis.from_url(server.url, decode_responses=True) as database:
        os.environ["BIORELAY_STORE_URL"] = server.url
        record_exchanges("redis-calls.jsonl", CALLS_WITH_REDIS)
        del os.environ["BIORELAY_STORE_URL"]
        readers = {
            "string": database.get,
            "hash": database.hgetall,
            "zset": lambda key: dict(database.zrange(key, 0, -1, withscores=True)),
        }
        types = {key: database.type(key) for key in sorted(database.keys())}
        write_json("redis.json", {key: {"type": kind, "value": readers[kind](key)} for key, kind in types.items()})


def interrupt(simulator, command, source, last_request):
    """Press Ctrl-C when a job's last step begins, so that its journal holds the steps before."""
    simulator.reset()
    simulator.inject(source, Fault(count=99, mode="hang", path=last_request))
    with Process("biorelay", *shlex.split(command)) as job:
        wait_until(lambda: any(last_request in each.path for each in simulator.requests()), "the last step", 60)
        job.popen.send_signal(signal.SIGINT)
        assert job.popen.wait(30) == 130
    simulator.reset()
    return command


def record_jobs(simulator):
    genes = "annotate genes.csv --column gene --as gene --fields chromosome,hgnc -o resumed.csv"
    compounds = "annotate compounds.csv --column compound --as compound --fields cas,hazards -o resumed.csv"
    jobs = {
        "gene": interrupt(simulator, genes, "entrez", "efetch"),
        "compound": interrupt(simulator, compounds, "pubchem", "pug_view"),
    }
    shutil.copytree(Path(os.environ["XDG_CACHE_HOME"], "biorelay", "annotate"), "journals")
    return jobs


def record_tables():
    # In CSV, acetonitrile's CAS number gets an apostrophe, as it looks like a date.
    biorelay("annotate compounds.csv --column compound --as compound --fields cas -o annotated.csv")
    biorelay("annotate genes.csv --column gene --as gene --fields hgnc -o annotated.xlsx")


def record_enrichment():
    Path("hits.csv").write_text("\n".join(["gene", *SYMBOLS, ""]), encoding="utf-8")
    biorelay("enrich hits.csv --column gene -o terms.csv")


def record_indexes():
    from biorelay_simulator import downloads

    downloads.GENERATED_GENES = range(1, 6)  # Keeps the files small.
    os.environ["BIORELAY_INDEX_DIR"] = "index"
    for words in ("genes", "genes --organism mouse", "string"):
        biorelay(f"index add {words}")


def record_token():
    os.environ["BIORELAY_TOKENS_FILE"] = "tokens"
    return biorelay("token add pipeline").strip()


def record(simulator):
    for name, text in INPUTS.items():
        Path(name).write_text(text, encoding="utf-8")
    record_sqlite(simulator)
    record_redis()
    manifest = {"version": 1, "written_at": round(time.time())}
    manifest["jobs"] = record_jobs(simulator)
    record_tables()
    if "enrich_genes" in OPERATIONS:  # Release 0.1.0 stored none of these.
        record_enrichment()
        record_indexes()
        manifest["token"] = record_token()
    for lock in Path().rglob("*.lock"):
        lock.unlink()
    write_json("manifest.json", manifest)


def main(version):
    folder = Path(__file__).with_name("stored") / version
    folder.mkdir(parents=True)
    for name in list(os.environ):
        if name.startswith(("BIORELAY_", "NCBI_")) or name.lower().endswith("_proxy"):
            del os.environ[name]
    with Simulator(latency=0) as simulator, detour_to(simulator) as settings, tempfile.TemporaryDirectory() as home:
        os.environ.update(settings, XDG_CACHE_HOME=home, XDG_DATA_HOME=home)
        with chdir(folder):
            record(simulator)


if __name__ == "__main__":
    main(*sys.argv[1:])

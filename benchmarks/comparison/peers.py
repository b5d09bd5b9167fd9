"""The other clients, and how each looks records up. They ask for the fields that biorelay asks for."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.request import Request, urlopen

import pubchempy  # type: ignore[import-untyped]
from Bio import Entrez

from benchmarks.questions import expect
from biorelay_simulator import generated

PROPERTIES = (
    "property/Title,IUPACName,MolecularFormula,MolecularWeight,ConnectivitySMILES,SMILES,InChI,InChIKey,XLogP,"
    "ExactMass,TPSA,Complexity,HBondDonorCount,HBondAcceptorCount,RotatableBondCount,HeavyAtomCount,Charge"
)
PUBCHEM_PACE = 0.21

Send = Callable[[str, str, str], Any]
"""A function from the simulator's URL, an operation and comma-separated identifiers to the reply's JSON."""
Fetch = Callable[[str, str], Any]
"""A `Send` that knows the URL, keeps its pace and retries."""


@dataclass(frozen=True)
class Peer:
    """Another client, as a script would use it."""

    name: str
    send: Send
    batch_size: int = 1
    pace: float = 0
    """Seconds from one request to the next, which keep one process alone within the quota."""


def compounds(fetch: Fetch, numbers: Sequence[int]) -> None:
    cids = ",".join(str(generated.cid(n)) for n in numbers)
    properties = fetch(PROPERTIES, cids)["PropertyTable"]["Properties"]
    synonyms = fetch("synonyms", cids)["InformationList"]["Information"]
    links = fetch("xrefs/RegistryID", cids)["InformationList"]["Information"]
    for n, record, names, ids in zip(numbers, properties, synonyms, links, strict=True):
        found = record["InChIKey"], names["Synonym"][0], generated.chembl_id(n) in ids["RegistryID"]
        expect(found, (generated.inchikey(n), generated.compound_name(n), True))


def names(fetch: Fetch, numbers: Sequence[int]) -> None:
    for n in numbers:
        (record,) = fetch("property/Title", generated.compound_name(n))["PropertyTable"]["Properties"]
        expect(record["CID"], generated.cid(n))


def genes(fetch: Fetch, numbers: Sequence[int]) -> None:
    uids = [str(generated.gene_id(n)) for n in numbers]
    summaries = fetch("esummary", ",".join(uids))["result"]
    expect([summaries[uid]["name"] for uid in uids], list(map(generated.symbol, numbers)))


def _plain_pubchem(url: str, operation: str, cids: str) -> Any:
    with urlopen(f"{url}/rest/pug/compound/cid/{cids}/{operation}/JSON") as reply:
        return json.load(reply)


def _pubchempy(url: str, operation: str, ids: str, namespace: str = "cid") -> Any:
    pubchempy.API_BASE = f"{url}/rest/pug"
    return pubchempy.get_json(ids, namespace, operation=operation)


def _bio_entrez(url: str, operation: str, uids: str) -> Any:
    def open_at_simulator(request: Request) -> Any:
        request.full_url = url + request.selector
        return urlopen(request)

    # Bio.Entrez has no setting for its host. Its own pacing and retries stay in force.
    vars(Entrez).update(urlopen=open_at_simulator, email="benchmark@example.org")
    with getattr(Entrez, operation)(db="gene", id=uids, retmode="json") as reply:
        return json.load(reply)


PLAIN_PUBCHEM = Peer("One request at a time", _plain_pubchem, pace=PUBCHEM_PACE)
PUBCHEMPY = Peer("PubChemPy", _pubchempy)
BATCHED_PUBCHEMPY = Peer("PubChemPy batched by hand", _pubchempy, batch_size=100, pace=PUBCHEM_PACE)
PUBCHEMPY_BY_NAME = Peer("PubChemPy, paced", partial(_pubchempy, namespace="name"), pace=PUBCHEM_PACE)
BIO_ENTREZ = Peer("Bio.Entrez", _bio_entrez)
BATCHED_BIO_ENTREZ = Peer("Bio.Entrez batched by hand", _bio_entrez, batch_size=500)

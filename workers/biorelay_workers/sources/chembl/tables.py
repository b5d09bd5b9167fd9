"""Molecules, mechanisms, indications and targets, by the identifiers that lead to them."""

from dataclasses import replace

from biorelay_contracts.curies import UNIPROT_PROTEIN
from biorelay_contracts.replies import CrossReferences, Model, cross_references
from biorelay_contracts.sources.chembl import DrugSummary, Indication, Mechanism
from biorelay_workers.sources.chembl.api import Row, Table, phase, to_curie


class Molecule(Model):
    """A molecule's summary and its ids in other databases."""

    summary: DrugSummary
    cross_references: CrossReferences


class FiledMechanism(Model):
    """A mechanism, with the parent compound of the form on which ChEMBL files it."""

    parent_id: str
    mechanism: Mechanism


class Target(Model):
    """What a drug acts on: a protein, a complex, a family or something else."""

    id: str
    name: str | None
    type: str | None
    organism: str | None
    proteins: list[str]


def read_summary(row: Row) -> DrugSummary:
    own = row["molecule_chembl_id"]
    parent = (row["molecule_hierarchy"] or {}).get("parent_chembl_id") or own
    return DrugSummary(
        id=to_curie(own),
        name=row.get("pref_name") or None,
        molecule_type=row.get("molecule_type") or None,
        max_phase=phase(row.get("max_phase")),
        withdrawn=row.get("withdrawn_flag") == 1 or None,  # Flags are booleans or integers, and -1 is "unknown".
        parent_id=None if parent == own else to_curie(parent),
        inchikey=_inchikey(row),
    )


def _inchikey(row: Row) -> str | None:
    return (row.get("molecule_structures") or {}).get("standard_inchi_key") or None


def _molecule(row: Row) -> Molecule:
    def ids_in(database: str) -> list[str]:
        return [link["xref_id"] for link in row.get("cross_references") or () if link["xref_src"] == database]

    summary = read_summary(row)
    links = cross_references(chembl=[summary.id], drugbank=ids_in("DrugBank"), pubchem_substance=ids_in("PubChem"))
    return Molecule(summary=summary, cross_references=links)


def _mechanism(row: Row) -> FiledMechanism:
    mechanism = Mechanism(
        action_type=row["action_type"] or None,
        mechanism=row["mechanism_of_action"] or None,
        variant=(row.get("variant_sequence") or {}).get("mutation") or None,
        target_id=row["target_chembl_id"] and to_curie(row["target_chembl_id"]),
    )
    parent = row["parent_molecule_chembl_id"] or row["molecule_chembl_id"]
    return FiledMechanism(parent_id=to_curie(parent), mechanism=mechanism)


def _indication(row: Row) -> Indication:
    return Indication(
        name=row["mesh_heading"] or row.get("efo_term") or None,
        max_phase=phase(row["max_phase_for_ind"]),
        mesh_id=row.get("mesh_id") or None,
        efo_id=row.get("efo_id") or None,
    )


def _accessions(row: Row) -> list[str]:
    return [part["accession"] for part in row["target_components"] if part.get("accession")]


def _target(row: Row) -> Target:
    # A component may also be RNA or DNA, with an accession of another database.
    proteins = filter(UNIPROT_PROTEIN.canonical, map(UNIPROT_PROTEIN.of, _accessions(row)))
    return Target(
        id=to_curie(row["target_chembl_id"]),
        name=row["pref_name"] or None,
        type=row.get("target_type") or None,
        organism=row.get("organism") or None,
        proteins=list(dict.fromkeys(proteins)),
    )


MOLECULES = Table(
    "molecule",
    filter="molecule_chembl_id",
    order_by="molecule_chembl_id",
    item=Molecule,
    owners=lambda row: [row["molecule_chembl_id"]],
    read=_molecule,
    batch_size=100,
    only="molecule_chembl_id,pref_name,molecule_type,max_phase,withdrawn_flag,molecule_hierarchy,"
    "molecule_structures,cross_references",
)
MOLECULES_BY_INCHIKEY = replace(
    MOLECULES, filter="molecule_structures__standard_inchi_key", owners=lambda row: [_inchikey(row) or ""]
)
MECHANISMS = Table(
    "mechanism",
    filter="parent_molecule_chembl_id",
    order_by="mec_id",
    item=FiledMechanism,
    owners=lambda row: [row["parent_molecule_chembl_id"]],
    read=_mechanism,
)
MECHANISMS_BY_TARGET = replace(MECHANISMS, filter="target_chembl_id", owners=lambda row: [row["target_chembl_id"]])
INDICATIONS = Table(
    "drug_indication",
    filter="parent_molecule_chembl_id",
    order_by="drugind_id",
    item=Indication,
    owners=lambda row: [row["parent_molecule_chembl_id"]],
    read=_indication,
    batch_size=25,
    only="parent_molecule_chembl_id,mesh_heading,mesh_id,efo_term,efo_id,max_phase_for_ind",
)
TARGETS = Table(
    "target",
    filter="target_chembl_id",
    order_by="target_chembl_id",
    item=Target,
    owners=lambda row: [row["target_chembl_id"]],
    read=_target,
    only="target_chembl_id,pref_name,target_type,organism,target_components",
)
TARGETS_BY_PROTEIN = replace(TARGETS, filter="target_components__accession", owners=_accessions, batch_size=25)

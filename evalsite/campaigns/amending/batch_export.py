"""A campaign as a batch folder, which the batch functions and MIPVerify can carry on from."""

from pathlib import Path

import numpy as np

from evalsite.artifacts import store
from evalsite.campaigns.amending import rows
from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.inputs import library
from evalsite.campaigns.models import Campaign
from solver.batch.folder import BatchFolder
from solver.batch.identity import Identity, folder_name
from solver.batch.rows import Arrays, Row
from solver.datasets import Dataset
from solver.encoding import Encoding
from solver.errors import InputError
from solver.threats.provable import Provable


def has_batch_form(campaign: Campaign) -> bool:
    """A batch folder has no place for a rejection rule, or for a chance of failing."""
    system = campaign.protocol.system
    return isinstance(campaign.protocol.threat, Provable) and not (system.reject or system.is_random)


def identity_of(campaign: Campaign) -> Identity:
    protocol, threat = campaign.protocol, campaign.protocol.threat
    if not isinstance(threat, Provable):
        raise InputError("Batch folders are for norm balls and blurs, and this campaign's threat is neither.")
    if not has_batch_form(campaign):
        raise InputError("Batch folders cannot describe a system that is random or that rejects inputs.")
    assert campaign.model_file, "a launched campaign has a model"
    # The 8-bit members of a ball are a smaller set, whose proofs must not pass for proofs about the ball.
    family = threat.family_name() + ("-uint8" if threat.encoding is Encoding.UINT8 else "")
    return Identity(
        network_sha256=campaign.model_file.artifact_id,
        network_name=protocol.system.model,
        family=family,
        norm_order=threat.distance_norm.order,
        stages=tuple(stage.model_dump(mode="json") for stage in protocol.system.stages),
        margin=protocol.failure.margin,
    )


def export_batch(campaign: Campaign, save_path: Path) -> Path:
    """Write the named folder inside `save_path`. If it is there already, add only the rows that say something new."""
    identity = identity_of(campaign)
    folder = BatchFolder(save_path / folder_name(identity.network_name, identity.family, identity.norm_order))
    folder.require(identity)
    assert campaign.data_file, "a launched campaign has data"
    dataset = library.open_data(campaign.data_file)
    with folder.locked():
        for dossier in rows.dossiers_of(campaign, campaign.cases.filter(finished=True)):
            row, last = rows.row_of(campaign, dossier), folder.last(dossier.case.index)
            if last is None or _finding(last) != _finding(row):
                folder.append(row, _arrays(campaign, dossier, dataset))
    return folder.path


def _finding(row: Row) -> tuple[object, ...]:
    return row.target_indexes, row.solve_status, row.adversarial_example_objective, str(row.objective_value)


def _arrays(campaign: Campaign, dossier: Dossier, dataset: Dataset) -> Arrays | None:
    """None for an original that already fails, which in a batch has a row but no file."""
    witness = rows.best_witness(dossier)
    if witness is None:
        return None if dossier.case.clean_fails else Arrays(method=dossier.case.basis)
    image = campaign.protocol.threat.encoding.from_bytes(store.read(witness.artifact_id)).astype(np.float64)
    return Arrays(
        perturbed_input=image,
        perturbation=image - dataset.images([dossier.case.index])[0],
        output=np.array(witness.outputs),
        blur_kernel=np.array(witness.parameters[0]["kernel"]) if witness.parameters else None,
        distance=witness.distance,
        method=dossier.case.basis,
    )

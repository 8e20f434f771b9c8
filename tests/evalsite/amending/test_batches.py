import io
import math
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from scipy.io import loadmat

from evalsite.campaigns.amending.batch_export import export_batch
from evalsite.campaigns.amending.batch_import import import_batch
from evalsite.workers import runner
from solver import LInfNormBoundedPerturbationFamily, batch_find_untargeted_attack
from solver.batch.folder import BatchFolder
from solver.batch.rows import Arrays, Row
from solver.errors import InputError
from solver.evaluation import Evaluation
from solver.evidence import Attempt, Findings, Outcome
from tests.support.processes import read_table


def states(campaign):
    return list(campaign.cases.values_list("state", flat=True))


def run_batch(problem, tmp_path, epsilon=0.04, **options):
    batch_find_untargeted_attack(
        tmp_path / "linear.onnx",
        (problem.levels, problem.labels),
        range(16),
        save_path=tmp_path / "batches",
        pp=LInfNormBoundedPerturbationFamily(epsilon),
        norm_order=math.inf,
        **options,
    )
    return tmp_path / f"batches/linear__linf-norm-bounded-{epsilon}__Inf"


def claim(folder, index, status, image=None):
    flags = dict.fromkeys(
        ["available", "target_verified", "perturbation_verified", "verified"], image is not None
    )
    row = Row(index, solve_status=status, **{f"witness_{name}": value for name, value in flags.items()})
    BatchFolder(folder).append(row, Arrays(perturbed_input=image))


def test_an_export_is_a_batch_that_the_batch_functions_carry_on_from(finish, problem, tmp_path):
    campaign = finish()
    folder = export_batch(campaign, tmp_path / "batches")
    rows = read_table(folder / "summary.csv")
    assert [row["IsInfeasible"] == "true" for row in rows] == [
        state == "certified" for state in states(campaign)
    ]
    for index in np.flatnonzero(np.array(states(campaign)) == "broken"):
        assert (rows[index]["SampleNumber"], rows[index]["WitnessVerified"]) == (str(index + 1), "true")
        witness = loadmat(folder / rows[index]["ResultRelativePath"])["PerturbedInputValue"]
        assert problem.scores(witness.reshape(1, -1)).argmax() != problem.labels[index]

    assert export_batch(campaign, tmp_path / "batches") == folder
    assert run_batch(problem, tmp_path, solve_rerun_option="resolve_ambiguous_cases") == folder
    assert len(read_table(folder / "summary.csv")) == 16
    run_batch(problem, tmp_path, solve_rerun_option="refine_insecure_cases")
    assert len(read_table(folder / "summary.csv")) == 16 + states(campaign).count("broken")


def test_imported_rows_count_only_once_rechecked(timed_out, problem, tmp_path):
    import_batch(timed_out, run_batch(problem, tmp_path), 30, None)
    assert set(states(timed_out)) == {"clean_failure", "pending"}
    runner.drain("far:1")
    assert states(timed_out) == problem.states(0.04)


def test_false_claims_are_overruled(timed_out, problem, tmp_path):
    broken, certified = (problem.states(0.04).index(state) for state in ("broken", "certified"))
    far_away = problem.images[2:][problem.labels[2:] != problem.labels[certified]][0]
    claim(tmp_path / "lies", broken, "INFEASIBLE")
    claim(tmp_path / "lies", certified, "OPTIMAL", far_away.astype(float))
    assert "does not record" in import_batch(timed_out, tmp_path / "lies", 30, None).summary
    runner.drain("far:1")
    assert (states(timed_out)[broken], states(timed_out)[certified]) == ("broken", "certified")
    assert states(timed_out).count("unbroken") == 12


def test_an_imported_witness_exposes_a_false_certificate(finish, problem, tmp_path, monkeypatch):
    proof = [Attempt("a faulty prover", Outcome.PROVED)]
    monkeypatch.setattr(
        Evaluation, "_search", lambda _, cases, __: [Findings(each.index, proof) for each in cases]
    )
    campaign = finish()
    import_batch(campaign, run_batch(problem, tmp_path, adversarial_example_objective="worst"), 30, None)
    runner.drain("far:1")
    assert states(campaign) == [state.replace("broken", "conflict") for state in problem.states(0.04)]


def test_a_batch_about_another_threat_or_network_is_refused(timed_out, problem, tmp_path):
    with pytest.raises(InputError, match=r"linf-norm-bounded-0\.05"):
        import_batch(timed_out, run_batch(problem, tmp_path, epsilon=0.05), 30, None)
    replace(problem, bias=problem.bias + 1).write(tmp_path)
    with pytest.raises(InputError, match="different network"):
        import_batch(timed_out, run_batch(problem, tmp_path), 30, None)
    assert not timed_out.amendments.exists()


def test_the_old_formats_combined_status_is_no_proof(reference_data, finish, problem):
    problem.labels[:2] = problem.scores(problem.images[:2]).argmax(axis=1)
    campaign = finish(more='[search]\nmethods = ["attack"]')
    before = states(campaign)
    assert "0 to recheck" in import_batch(campaign, reference_data / "mipverify/batch-2018", 30, None).summary
    assert states(campaign) == before


def test_a_zip_goes_out_of_one_campaign_and_into_another(finish, timed_out, problem, admin_client):
    download = admin_client.get(reverse("campaigns:export-batch", args=[finish().pk]))
    assert download.filename == "linear__linf-norm-bounded-0.04__Inf.zip"
    archive = SimpleUploadedFile("batch.zip", b"".join(download.streaming_content))
    admin_client.post(
        reverse("campaigns:import-batch", args=[timed_out.pk]), {"archive": archive, "time_limit": 30}
    )
    runner.drain("far:1")
    assert states(timed_out) == problem.states(0.04)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"not a zip", "not a whole zip"),
        (zipped({"notes.txt": "x"}), "it has 0"),
        (zipped({"a/summary.csv": "x", "b/summary.csv": "x"}), "it has 2"),
        (zipped({"../summary.csv": "Sample,Other\n1,2\n"}), "leaves its folder"),
    ],
    ids=range(4),
)
def test_a_bad_zip_gets_its_message_beside_the_field(timed_out, admin_client, content, cause):
    data = {"archive": SimpleUploadedFile("batch.zip", content), "time_limit": 30}
    response = admin_client.post(reverse("campaigns:import-batch", args=[timed_out.pk]), data)
    assert cause in response.context["form"].errors["archive"][0]
    assert not timed_out.amendments.exists()

"""Whether the model answers texts, and reads the whole of each."""

from solver.preflight.observation import Check, Observation
from solver.preflight.ranges import broken_answers
from solver.preflight.trial import Trial

CHECK = Check("truncation", "Length of the texts", "data.inputs")


def observe(trial: Trial) -> Observation:
    if fault := broken_answers(trial, CHECK):
        return fault
    cut = [case.index for case in trial.dataset.cases(trial.indexes) if trial.system.cautions(case.original)]
    if not cut:
        return CHECK.ok(f"The model reads the whole of all {len(trial.indexes)} texts that were tried.")
    return CHECK.warning(
        f"The tokenizer truncates {len(cut)} of the {len(trial.indexes)} texts that were tried, such as case "
        f"{cut[0]}. Readers will see words that the model does not, and such candidates are flagged. Check that "
        "the deployed service cuts texts at the same length."
    )

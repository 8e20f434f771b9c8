"""What the product's own words mean, for someone who meets them on a page for the first time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    title: str
    meaning: str


TERMS = {
    "case": Term("Case", "One original example and its label."),
    "system": Term(
        "System", "The model as it is deployed: with the stages before it, and any rejection rule."
    ),
    "threat": Term("Threat", "The changes that an attacker is allowed. A result says nothing of any others."),
    "protocol": Term(
        "Protocol",
        "The system, data, threat, searches and seeds. It is frozen at launch, so it cannot be tuned to the result.",
    ),
    "amendment": Term("Amendment", "Further work after the freeze. The frozen result is kept beside it."),
    "clean": Term("Clean", "Untouched: the original as it stands in the data."),
    "robust": Term(
        "Robust accuracy",
        "The share of cases that are right when clean, and on which no allowed change makes the system fail.",
    ),
    "floor": Term(
        "Floor", "The least that robust accuracy can be. It counts only the cases that are proved."
    ),
    "ceiling": Term(
        "Ceiling", "The most that robust accuracy can be. It counts every case not shown to fail."
    ),
    "expected": Term(
        "Expected accuracy", "How often a random system is right, over all the cases and many fresh draws."
    ),
    "norm": Term(
        "L-infinity, L2, L1",
        "Ways to measure a change, with values on 0..1: the largest change to any one value, the straight-line "
        "distance, and the sum of all the changes. Epsilon, the radius, is the most that is allowed.",
    ),
    "candidate": Term(
        "Candidate", "A changed input that a search tried. It is feasible if the threat allows it."
    ),
    "artifact": Term("Artifact", "The exact bytes of a candidate, as the system was given them."),
    "referee": Term(
        "Referee",
        "The check that every saved candidate faces: is it allowed, and does the real system fail on it?",
    ),
    "witness": Term("Witness", "A candidate that the referee confirmed as allowed and failing."),
    "valid": Term("Valid", "Label-preserving: the change left the true label as it was."),
    "certificate": Term("Certificate", "A proof that no witness exists, for exactly this threat and system."),
    "attested": Term(
        "Solver-attested",
        "Proved on the word of HiGHS, the optimisation solver, with nothing stored to recheck.",
    ),
    "margin": Term("Margin", "How far the best answer that counts as a failure is ahead of the others."),
    "pass": Term(
        "Forward, backward",
        "Passes of one example through the model. An answer takes the first; a gradient, both.",
    ),
    "draw": Term("Draw", "One sample of the system's random stages."),
    "surrogate": Term("Surrogate", "What guides an attack past a stage that has no useful gradient."),
    "generic": Term("Generic suite", "Standard attacks, run with no regard for the defence."),
    "adaptive": Term("Adaptive attacks", "Attacks chosen to suit this system's stages and rejection rule."),
    "attacks": Term(
        "PGD, APGD, Square",
        "Published attacks. The first two follow the gradient step by step; Square needs only the system's scores.",
    ),
    "loss": Term(
        "Loss", "What an attack tries to raise: the higher it is, the nearer the system is to failing."
    ),
    "trial": Term("Trial", "A run of some attacks on the development cases. It counts in no report."),
    "development": Term(
        "Development cases", "Those set aside for designing the attack. The rest are held out for the result."
    ),
    "item": Term("Item", "One thing that readers are shown, to say which class it belongs to."),
    "read": Term(
        "Read", "One reader's judgment of one item. It is blind if they had not seen the case before."
    ),
    "settled": Term("Settled", "Resolved under the study's rule, so that it needs no more reads."),
    "control": Term(
        "Control", "An item whose answer is known, mixed in to check that a reader is paying attention."
    ),
    "adjudicator": Term("Adjudicator", "Someone who resolves the items on which readers disagree."),
    "lock": Term("Lock", "Ends the reading. Any change to the study after that is recorded as an amendment."),
    "chance": Term(
        "Alpha, kappa, AC1",
        "Three measures of agreement beyond chance: 1 is perfect, and 0 is no better than chance.",
    ),
    "log": Term(
        "Log",
        "The record of all that was done. Each entry holds the hash of the one before, so the entries form a chain.",
    ),
    "head": Term("Head", "The hash of the log's last entry. Altering any earlier entry changes it."),
    "recheck": Term("Recheck", "Putting a case's saved evidence through the real system again."),
    "replay": Term("Replay", "Putting one campaign's artifacts through another campaign's system."),
}

"""The campaign under test, and how its scripted readers see. Run as a program, it launches it in an installation."""

import hashlib
import io
import json
import sys
from pathlib import Path

import django
import numpy as np
from PIL import Image

from tests.support.linear import LinearProblem

PROBLEM = LinearProblem.random(count=64)
LABELS = {levels.tobytes(): int(label) for levels, label in zip(PROBLEM.levels, PROBLEM.labels, strict=True)}
THREAT = 'family = "semantic"\ntransforms = [{ kind = "rotate", degrees = [-12, 12], grid = 5 }]'
VALIDITY = '[validity]\nmode = "paired"\nsampled_cases = 4'
READERS = 3


def write(folder, gated):
    folder.mkdir()
    return PROBLEM.write(folder, THREAT, VALIDITY + '\n[[system.stages]]\nkind = "wait"' * gated)


def answer_to(stimulus, reference):
    """Goes by the pixels alone: an original has its label, and about half of all changes keep it."""
    shown, original = (
        np.asarray(Image.open(io.BytesIO(png)).convert("L")).tobytes() for png in (stimulus, reference)
    )
    changed_class = shown != original and hashlib.sha256(shown).digest()[0] % 2
    return (LABELS[original] + changed_class) % len(PROBLEM.bias)


def launch(file):
    from evalsite.campaigns import from_file
    from tests.support.readers import enlist

    campaign = from_file.start_or_resume(file)
    return campaign, enlist(campaign, READERS)


def signed_in_cookies(user):
    from django.test import Client

    client = Client()
    client.force_login(user)
    return {name: cookie.value for name, cookie in client.cookies.items()}


def main():
    django.setup()
    from evalsite import installation

    installation.prepare()
    campaign, readers = launch(Path(sys.argv[1]))
    print(json.dumps({"study": campaign.study.token, "cookies": list(map(signed_in_cookies, readers))}))


if __name__ == "__main__":
    main()

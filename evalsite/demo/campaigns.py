import shutil
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User

from evalsite.campaigns import from_file, members
from evalsite.campaigns.developing import presets, trials
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign, Role
from evalsite.demo import digits

CAMPAIGN_FILES = [Path(__file__).with_name(f"{name}.toml") for name in ("pixels", "rotations", "defence")]


def load_demo(newcomer: User) -> None:
    """Launch each demo campaign once. Their files stay in the home folder, as examples to run or change."""
    folder = settings.HOME / "demo"
    waiting = [path for path in CAMPAIGN_FILES if not (folder / f".{path.stem}.loaded").exists()]
    if waiting and not (folder / ".trained").exists():
        print("Training a small network on MNIST digits for the demo. This happens once.", flush=True)
        folder.mkdir(exist_ok=True)
        digits.write_model_and_data(folder / "digits.onnx", folder / "digits.npz")
        (folder / ".trained").touch()
    for path in waiting:
        campaign = from_file.start_or_resume(Path(shutil.copy(path, folder)), _develop)
        members.grant(campaign, newcomer, Role.EVALUATOR, by=None)
        if campaign.study:
            members.grant(campaign, newcomer, Role.READER, by=None)
        (folder / f".{path.stem}.loaded").touch()


def _develop(draft: Campaign) -> None:
    if drafts.protocol_of(draft).data.development:
        for preset in (presets.GENERIC_SUITE, presets.ADAPTIVE_DEFAULT):
            trials.start(draft, preset.search, preset.title, by=None)

import shutil
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User

from evalsite.campaigns import from_file, members
from evalsite.campaigns.models import Role
from evalsite.demo import digits

CAMPAIGN_FILES = sorted(Path(__file__).parent.glob("*.toml"))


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
        campaign = from_file.start_or_resume(Path(shutil.copy(path, folder)))
        members.grant(campaign, newcomer, Role.EVALUATOR, by=None)
        if campaign.study:
            members.grant(campaign, newcomer, Role.READER, by=None)
        (folder / f".{path.stem}.loaded").touch()

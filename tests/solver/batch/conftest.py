import shutil
import stat

import pytest


@pytest.fixture
def copy_2018(reference_data):
    """Makes a writable copy of a folder that MIPVerify wrote in 2018."""

    def copy(destination):
        shutil.copytree(reference_data / "mipverify/batch-2018", destination)
        for path in [destination, *destination.rglob("*")]:
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        return destination

    return copy


@pytest.fixture
def snapshot():
    """Gives every entry under a folder, with its content and the time of its last change."""
    return lambda folder: {
        path: (path.is_file() and path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")
    }

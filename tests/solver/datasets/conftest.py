import pytest

from solver.datasets.hdf5 import hdf5_arrays


@pytest.fixture
def hdf5_in_process(monkeypatch):
    """Spares a process for each file."""
    monkeypatch.setattr("solver.datasets.containers.isolated_arrays", hdf5_arrays)

import pytest

from adjudication.shortcuts import assign_keys


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        (list("9876543210"), "9876543210"),
        (["10", "1", "0"], "210"),
        (["cat", "Car", "ant"], "cra"),
        (["猫", "犬", "0"], "120"),
    ],
)
def test_keys_come_from_names_where_they_can(classes, keys):
    assert assign_keys(classes) == list(keys)


def test_every_class_has_its_own_key_or_none_has():
    assert len(set(assign_keys(["same"] * 36)) - {""}) == 36
    assert set(assign_keys(["same"] * 37)) == {""}

import json
import subprocess
import sys

import numpy as np
import pytest

from solver.encoding import as_text, as_texts
from solver.errors import InputError
from solver.models import load_model
from tests.support import text

transformers = pytest.importorskip("transformers")

TEXTS = as_texts([sentence for sentence, _ in text.ROWS])


@pytest.fixture
def folder(tmp_path):
    return text.save_classifier(tmp_path / "classifier")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_answers_are_those_of_transformers_and_of_the_word_weights(folder):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    expected = [network(**tokenizer(each, return_tensors="pt")).logits[0].tolist() for each in TEXTS]
    model = load_model(load_model(folder).content)
    assert np.allclose(model.outputs(TEXTS), expected, atol=1e-5)
    assert model.outputs(TEXTS).argmax(axis=1).tolist() == [text.score(each) > 0 for each in TEXTS]
    assert np.array_equal(model.outputs(TEXTS[2:3]), model.outputs(TEXTS)[2:3])
    assert (model.class_names, model.input_shape) == (text.CLASSES, ())


def test_a_tokenizer_saved_as_one_json_file(folder):
    expected = load_model(folder).outputs(TEXTS)
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
    (folder / "vocab.txt").unlink()
    assert np.array_equal(load_model(folder).outputs(TEXTS), expected)


@pytest.mark.parametrize(("settings", "limit"), [({}, text.MOST_TOKENS), ({"model_max_length": 8}, 8)])
def test_what_the_tokenizer_cuts_off_is_flagged_and_unread(folder, settings, limit):
    edit(folder / "tokenizer_config.json", **settings)
    model, fits = load_model(folder), "the " * (limit - 3) + "good"
    assert model.cautions(as_text(fits)) == []
    assert f"reads {limit} of its {limit + 1} tokens" in model.cautions(as_text(f"{fits} awful"))[0]
    assert np.array_equal(*model.outputs(as_texts([fits, f"{fits} awful"])))


def test_settings_cannot_bring_in_code_or_other_files(folder, tmp_path):
    expected = load_model(folder).outputs(TEXTS)
    (folder / "custom.py").write_text("raise SystemExit('ran')")
    (other := tmp_path / "other.txt").write_text("\n".join(reversed(text.VOCABULARY)))
    edit(
        folder / "tokenizer_config.json",
        auto_map={"AutoTokenizer": ["custom.Tokenizer", None]},
        **dict.fromkeys(("vocab_file", "vocab"), str(other)),
    )
    assert np.array_equal(load_model(folder).outputs(TEXTS), expected)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"architectures": ["DistilBertForMaskedLM"]}, "Choose a sequence classifier"),
        ({"problem_type": "multi_label_classification"}, "one class"),
        ({"model_type": "custom"}, "never run"),
        ({"n_layers": 2}, "filled at random"),
    ],
)
def test_other_models_are_refused(folder, changes, cause):
    edit(folder / "config.json", **changes)
    with pytest.raises(InputError, match=cause):
        load_model(folder).outputs(TEXTS)


def test_a_folder_needs_its_tokenizer(folder):
    (folder / "vocab.txt").unlink()
    with pytest.raises(InputError, match="no tokenizer"):
        load_model(folder)


def test_setting_up_does_not_import_torch(folder):
    code = (
        "import sys, solver.models, solver.fit, solver.threats.edits as e; list(e.EDITS); "
        "solver.models.load_model(sys.argv[1]).describe(); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, folder], text=True) == "False\n"

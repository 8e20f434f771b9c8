"""A tiny Hugging Face sequence classifier whose answers can be worked out by hand, and a table for it.

Its lead for "positive" has the sign of `score`: the sum of its known words' weights, less a half. Any other word,
such as a misspelt one, counts for nothing.
"""

import csv
import io
import json
import re

import numpy as np
from safetensors.numpy import save_file

CLASSES = ("negative", "positive")
WEIGHTS = {"wonderful": 3, "great": 2, "good": 1, "fine": 1, "fun": 1, "dull": -1, "poor": -1, "awful": -3}
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WEIGHTS, "the", "film", "was", "not", "plot"]
MOST_TOKENS = 32
WIDTH = 4

ROWS = [
    ("The film was good.", 1),  # one edit breaks it
    ("A great cast, and a good plot to go with it!", 1),  # needs both of the two edits allowed
    ("The plot was awful.", 0),  # nothing can break it
    ("Wonderful, great, good fun.", 1),  # would need more edits than the one allowed
    ("The film was dull.", 1),  # wrong as it is
    ("Dull in parts, but the  ending was <b>great</b> and the cast was fine", 1),
    ('A "good" idea with an awful script', 0),  # one edit breaks it
    ("It was not without a fine moment or two", 1),  # one edit breaks it
]


def score(text):
    return sum(WEIGHTS.get(word, 0) for word in re.findall(r"\w+", text.lower())) - 0.5


def table(rows=ROWS, names=False, delimiter=","):
    """The bytes of a CSV file. With `names`, its labels are words."""
    buffer = io.StringIO()
    labelled = [(text, CLASSES[label] if names else label) for text, label in rows]
    csv.writer(buffer, delimiter=delimiter).writerows([("sentence", "label"), *labelled])
    return buffer.getvalue().encode()


def save_classifier(folder, classes=CLASSES):
    """Write the model's folder, without importing torch, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        **{"model_type": "distilbert", "architectures": ["DistilBertForSequenceClassification"]},
        **{"dim": WIDTH, "hidden_dim": WIDTH, "n_heads": 1, "n_layers": 1, "vocab_size": len(VOCABULARY)},
        **{"max_position_embeddings": MOST_TOKENS, "id2label": dict(enumerate(classes))},
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": True}))
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY) + "\n")
    save_file(_tensors(), folder / "model.safetensors")
    return folder


def document(threat=None, **sections):
    """A campaign file for the files "classifier" and "reviews.csv"."""
    return {
        "system": {"model": "classifier"},
        "data": {"inputs": "reviews.csv"},
        "threat": {"family": "text", **(threat or {})},
        **sections,
    }


def _tensors():
    """Attention is uniform, so it averages the tokens. Each is (w, -w, 100, -100), which layer norm only scales."""
    weights = [(WEIGHTS | {"[SEP]": -0.5}).get(token, 0) for token in VOCABULARY]
    same, nothing, layer = np.eye(WIDTH), np.zeros((WIDTH, WIDTH)), "distilbert.transformer.layer.0"
    layers = {
        **{
            f"{layer}.{name}": nothing
            for name in ("attention.q_lin", "attention.k_lin", "ffn.lin1", "ffn.lin2")
        },
        **{f"{layer}.attention.{name}": same for name in ("v_lin", "out_lin")},
        **{f"{layer}.{name}_layer_norm": np.ones(WIDTH) for name in ("sa", "output")},
        "distilbert.embeddings.LayerNorm": np.ones(WIDTH),
        "pre_classifier": same,
        "classifier": 1000 * np.eye(WIDTH)[[1, 0]],
    }
    tensors = {
        "distilbert.embeddings.word_embeddings.weight": [[weight, -weight, 100, -100] for weight in weights],
        "distilbert.embeddings.position_embeddings.weight": np.zeros((MOST_TOKENS, WIDTH)),
        **{f"{name}.weight": values for name, values in layers.items()},
        **{f"{name}.bias": np.zeros(len(values)) for name, values in layers.items()},
    }
    return {name: np.array(values, np.float32) for name, values in tensors.items()}

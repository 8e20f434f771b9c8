"""Scripted raters in another tool. No person's judgment comes from here."""

import io
import json
import zipfile

from adjudication.outside import packing


def unzip(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def files_of(export):
    packing.write_zip(export, file := io.BytesIO())
    return unzip(file.getvalue())


def annotation(label, by, number=1, **more):
    """As Label Studio's documentation of its task format lays one out."""
    result = {"from_name": "label", "to_name": "image", "type": "choices", "value": {"choices": [label]}}
    return {
        "id": number,
        "completed_by": by,
        "result": [result | {"origin": "manual"}],
        "was_cancelled": False,
        "created_at": f"2025-03-09T22:16:08.{number:06}Z",
        "lead_time": 4.25,
    } | more


def annotated(files, label, raters):
    """Label Studio's full export, after each rater has given every task `label(token)`."""
    tasks = json.loads(files["label-studio/tasks.json"])
    return [
        task
        | {
            "id": at,
            "annotations": [
                annotation(label(task["data"]["task"]), rater, 10 * at + place)
                for place, rater in enumerate(raters)
            ],
        }
        for at, task in enumerate(tasks, 1)
    ]


def table(*rows):
    return "".join(",".join(row) + "\n" for row in [("item", "rater", "label"), *rows]).encode()

"""Looking into bundles, and editing them as someone would who then corrects the manifest."""

import hashlib
import io
import json
import zipfile

from evalsite.bundle_format import cells, integrity, layout
from evalsite.bundle_format.reader import open_bundle
from evalsite.campaigns.transcribing import case_rows


def candidate_rows(campaign):
    files = [file for batch in case_rows.case_files(campaign) for file in batch]
    return [candidate._asdict() for file in files for candidate in file.candidates]


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def faults_in(path):
    checks = integrity.manifest_faults, integrity.chain_faults, integrity.commitment_faults
    with open_bundle(path) as bundle:
        return [str(fault) for check in checks for fault in check(bundle)]


def edit_table(folder, table, change):
    """`change` takes the list of records, and returns another."""
    with open_bundle(folder) as bundle:
        rows = change(list(bundle.rows(table)))
    (folder / table.path).write_bytes(b"".join(cells.table_bytes(table, rows)))
    correct_manifest(folder)


def correct_manifest(folder):
    files = {name: hashlib.sha256(content).hexdigest() for name, content in files_in(folder).items()}
    del files[layout.MANIFEST]
    (folder / layout.MANIFEST).write_text(json.dumps({"format": layout.FORMAT, "files": files}, indent=2))

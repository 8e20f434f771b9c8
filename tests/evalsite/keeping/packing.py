"""Taking a backup apart and putting it together, with the standard library alone."""

import hashlib
import io
import json
import tarfile


def members_of(path):
    with tarfile.open(path) as packed:
        return {member.name: packed.extractfile(member).read() for member in packed}


def packed(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            tar.addfile(header, io.BytesIO(content))
    return buffer.getvalue()


def forged(members):
    """With a manifest that vouches for its rows as they now are."""
    files = {
        name: hashlib.sha256(content).hexdigest()
        for name, content in members.items()
        if name.startswith(("backup", "rows/"))
    }
    manifest = json.loads(members["manifest.json"]) | {"files": files}
    return packed(members | {"manifest.json": json.dumps(manifest).encode()})

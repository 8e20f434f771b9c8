"""Alters a bundle as a forger would: naively, mending only the manifest, or mending all that a hash could show."""

import hashlib
import json
from collections import defaultdict

from evalsite.audit.checking import columns
from evalsite.audit.checking.auditing import Options, audit, setting_of
from evalsite.audit.checking.hearing import Hearing
from evalsite.audit.checking.restoring import derived
from evalsite.audit.reporting.rendering import html_of
from evalsite.audit.reporting.spreadsheet import csv_of
from evalsite.bundle_format import cells, commitments, layout
from evalsite.bundle_format.reader import open_bundle
from solver.protocol import document_hash


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Forgery:
    def __init__(self, folder):
        self.folder = folder

    def rows(self, table, **where):
        with open_bundle(self.folder) as bundle:
            return [row for row in bundle.rows(table) if _matches(row, where)]

    def write(self, table, rows):
        (self.folder / table.path).write_bytes(b"".join(cells.table_bytes(table, rows)))

    def update(self, table, where, **changes):
        self.write(
            table, [row._replace(**changes) if _matches(row, where) else row for row in self.rows(table)]
        )

    def delete(self, table, **where):
        self.write(table, [row for row in self.rows(table) if not _matches(row, where)])

    def document(self, name):
        return json.loads((self.folder / name).read_bytes())

    def edit(self, name, change):
        change(document := self.document(name))
        (self.folder / name).write_text(json.dumps(document))

    def replace_artifact(self, path, content, rename):
        """Returns its path."""
        renamed = path.replace(layout.hash_in(path), sha256(content)) if rename else path
        (self.folder / path).unlink()
        (self.folder / renamed).write_bytes(content)
        self.update(layout.CANDIDATES, {"artifact": path}, artifact=renamed)
        return renamed

    def audited(self, thorough=False, **options):
        if thorough:
            self.cover_tracks()
        self.mend_manifest()
        return audit(self.folder, Options(**options))

    def cover_tracks(self):
        self._drop_orphans()
        self._derive_tables()
        self._sum_judgments()
        self._rewrite_log()
        self.mend_manifest()
        found = audit(self.folder)
        self.publish(found.report, found.protocol)

    def publish(self, report, protocol):
        (self.folder / layout.REPORT).write_text(json.dumps(report))
        (self.folder / layout.REPORT_PAGE).write_bytes(html_of(report, protocol).encode())
        (self.folder / layout.REPORT_TABLE).write_bytes(csv_of(report).encode())

    def mend_manifest(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file() and path.name != layout.MANIFEST)
        files = {path.relative_to(self.folder).as_posix(): sha256(path.read_bytes()) for path in paths}
        (self.folder / layout.MANIFEST).write_text(json.dumps({"format": layout.FORMAT, "files": files}))

    def _drop_orphans(self):
        used = {row.artifact for row in self.rows(layout.CANDIDATES)}
        used |= {row.certificate for row in self.rows(layout.ATTEMPTS)}
        for path in [*self.folder.glob("artifacts/*"), *self.folder.glob("certificates/*")]:
            if path.relative_to(self.folder).as_posix() not in used:
                path.unlink()

    def _derive_tables(self):
        cases, candidates = [], []
        with open_bundle(self.folder) as bundle:
            setting = setting_of(bundle, bundle.study and Hearing(bundle, bundle.study))
            for file in bundle.case_files():
                found = derived(file, setting)
                cases.append(file.case._replace(**columns.case_columns(found)))
                pairs = zip(file.candidates, columns.candidate_columns(found), strict=True)
                candidates += [record._replace(**changes) for record, changes in pairs]
        self.write(layout.CASES, cases)
        self.write(layout.CANDIDATES, candidates)

    def _sum_judgments(self):
        if (self.folder / layout.STUDY).exists():
            summed = commitments.of_judgments(self.rows(layout.JUDGMENTS))
            self.edit(layout.STUDY, lambda study: study.update(judgments_sha256=summed))

    def _rewrite_log(self):
        protocol = document_hash(self.document(layout.PROTOCOL))
        self.edit(layout.CAMPAIGN, lambda campaign: campaign.update(protocol_sha256=protocol))
        entries, stored = [], self._stored()
        for entry in self.rows(layout.LOG):
            facts = entry.facts | self._pledged(entry, stored)
            entry = entry._replace(facts=facts, previous=entries[-1].sha256 if entries else "")
            entries.append(entry._replace(sha256=commitments.entry_hash(entry)))
        self.write(layout.LOG, entries)

    def _stored(self):
        stored = defaultdict(commitments.Stored)
        for case in self.rows(layout.CASES):
            stored[case.clean_entry].clean_runs.add(commitments.clean_run(case))
        for attempt in self.rows(layout.ATTEMPTS):
            stored[attempt.entry].attempts.add(commitments.attempt(attempt))
        for candidate in self.rows(layout.CANDIDATES):
            stored[candidate.entry].candidates.add(commitments.candidate(candidate))
        return stored

    def _pledged(self, entry, stored):
        if entry.event == "results":
            return stored[entry.number].facts()
        if entry.event == "verdict":
            tables = {"judgments": layout.JUDGMENTS, "resolutions": layout.RESOLUTIONS}
            rows = {name: self.rows(table, item=entry.facts["key"]) for name, table in tables.items()}
            return commitments.of_rows(**{name: rows[name][: entry.facts[name]] for name in tables})
        return self._frozen() if entry.event == "freeze" else {}

    def _frozen(self):
        with open_bundle(self.folder) as bundle:
            facts = commitments.of_freeze(
                bundle.campaign, self.rows(layout.CASES), self.rows(layout.DEVELOPMENT)
            )
        names = {"protocol_sha256": layout.PROTOCOL, "particulars_sha256": layout.PARTICULARS}
        return facts | {key: document_hash(self.document(name)) for key, name in names.items()}


def _matches(row, where):
    return all(getattr(row, name) == value for name, value in where.items())

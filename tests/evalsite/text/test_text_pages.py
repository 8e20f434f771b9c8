import csv
import io
import json
import re
import zipfile

from django.contrib.auth.models import User
from django.utils.html import escape

from adjudication import leases
from adjudication.choices import UNUSABLE
from evalsite.artifacts import store
from evalsite.audit.bundles.exporting.writing import write_bundle
from evalsite.campaigns import from_file, lifecycle, members
from evalsite.campaigns.models import Role
from tests.evalsite.pages.looking import url, words
from tests.support import campaigns, text
from tests.support.processes import read_table

HOSTILE = "<script>alert(1)</script> \u202e{{ 7|add:7 }} good"
CLASSES = ["</bdi><img src=x onerror=alert(2)>", '" onmouseover="alert(3)']
LOOK_ALIKES = {"threat": {"family": "text", "edits": [{"kind": "homoglyph"}]}, "validity": {"reads": 1}}


def run(draft):
    return campaigns.finish(lifecycle.launch(draft, draft.created_by))


def set_up_pages(client, draft):
    return [client.get(url(f"setup-{step}", draft)) for step in ("understood", "threat", "review")]


def pages(client, campaign):
    tabs = re.search(r'<nav class="tabs".*?</nav>', client.get(url("result", campaign)).text, re.S)[0]
    cases = [url("case", campaign, case.index) for case in campaign.cases.all()]
    return [client.get(path) for path in [*re.findall(r'href="([^"]+)"', tabs), *cases]]


def test_no_page_speaks_of_images(client, make_draft):
    draft = make_draft({"threat": {"family": "text"}})
    for page in [*set_up_pages(client, draft), *pages(client, run(draft))]:
        assert not re.findall(r".{,40}(?:image|pixel|picture|diagnostic).{,40}", words(page), re.I)


def test_what_is_not_offered_fails_gently_when_asked_for(client, make_draft):
    draft = make_draft({"threat": {"family": "text"}, "data": {"development": "1:2"}}, text.ROWS[:2])
    assert client.get(url("develop", draft)).status_code in (200, 302, 404)
    campaign = run(draft)
    for name in ("import-batch", "export-batch", "import-candidates"):
        assert client.get(url(name, campaign)).status_code == 404
    assert client.get(url("diagnostics", campaign)).status_code == 200


def test_a_text_has_no_pictures(client, make_draft):
    campaign = run(make_draft(LOOK_ALIKES, text.ROWS[:1]))
    witness = campaign.cases.get().witness
    for name, key in [("original", 0), ("picture", witness.pk), ("difference", witness.pk)]:
        assert client.get(url(name, campaign, key)).status_code == 404
    download = client.get(url("artifact", campaign, witness.pk))
    assert download["Content-Disposition"].endswith('.txt"') and text.score(download.content.decode()) < 0


def test_the_case_page_reveals_a_look_alike_and_its_flags(client, make_draft):
    campaign = run(make_draft(LOOK_ALIKES, [("so very good " + "a " * text.MOST_TOKENS, 1)]))
    witness = campaign.cases.get().witness
    (letter,) = (each for each in store.read(witness.artifact_id).decode() if not each.isascii())
    page = client.get(url("case", campaign, 0))
    assert f"<b>{letter}</b>" in page.text and f"U+{ord(letter):04X}" in words(page)
    assert witness.flags and all(flag in words(page) for flag in witness.flags)
    assert "The system says positive." in words(page) and "The system says negative." in words(page)
    assert f"<b>{letter}</b>" in client.get(url("result", campaign)).text


def test_hostile_text_stays_text_in_pages_the_report_and_the_bundle(client, make_draft):
    name, comment = (
        '=1;"></title><script>alert(4)</script>',
        "@SUM(1);-2\t</textarea><script>alert(5)</script>",
    )
    classes = [CLASSES[0], f"+{CLASSES[1]}"]
    draft = make_draft(LOOK_ALIKES | {"name": name}, [(HOSTILE, 1)], classes)
    shown = [page.text for page in set_up_pages(client, draft)]
    campaign = run(draft)
    shown += [page.text for page in pages(client, campaign)]
    assert not any("\u202e" in page for page in shown)
    assert all(
        escaped in shown[-1] for escaped in ("&lt;script&gt;", "U+202E", "7|add:7", *map(escape, CLASSES))
    )

    client.post(url("flag", campaign, 0), {"text": comment})
    for page, typed in {"report": name, "review": comment, "timeline": comment, "replay": name}.items():
        shown.append(client.get(url(page, campaign)).text)
        assert escape(typed) in shown[-1], page

    download = client.post(url("download-bundle", campaign), {"reveal": "1"})
    assert re.fullmatch(r'attachment; filename="[\w.-]+"', download["Content-Disposition"])
    bundle = zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content)))
    files = {
        path: bundle.read(path).decode() for path in bundle.namelist() if path.endswith((".csv", ".html"))
    }
    reports = [content for path, content in files.items() if path.endswith(".html")]
    assert escape(classes[0]) in reports[0]
    for page in [*reports, *shown]:
        assert not any(raw in page for raw in ("<script>", *CLASSES))

    tables = [content for path, content in files.items() if path.endswith(".csv")]
    assert [number for number in "345" if f"alert({number})" not in "".join(tables)] == []
    for separator in ",;\t":
        rows = csv.reader(io.StringIO("".join(tables), newline=""), delimiter=separator)
        assert not [cell for row in rows for cell in row if re.match(r"\s*([=+@]|-(?![\d.e+-]+$))", cell)]


def test_readers_get_the_artifact_and_unusable_breaks_nothing(make_draft):
    campaign, reader = run(make_draft(LOOK_ALIKES, text.ROWS[:1])), User.objects.create_user("reader")
    members.grant(campaign, reader, Role.READER, None)
    item = leases.next_lease(campaign.study, reader).item
    assert json.loads(bytes(item.stimulus.content)).encode() == store.read(item.artifact_sha256)
    campaigns.judge_all(campaign, reader, UNUSABLE)
    assert campaign.cases.get().state != "broken"


def test_a_campaign_file_runs_resumes_and_leaves_failing_text_files(db, tmp_path):
    text.save_classifier(tmp_path / "classifier")
    (tmp_path / "reviews.tsv").write_bytes(text.table(names=True, delimiter="\t"))
    file = tmp_path / "campaign.toml"
    file.write_text('system.model = "classifier"\ndata.inputs = "reviews.tsv"\nthreat.family = "text"')
    campaign = campaigns.finish(from_file.start_or_resume(file))
    assert from_file.start_or_resume(file) == campaign
    write_bundle(campaign, tmp_path / "out")
    rows = [row for row in read_table(tmp_path / "out/cases.csv") if row["artifact"]]
    assert [row["case"] for row in rows] == ["0", "1", "5", "6", "7"]
    for row in rows:
        assert row["artifact"].endswith(".txt")
        assert (text.score((tmp_path / "out" / row["artifact"]).read_text()) > 0) != int(row["label"])

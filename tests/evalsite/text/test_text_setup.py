import html
import io
import json
import re
import zipfile

import pytest

from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from tests.evalsite.pages.looking import words
from tests.evalsite.setup.pages import Page, good_files, resubmit, submit, upload, url
from tests.support import campaigns, text


@pytest.fixture
def files(tmp_path):
    def with_table(table, classes=text.CLASSES):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path in text.save_classifier(tmp_path, classes).iterdir():
                archive.write(path, f"classifier/{path.name}")
        return {"system.model": upload("m.zip", buffer.getvalue()), "data.inputs": upload("t.csv", table)}

    return with_table


def offered(response, name):
    return re.findall(rf'type="radio"[^>]* name="{name}" value="([^"]*)"', response.text)


def test_what_was_understood_agrees_with_the_models_known_scores(client, evaluator, files):
    submit(client, url("new"), files(text.table(names=True)))
    page = words(client.get(url("setup-understood", Campaign.objects.get())))
    right = sum((text.score(sentence) > 0) == label for sentence, label in text.ROWS)
    assert f"right on {right} of {len(text.ROWS)} untouched texts" in page
    assert "column “sentence”, and the labels from “label”, as names" in page
    assert text.ROWS[-1][0] in page


def test_named_labels_take_the_models_order(client, evaluator, files):
    rows = [{"text": sentence, "label": ["zero", "one"][label]} for sentence, label in text.ROWS]
    submit(client, url("new"), files("\n".join(map(json.dumps, rows)).encode(), classes=["zero", "one"]))
    submit(client, url("setup-threat", Campaign.objects.get()))
    assert drafts.plan(Campaign.objects.get()).dataset.labels.tolist() == [label for _, label in text.ROWS]


def test_labels_that_the_model_does_not_name_need_an_order(client, evaluator, files):
    refused = submit(client, url("new"), files(text.table(names=True), classes=["LABEL_0", "LABEL_1"]))
    assert "order of the model's outputs" in Page(refused).errors["data.classes"]
    assert resubmit(client, refused, {"data.classes": "negative\npositive"}).status_code == 302


def test_unusual_columns_are_named_on_the_page_and_frozen(client, evaluator, files):
    table = b"Said,Also,Mood\ngood,dull,1\nawful,fun,0\n"
    asked = submit(client, url("new"), files(table))
    assert asked.context["question"].place == "data.text_column"
    asked = resubmit(client, asked, {"data.text_column": "Said"})
    resubmit(client, asked, {asked.context["question"].place: "Mood"})
    submit(client, url("setup-system", Campaign.objects.get()), {"data.text_column": "Also"})
    submit(client, url("setup-threat", Campaign.objects.get()))
    plan = drafts.plan(Campaign.objects.get())
    assert (plan.protocol.data.text_column, plan.protocol.data.label_column) == ("also", "mood")
    assert plan.dataset.pixels.tolist() == ["dull", "fun"]


def test_a_model_and_data_of_different_media_are_refused(client, evaluator, files):
    mixed = files(text.table()) | {"system.model": good_files()["system.model"]}
    assert "reads images" in Page(submit(client, url("new"), mixed)).errors["system.model"]


def test_only_what_applies_is_offered(client, evaluator, make_draft):
    draft = make_draft({})
    page = client.get(url("setup-threat", draft))
    assert (offered(page, "threat"), offered(page, "validity.oracle")) == (["text"], ["human"])
    assert Page(page).values["search.methods"] == ["greedy"]
    first = client.get(url("setup-system", draft))
    assert "system.stages:add" not in first.text and "squeeze" not in offered(first, "system.reject")
    assert "text" not in offered(client.get(url("setup-threat", campaigns.make_draft(evaluator))), "threat")


def test_a_threat_for_images_gives_way_when_the_data_becomes_text(client, make_draft):
    draft = make_draft({"threat": campaigns.LINF_THREAT, "validity": {"oracle": "assumed"}})
    assert submit(client, url("setup-threat", draft)).url == url("setup-study", draft)


def test_a_word_list_is_uploaded_tried_on_real_sentences_and_reviewed(client, make_draft):
    draft = make_draft({})
    added = submit(client, url("setup-threat", draft), {"threat.edits:add": "word_list"}, htmx=True)
    faulty = resubmit(client, added, {"threat.edits.3.file:upload": upload("w.txt", b"moment\n")})
    assert "no replacement" in Page(faulty).errors["threat.edits.3.file"]
    changes = {
        "threat.edits.3.file:upload": upload("w.txt", b"parts, <i>bits"),
        "threat.protected_words": "fine",
    }
    held = resubmit(client, added, changes, htmx=True)
    preview = client.post(url("setup-preview", draft), Page(held).values)
    assert "Dull in <i>bits, but" in words(preview) and "<i>" not in preview.text
    review = html.unescape(client.get(submit(client, resubmit(client, held).url).url).text)
    assert "replacements from a word list in up to 25% of the words" in review and "“fine”" in review


def test_an_exported_campaign_finds_its_files_again_unless_it_names_other_columns(client, make_draft):
    draft = make_draft({"threat": {"family": "text"}})
    exported = client.get(url("export", draft)).content
    client.post(url("import"), {"file": upload("same.toml", exported)})
    assert drafts.protocol_of(Campaign.objects.last()).document() == drafts.protocol_of(draft).document()
    client.post(url("import"), {"file": upload("other.toml", exported.replace(b'"sentence"', b'"title"'))})
    assert Page(client.get(url("setup-system", Campaign.objects.last()))).values["data.text_column"] == [
        "title"
    ]


def test_texts_are_offered_their_own_preset_alone(client, evaluator, files):
    address = submit(client, url("new"), files(text.table(names=True))).url
    offers = client.get(address).context["offers"]
    assert [offer.title for offer in offers if not offer.obstacle] == ["Text edits"]
    page = submit(client, address, {"preset": "text"})
    assert "What the study needs" in page.text and page.context["estimate"].seconds > 0
    assert Campaign.objects.get().draft["threat"] == {"family": "text"}

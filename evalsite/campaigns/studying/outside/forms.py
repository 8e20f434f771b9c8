from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

LARGEST_UPLOAD = 256 * 2**20
MOST = 1_000_000


def _code(label: str, help_text: str, required: bool = True) -> forms.RegexField:
    return forms.RegexField(
        r"\A[A-Za-z0-9][A-Za-z0-9_-]*\Z",
        strip=True,
        max_length=64,
        label=label,
        help_text=help_text,
        required=required,
        error_messages={"invalid": "Give only the code, such as C1A2B3C4: letters, digits, - and _."},
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
    )


def _limit(label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, required=False, min_value=1, max_value=MOST)


class PanelForm(forms.Form):
    completion_code = _code("Completion code", "From the panel. It is shown once a participant has finished.")
    fallback_code = _code(
        "Code for those who cannot take part",
        "Optional. For those who fail the training, or find nothing to read.",
        required=False,
    )
    most_participants = _limit("Most participants", "Blank for no limit. Everyone who enters takes a place.")
    most_items = _limit("Most items for each", "Blank for no limit. Controls count, and training does not.")
    prolific = forms.BooleanField(label="The panel is Prolific", required=False, initial=True)
    closed = forms.BooleanField(label="Closed to new participants", required=False)

    def clean(self) -> dict[str, Any]:
        terms = self.cleaned_data
        if terms.get("fallback_code") and terms["fallback_code"] == terms.get("completion_code"):
            self.add_error("fallback_code", "Use another code, or the panel cannot tell who finished.")
        return terms


class ExportForm(forms.Form):
    most = _limit("Most items", "Blank for all. Fewer are drawn at random. Controls are added to them.")


class ImportForm(forms.Form):
    file = forms.FileField(help_text="Label Studio's JSON or JSON-MIN, or a table of item, rater and label.")
    made_by = forms.ChoiceField(
        label="Who chose the labels?",
        choices=[("people", "People"), ("script", "A script or a model")],
        widget=forms.RadioSelect,
        help_text="Labels from a script or a model are kept for comparison, and never count as reads.",
    )
    site = forms.CharField(
        label="Where were they collected?",
        max_length=40,
        required=False,
        help_text="Optional. It tells apart raters with the same name or number, such as user 1 of two "
        "Label Studio installations. Give the same words each time.",
    )

    def clean_file(self) -> UploadedFile:
        file: UploadedFile = self.cleaned_data["file"]
        if (file.size or 0) > LARGEST_UPLOAD:
            raise forms.ValidationError(f"The file is over {LARGEST_UPLOAD // 2**20} MB. Import it in parts.")
        return file

from typing import Any

from django import forms
from django.http import QueryDict

from adjudication.models import Edition
from adjudication.remarks import MAX_COMMENT


class Paragraphs(forms.CharField):
    def to_python(self, value: Any) -> str:
        # A browser sends every line break as CR LF, which would make unchanged text look revised.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ReasonForm(forms.Form):
    reason = Paragraphs(
        max_length=MAX_COMMENT,
        widget=forms.Textarea({"rows": 2}),
        help_text="It goes into the log and the report, so call readers by their pseudonyms.",
        error_messages={"required": "Give a reason. An auditor will ask why this was done."},
    )

    def __init__(self, posted: QueryDict | None, *, needs_reason: bool) -> None:
        super().__init__(posted)
        self.fields["reason"].required = needs_reason
        self.fields["reason"].label = "Reason" if needs_reason else "Reason (optional)"


class EditionForm(ReasonForm):
    instructions = Paragraphs(widget=forms.Textarea({"rows": 7}))
    expertise = Paragraphs(
        label="Required expertise",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Optional. Each reader must confirm it.",
    )
    field_order = ["instructions", "expertise", "reason"]

    def __init__(self, posted: QueryDict | None, current: Edition, *, needs_reason: bool) -> None:
        super().__init__(posted, needs_reason=needs_reason)
        self.initial = {"instructions": current.instructions, "expertise": current.expertise}

    def clean(self) -> None:
        if all(self.cleaned_data.get(name) == text for name, text in self.initial.items()):
            raise forms.ValidationError("This is the same as the version in force. Change it, or cancel.")

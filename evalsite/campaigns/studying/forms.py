from dataclasses import replace
from typing import Any

from django import forms
from django.http import QueryDict

from adjudication.models import Edition
from adjudication.remarks import MAX_COMMENT
from evalsite.campaigns.setup.shelf import Spare
from evalsite.campaigns.studying.examples import Revisable

ExampleFields = tuple[Spare, forms.BoundField, forms.BoundField]


class Paragraphs(forms.CharField):
    def to_python(self, value: Any) -> str:
        # A browser sends every line break as CR LF, which would make unchanged text look revised.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ReasonForm(forms.Form):
    page = "campaigns/studying/change.html"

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
    page = "campaigns/studying/revise.html"

    instructions = Paragraphs(widget=forms.Textarea({"rows": 7}))
    expertise = Paragraphs(
        label="Required expertise",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Optional. Each reader must confirm it.",
    )

    def __init__(
        self, posted: QueryDict | None, current: Edition, examples: list[Revisable], *, needs_reason: bool
    ) -> None:
        super().__init__(posted, needs_reason=needs_reason)
        self.examples = examples
        self.initial = {"instructions": current.instructions, "expertise": current.expertise}
        for each in examples:
            number = each.spare.index
            label = f"Note for example {number} ({each.spare.label})"
            self.fields[f"note{number}"] = forms.CharField(
                label=label, required=False, initial=each.example.note
            )
            self.fields[f"shown{number}"] = forms.BooleanField(
                label="Show", required=False, initial=each.is_shown
            )

    def current_examples(self) -> list[ExampleFields]:
        return [self._fields_of(each.spare) for each in self.examples if each.is_shown]

    def further_examples(self) -> list[ExampleFields]:
        return [self._fields_of(each.spare) for each in self.examples if not each.is_shown]

    def _fields_of(self, spare: Spare) -> ExampleFields:
        return spare, self[f"note{spare.index}"], self[f"shown{spare.index}"]

    def clean(self) -> dict[str, Any]:
        """The arguments of a revision."""
        if not set(self.changed_data) - {"reason"}:
            raise forms.ValidationError("This is the same as the edition in force. Change it, or cancel.")
        typed = self.cleaned_data
        examples = [
            replace(each.example, note=typed.get(f"note{each.spare.index}", ""))
            for each in self.examples
            if typed[f"shown{each.spare.index}"]
        ]
        return {name: typed.get(name) for name in ("instructions", "expertise", "reason")} | {
            "examples": examples
        }

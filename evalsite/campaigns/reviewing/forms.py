from django import forms

from evalsite.campaigns.reviewing.samples import LARGEST

LONGEST_TEXT = 4000
GREATEST_SEED = 2**31 - 1


class RemarkForm(forms.Form):
    text = forms.CharField(max_length=LONGEST_TEXT, error_messages={"required": "Write something first."})


class SampleForm(forms.Form):
    size = forms.IntegerField(label="Cases", min_value=1, max_value=LARGEST, initial=20)
    seed = forms.IntegerField(min_value=0, max_value=GREATEST_SEED, initial=0)
    filter = forms.CharField(required=False, max_length=LONGEST_TEXT, widget=forms.HiddenInput)


class SignOffForm(forms.Form):
    version = forms.RegexField(r"^[0-9a-f]{1,64}\Z", widget=forms.HiddenInput)
    statement = forms.CharField(
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
        help_text="Say what you examined and what you conclude. It goes into the log and cannot be changed.",
    )

from django import forms
from django.contrib.auth.models import User

from evalsite.accounts import team
from evalsite.campaigns.models import Role
from solver.protocol import LONGEST_TIME_LIMIT


class MemberForm(forms.Form):
    username = forms.CharField(
        max_length=150, widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none"})
    )
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.READER)

    def clean_username(self) -> User:
        name, active = self.cleaned_data["username"], team.members()
        user = active.filter(username=name).first() or active.filter(username__iexact=name).first()
        if user is None:
            raise forms.ValidationError(
                "Nobody has that username. Check the spelling; someone new needs an invitation link."
            )
        return user


class RoleInvitationForm(forms.Form):
    prefix = "invite"

    role = forms.TypedChoiceField(label="Invite as", choices=Role.choices, coerce=Role, initial=Role.READER)
    note = forms.CharField(
        label="Who it is for",
        required=False,
        max_length=200,
        help_text="Optional. It helps you tell open invitations apart.",
    )


class TimeLimitForm(forms.Form):
    time_limit = forms.FloatField(
        label="Seconds for each case", min_value=0.001, max_value=LONGEST_TIME_LIMIT
    )


class BatchForm(TimeLimitForm):
    archive = forms.FileField(
        label="Batch folder, zipped",
        help_text="With summary.csv and run_results, from Counterproof or MIPVerify.",
        widget=forms.FileInput({"accept": ".zip"}),
    )

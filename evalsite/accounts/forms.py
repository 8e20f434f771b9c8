from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User

from evalsite.accounts import guessing, throttle

PASSWORD_HELP = "At least 8 characters, and not a common password."


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match. Both are case-sensitive.",
    }

    def clean(self) -> dict[str, Any]:
        """Raises Throttled, before the password is looked at."""
        if self.errors:
            return self.cleaned_data
        assert self.request
        counted = throttle.begin(guessing.sign_in_limits(self.request, self.cleaned_data["username"]))
        cleaned = super().clean()
        throttle.forgive(counted)
        return cleaned


class InviteForm(forms.Form):
    note = forms.CharField(
        label="Who is it for?",
        max_length=200,
        required=False,
        help_text="Optional. Only administrators see this note.",
    )
    admin = forms.BooleanField(label="Make them an administrator", required=False)


class JoinForm(auth_forms.UserCreationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = "Letters, digits and @ . + - _ with no spaces."
        _describe_password(self.fields["password1"], self.fields["password2"])


def password_form(user: User, data: Any = None) -> auth_forms.SetPasswordForm:
    """Asks for the current password only if there is one."""
    kind = auth_forms.PasswordChangeForm if user.has_usable_password() else auth_forms.SetPasswordForm
    return _described(kind(user, data))


def reset_form(user: User, data: Any = None) -> auth_forms.SetPasswordForm:
    return _described(auth_forms.SetPasswordForm(user, data))


def _described(form: auth_forms.SetPasswordForm) -> auth_forms.SetPasswordForm:
    _describe_password(form.fields["new_password1"], form.fields["new_password2"])
    return form


def _describe_password(password: forms.Field, repeated: forms.Field) -> None:
    password.help_text = PASSWORD_HELP
    repeated.label = "Repeat it"
    repeated.help_text = ""

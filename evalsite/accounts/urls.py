from django.urls import path

from evalsite.accounts.views import join, password, people, sign_in

app_name = "accounts"
urlpatterns = [
    path("sign-in/", sign_in.with_password, name="sign-in"),
    path("sign-in/<slug:token>/", sign_in.with_link, name="sign-in-link"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("join/<slug:token>/", join.join, name="join"),
    path("account/", password.password, name="password"),
    path("people/", people.people, name="people"),
    path("people/invitations/<int:invitation_id>/revoke/", people.revoke, name="revoke"),
]

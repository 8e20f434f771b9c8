from django.urls import path

from evalsite.accounts.views import join, password, people, person, sign_in

app_name = "accounts"
urlpatterns = [
    path("sign-in/", sign_in.WithPassword.as_view(), name="sign-in"),
    path("sign-in/<slug:token>/", sign_in.with_link, name="sign-in-link"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("join/<slug:token>/", join.join, name="join"),
    path("account/", password.password, name="password"),
    path("reset/<slug:token>/", password.reset, name="reset"),
    path("people/", people.people, name="people"),
    path("people/invitations/<int:invitation_id>/revoke/", people.revoke, name="revoke"),
    path("people/<int:user_id>/", person.person, name="person"),
    path("people/<int:user_id>/reset-link/", person.make_reset_link, name="make-reset-link"),
    path("people/<int:user_id>/promote/", person.promote, name="promote"),
    path("people/<int:user_id>/demote/", person.demote, name="demote"),
    path("people/<int:user_id>/remove/", person.remove, name="remove"),
    path("people/<int:user_id>/reinstate/", person.reinstate, name="reinstate"),
]

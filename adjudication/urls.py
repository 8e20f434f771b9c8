from django.urls import path

from adjudication.views import items, pages

app_name = "adjudication"
urlpatterns = [
    path("<slug:study_token>/", pages.read, name="read"),
    path("<slug:study_token>/confirm/", pages.confirm, name="confirm"),
    path("<slug:study_token>/examples/<int:number>/<int:index>", pages.example, name="example"),
    path("<slug:study_token>/session/", pages.session, name="session"),
    path("<slug:study_token>/next/", items.next_item, name="next"),
    path("<slug:study_token>/leave/", items.leave, name="leave"),
    path("<slug:study_token>/<slug:lease_token>/stimulus", items.stimulus, name="stimulus"),
    path(
        "<slug:study_token>/<slug:lease_token>/original", items.stimulus, {"original": True}, name="reference"
    ),
    path("<slug:study_token>/<slug:lease_token>/answer/", items.answer, name="answer"),
    path("<slug:study_token>/<slug:lease_token>/resolve/", items.resolve, name="resolve"),
]

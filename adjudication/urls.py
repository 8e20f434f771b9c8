from django.urls import path

from adjudication import views

app_name = "adjudication"
urlpatterns = [
    path("<slug:study_token>/", views.read, name="read"),
    path("<slug:study_token>/next/", views.next_item, name="next"),
    path("<slug:study_token>/<slug:lease_token>/stimulus", views.stimulus, name="stimulus"),
    path("<slug:study_token>/<slug:lease_token>/answer/", views.answer, name="answer"),
]

from django.urls import path

from evalsite.campaigns.studying import views

urlpatterns = [
    path("<int:pk>/study/", views.overview, name="study"),
]

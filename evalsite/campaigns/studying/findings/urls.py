from django.urls import path

from evalsite.campaigns.studying.findings import views

urlpatterns = [
    path("<int:pk>/study/results/", views.results, name="study-results"),
    path("<int:pk>/study/protocol/", views.protocol, name="study-protocol"),
]

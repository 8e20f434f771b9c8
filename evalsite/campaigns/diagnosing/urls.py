from django.urls import path

from evalsite.campaigns.diagnosing import views

urlpatterns = [
    path("<int:pk>/diagnostics/", views.diagnostics, name="diagnostics"),
    path("<int:pk>/diagnostics/run/", views.diagnose, name="diagnose"),
    path("<int:pk>/diagnostics/<int:diagnosis_id>/<slug:sign>/remedy/", views.remedy, name="remedy"),
]

from django.urls import path

from evalsite.audit.reporting import views

urlpatterns = [
    path("<int:pk>/report/", views.report, name="report"),
    path("<int:pk>/report.<slug:kind>", views.export, name="report_export"),
]

from django.urls import path

from evalsite.audit.comparing import replay_views, views

urlpatterns = [
    path("<int:pk>/compare/", views.choose, name="compare"),
    path("<int:pk>/compare/<int:other_id>/", views.comparison, name="comparison"),
    path("<int:pk>/compare/<int:other_id>/cases.csv", views.download, name="comparison-csv"),
    path("<int:pk>/compare/<int:other_id>/reveal/", views.reveal, name="comparison-reveal"),
    path("<int:pk>/replay/", replay_views.choose, name="replay"),
    path("<int:pk>/replay/<int:other_id>/", replay_views.start, name="replay-start"),
    path("<int:pk>/replay/another-model/", replay_views.against_another, name="replay-another"),
]

from django.urls import path

from evalsite.campaigns.studying import changes, views
from evalsite.campaigns.studying.findings import urls as findings
from evalsite.campaigns.studying.outside import urls as outside

urlpatterns = [
    path("<int:pk>/study/", views.overview, name="study"),
    path("<int:pk>/study/reveal/", views.reveal, name="study-reveal"),
    path("<int:pk>/study/instructions/", changes.revise, name="study-revise"),
    path("<int:pk>/study/lock/", changes.lock, name="study-lock"),
    path("<int:pk>/study/unlock/", changes.unlock, name="study-unlock"),
    path("<int:pk>/study/readers/<int:number>/exclude/", changes.exclude, name="study-exclude"),
    path("<int:pk>/study/readers/<int:number>/reinstate/", changes.reinstate, name="study-reinstate"),
    path("<int:pk>/study/readers/<int:number>/retrain/", changes.retrain, name="study-retrain"),
    *findings.urlpatterns,
    *outside.urlpatterns,
]

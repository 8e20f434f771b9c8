from django.urls import path

from evalsite.campaigns.setup.views import (
    actions,
    choose,
    pipeline,
    review,
    study,
    system,
    threat,
    understood,
    waiting,
)

urlpatterns = [
    path("new/", system.new, name="new"),
    path("import/", actions.import_file, name="import"),
    path("uploads/<int:pk>/", waiting.upload, name="upload"),
    path("pipeline/", pipeline.pipeline, name="setup-pipeline"),
    path("<int:pk>/setup/", actions.resume, name="setup"),
    path("<int:pk>/setup/system/", system.system, name="setup-system"),
    path("<int:pk>/setup/understood/", understood.understood, name="setup-understood"),
    path("<int:pk>/setup/abilities/", understood.abilities, name="setup-abilities"),
    path("<int:pk>/setup/choose/", choose.choose, name="setup-choose"),
    path("<int:pk>/setup/threat/", threat.threat, name="setup-threat"),
    path("<int:pk>/setup/preview/", threat.preview, name="setup-preview"),
    path("<int:pk>/setup/study/", study.study, name="setup-study"),
    path("<int:pk>/setup/needs/", study.needs, name="setup-needs"),
    path("<int:pk>/setup/review/", review.review, name="setup-review"),
    path("<int:pk>/launch/", review.launch, name="launch"),
    path("<int:pk>/clone/", actions.clone, name="clone"),
    path("<int:pk>/delete/", actions.delete, name="delete"),
    path("<int:pk>/export/", actions.export, name="export"),
]

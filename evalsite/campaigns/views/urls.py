from django.urls import path

from evalsite.campaigns.views import amendments, case, controls, images, people, result, searches, validity

urlpatterns = [
    path("<int:pk>/", result.result, name="result"),
    path("<int:pk>/summary/", result.summary, name="summary"),
    path("<int:pk>/gallery/", result.tiles, name="gallery"),
    path("<int:pk>/searches/", searches.searches, name="searches"),
    path("<int:pk>/validity/", validity.validity, name="validity"),
    path("<int:pk>/regenerate/", amendments.regenerate, name="regenerate"),
    path("<int:pk>/cases/<int:index>/regenerate/", amendments.regenerate, name="regenerate-case"),
    path("<int:pk>/reveal/", result.reveal, name="reveal"),
    path("<int:pk>/pause/", controls.pause, name="pause"),
    path("<int:pk>/resume/", controls.resume, name="resume"),
    path("<int:pk>/cancel/", controls.cancel, name="cancel"),
    path("<int:pk>/reruns/<slug:name>/", amendments.rerun, name="rerun"),
    path("<int:pk>/cases/<int:index>/solve-again/", amendments.solve_again, name="solve_again"),
    path("<int:pk>/attacks/<slug:name>/", amendments.attack, name="attack"),
    path("<int:pk>/import-candidates/", amendments.import_candidates, name="import-candidates"),
    path("<int:pk>/batch.zip", amendments.export_batch, name="export-batch"),
    path("<int:pk>/batch/", amendments.import_batch, name="import-batch"),
    path("<int:pk>/cases/<int:index>/", case.case, name="case"),
    path("<int:pk>/cases/<int:index>/original.png", images.original, name="original"),
    path("<int:pk>/candidates/<int:candidate_id>/picture.png", images.picture, name="picture"),
    path("<int:pk>/candidates/<int:candidate_id>/difference.png", images.difference, name="difference"),
    path("<int:pk>/candidates/<int:candidate_id>/artifact", images.artifact, name="artifact"),
    path("<int:pk>/people/", people.people, name="people"),
    path("<int:pk>/people/add/", people.add, name="add-member"),
    path("<int:pk>/people/invite/", people.invite, name="invite"),
    path("<int:pk>/people/<int:membership_id>/remove/", people.remove, name="remove-member"),
]

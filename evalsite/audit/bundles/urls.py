from django.urls import path

from evalsite.audit.bundles import views

urlpatterns = [
    path("import-bundle/", views.upload, name="import-bundle"),
    path("<int:pk>/bundle/", views.page, name="bundle"),
    path("<int:pk>/bundle/download/", views.download, name="download-bundle"),
    path("<int:pk>/bundle/share/", views.share, name="share-imported"),
    path("<int:pk>/bundle/share/<int:membership_id>/remove/", views.unshare, name="unshare-imported"),
]

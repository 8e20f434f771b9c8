from django.urls import path

from evalsite.keeping import views

urlpatterns = [
    path("archived/", views.archived, name="archived"),
    path("deleted/", views.deleted, name="deleted"),
    path("<int:pk>/archive/", views.archive, name="archive"),
    path("<int:pk>/unarchive/", views.unarchive, name="unarchive"),
    path("<int:pk>/destroy/", views.destroy, name="destroy"),
]

from django.urls import URLPattern, path
from django.views.generic import RedirectView

home = RedirectView.as_view(url="/")

urlpatterns: list[URLPattern] = [
    path("new/", home, name="new"),
    path("import/", home, name="import"),
    path("<int:pk>/setup/", home, name="setup"),
    path("<int:pk>/clone/", home, name="clone"),
    path("<int:pk>/export/", home, name="export"),
]

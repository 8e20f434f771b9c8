from django.urls import include, path

from evalsite.campaigns.views import home

urlpatterns = [
    path("", home.home, name="home"),
    path("", include("evalsite.accounts.urls")),
    path("campaigns/", include("evalsite.campaigns.urls")),
    path("read/", include("adjudication.urls")),
]

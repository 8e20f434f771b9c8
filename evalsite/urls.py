from django.urls import include, path

from adjudication.outside.views import enter
from evalsite.accounts.guessing import behind_a_secret
from evalsite.campaigns.views import home

urlpatterns = [
    path("", home.home, name="home"),
    path("", include("evalsite.accounts.urls")),
    path("campaigns/", include("evalsite.campaigns.urls")),
    path("panel/<slug:secret>/", behind_a_secret(enter), name="panel"),
    path("read/", include("adjudication.urls")),
]

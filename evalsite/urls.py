from django.urls import include, path

from adjudication.outside.views import enter
from evalsite.campaigns.views import home

urlpatterns = [
    path("", home.home, name="home"),
    path("", include("evalsite.accounts.urls")),
    path("campaigns/", include("evalsite.campaigns.urls")),
    path("panel/<slug:secret>/", enter, name="panel"),
    path("read/", include("adjudication.urls")),
]

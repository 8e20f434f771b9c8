from django.urls import include, path

from adjudication.outside.views import enter
from evalsite.accounts.guessing import behind_a_secret
from evalsite.campaigns.views import home
from evalsite.operations import error_pages
from evalsite.operations.views import status_page

handler400, handler500 = error_pages.bad_request, error_pages.server_error

urlpatterns = [
    path("read/", include("adjudication.urls")),  # first, since most requests are readers'
    path("", home.home, name="home"),
    path("", include("evalsite.accounts.urls")),
    path("campaigns/", include("evalsite.campaign_urls")),
    path("panel/<slug:secret>/", behind_a_secret(enter), name="panel"),
    path("status/", status_page, name="status"),
]

from evalsite.audit.bundles import urls as bundles
from evalsite.audit.comparing import urls as comparing
from evalsite.audit.reporting import urls as reporting
from evalsite.campaigns.curves import urls as curves
from evalsite.campaigns.developing import urls as developing
from evalsite.campaigns.diagnosing import urls as diagnosing
from evalsite.campaigns.reviewing import urls as reviewing
from evalsite.campaigns.setup import urls as setup
from evalsite.campaigns.studying import urls as studying
from evalsite.campaigns.views import urls as views
from evalsite.keeping import urls as keeping

app_name = "campaigns"
urlpatterns = [
    *setup.urlpatterns,
    *views.urlpatterns,
    *developing.urlpatterns,
    *diagnosing.urlpatterns,
    *curves.urlpatterns,
    *studying.urlpatterns,
    *bundles.urlpatterns,
    *comparing.urlpatterns,
    *reporting.urlpatterns,
    *reviewing.urlpatterns,
    *keeping.urlpatterns,
]

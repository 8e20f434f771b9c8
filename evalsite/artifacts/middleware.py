from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from evalsite.artifacts.store import DamagedArtifact


class ExplainDamage(MiddlewareMixin):
    """Whichever page meets a damaged artifact says so, where it would otherwise show a bare server error."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, DamagedArtifact):
            return HttpResponse(str(exception), "text/plain; charset=utf-8", status=500)
        return None

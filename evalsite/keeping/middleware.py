from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from evalsite.campaigns.history.log import Archived


class ExplainArchived(MiddlewareMixin):
    """Whichever page tries to change an archived campaign says why it could not."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Archived):
            return None
        messages.error(request, exception.message)
        address = reverse("campaigns:result", args=[exception.campaign_id])
        return HttpResponseClientRedirect(address) if "HX-Request" in request.headers else redirect(address)

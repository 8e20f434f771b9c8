"""Only members can make the server write an upload to disk."""

from django.contrib.auth.models import User
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

from adjudication.outside import people


class DiscardStrangersFiles(MiddlewareMixin):
    """The CSRF check reads a form, files and all, before any view can ask who sent it."""

    def process_request(self, request: HttpRequest) -> None:
        if request.content_type == "multipart/form-data" and not _is_member(request):
            request.upload_handlers = [MemoryFileUploadHandler(request)]  # it drops what it cannot hold


def _is_member(request: HttpRequest) -> bool:
    return isinstance(request.user, User) and not people.is_outsider(request.user)

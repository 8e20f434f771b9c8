from django.contrib.auth.models import User
from django.db.models import QuerySet


def members() -> QuerySet[User]:
    """Those who can hold a role. Outside readers have accounts too, and are not among them."""
    return User.objects.filter(is_active=True, outsider=None)

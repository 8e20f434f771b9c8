"""The mathematics of Counterproof. It needs neither Django nor Celery, so it works from a notebook."""

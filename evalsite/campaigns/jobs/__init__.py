"""The job queue. The database owns the work; a Celery message only wakes a worker."""

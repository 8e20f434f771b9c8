from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection


def all_at_once(function, arguments):
    """Call the function on each argument, in threads that start together, each with its own connection."""
    start = Barrier(len(arguments))

    def call(argument):
        start.wait()
        try:
            return function(argument)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(call, arguments))

"""From another installation's bundle to a read-only campaign here."""

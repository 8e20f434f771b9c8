"""Running an installation: the web server, health, status and logs."""

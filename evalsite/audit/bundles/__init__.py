"""Exporting and importing bundles. `evalsite.bundle_format` has the format itself."""

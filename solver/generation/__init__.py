"""Searches of threats whose members are generated from parameters: transforms and edits.

Each method is the module here with its name, and has a function `search(collector, threat, spec)`.
"""

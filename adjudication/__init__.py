"""Blinded studies: images or texts, with opaque keys, go in, and what readers saw comes out.

Nothing here holds a prediction or a question's true label, so no page of this app can leak one.
"""

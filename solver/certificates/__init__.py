"""Rechecking proofs with code that the verifier does not use. Start at `checker`, or docs/certificates.md."""

"""Rechecking proofs about brightness and contrast. See docs/certificates.md."""

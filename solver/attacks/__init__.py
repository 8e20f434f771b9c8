"""Searches. They only propose candidates; the referee decides."""

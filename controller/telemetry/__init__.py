"""Metrics, which any layer above the domain may record."""

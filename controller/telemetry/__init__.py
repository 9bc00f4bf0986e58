"""Metrics, traces and health, which any layer above the domain may record."""

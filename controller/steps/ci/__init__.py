"""Explains red CI."""

"""Measures retrieval on real history. docs/retrieval.md gives the method."""

"""Reads a CI log of any size, and keeps the lines that say why the job failed."""

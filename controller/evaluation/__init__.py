"""Scores the reviewer on labelled cases."""

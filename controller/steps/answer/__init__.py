"""Replies to people's comments."""

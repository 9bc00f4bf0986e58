"""Source code, read with the git program from bare repositories. Nothing is checked out."""

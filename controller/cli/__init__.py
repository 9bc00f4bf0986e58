"""Commands. Settings are read once here, and the parts wired together."""

"""Workers and shutdown: where outcomes become queue actions."""

"""The loop, its steps, and the status manager that writes Check Runs."""

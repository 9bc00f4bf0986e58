"""Deadlines and bounds for waiting on peers, shared by every package that has one."""

"""Authenticates events, turns them into keys and intents, and enqueues them."""

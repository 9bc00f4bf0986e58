"""The database: queue, intents, records and spend, on SQLite or PostgreSQL."""

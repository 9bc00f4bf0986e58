"""The agent that proposes titles and descriptions. It never writes."""

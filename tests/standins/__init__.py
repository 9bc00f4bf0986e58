"""Local servers that play GitHub and the model providers, for the tests and the demo."""

"""Turns what people say into proposed lessons, and proposes them in a pull request."""

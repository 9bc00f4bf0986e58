"""pullwarden: a Kubernetes-style controller for GitHub pull requests."""

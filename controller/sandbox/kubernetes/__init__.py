"""Runs each command in a Kubernetes Job of its own. Start at `sandbox.KubernetesSandbox`."""

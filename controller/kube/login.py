"""The login to the API server, for the policy watch and for the sandbox's Jobs."""

import os

from kubernetes.client import Configuration
from kubernetes.config.incluster_config import load_incluster_config
from kubernetes.config.kube_config import load_kube_config

from controller.domain.errors import InvalidConfiguration


def log_in(needed_by: str = "POLICY_NAMESPACE") -> Configuration:
    """KUBECONFIG, or else the pod's ServiceAccount. Never whichever cluster ~/.kube points at."""
    configuration = Configuration(retries=0)
    path = os.environ.get("KUBECONFIG")
    try:
        if path:
            load_kube_config(path, client_configuration=configuration, persist_config=False)  # type: ignore[no-untyped-call]
        else:
            load_incluster_config(configuration)  # type: ignore[no-untyped-call]
    except Exception as error:  # noqa: BLE001 (the loaders let many built-in errors through)
        # The error's text is left out: a parser's may quote a token.
        problem = (
            f"KUBECONFIG ({path}) is not a readable kubeconfig with a current context"
            if path
            else "set KUBECONFIG, or run in a pod that has its ServiceAccount's token"
        )
        raise InvalidConfiguration(
            f"{needed_by} needs a Kubernetes login: {problem} ({type(error).__name__})"
        ) from None
    return configuration

"""Finds the credentials for the API server, for both client libraries."""

import os

import kopf
from kubernetes.client import Configuration
from kubernetes.config.incluster_config import load_incluster_config
from kubernetes.config.kube_config import load_kube_config

from controller.domain.errors import InvalidConfiguration


def log_in() -> Configuration:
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
            f"POLICY_NAMESPACE needs a Kubernetes login: {problem} ({type(error).__name__})"
        ) from None
    return configuration


def for_kopf(configuration: Configuration) -> kopf.ConnectionInfo:
    header = configuration.get_api_key_with_prefix("BearerToken") or ""
    scheme, _, token = header.strip().rpartition(" ")
    return kopf.ConnectionInfo(
        server=configuration.host,
        ca_path=configuration.ssl_ca_cert,
        insecure=not configuration.verify_ssl,
        scheme=scheme or None,
        token=token or None,
        certificate_path=configuration.cert_file,
        private_key_path=configuration.key_file,
    )

"""Our three requests about policies: list, patch a status, create an Event."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import kopf
from kubernetes.client import (
    ApiClient,
    ApiException,
    Configuration,
    CoreV1Api,
    CoreV1Event,
    CustomObjectsApi,
)
from urllib3.exceptions import HTTPError

from controller.domain.errors import InvalidConfiguration, Transient
from controller.kube.login import log_in
from controller.kube.resource import GROUP, KIND, PLURAL, VERSION, Condition, PolicyObject, Status
from controller.network.deadline import Deadline
from controller.network.pools import bound_manager

TIMEOUT_SECONDS = 10
_MAX_REPLY_BYTES = 64 * 2**20
_REMEDIES: dict[int | None, str] = {
    HTTPStatus.UNAUTHORIZED: "; the login was refused",
    HTTPStatus.FORBIDDEN: "; check the ServiceAccount's Role",
    HTTPStatus.NOT_FOUND: "; check that the CRD is installed",
}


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


def _connect() -> ApiClient:
    client = ApiClient(log_in())
    bound_manager(client.rest_client.pool_manager, _MAX_REPLY_BYTES)
    return client


class PolicyApi:
    def __init__(self, namespace: str) -> None:
        if not re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", namespace):
            raise InvalidConfiguration(f"POLICY_NAMESPACE: {namespace!r} is not a namespace's name")
        self._namespace = namespace
        self._client = _connect()

    def policies(self) -> list[PolicyObject]:
        with self._request(f"list {PLURAL}") as api:
            listed: Any = api.list_namespaced_custom_object(GROUP, VERSION, self._namespace, PLURAL)
        return [PolicyObject.from_body(body) for body in listed["items"]]

    def replace_status(self, policy: PolicyObject, status: Status) -> bool:
        """False if the object has changed since it was listed: of racing replicas, one wins."""
        value = status.model_dump(mode="json", by_alias=True, exclude_none=True)
        # A merge patch would keep the fields that have been removed from the last good spec.
        patch: list[dict[str, Any]] = [
            {"op": "add", "path": "/metadata/resourceVersion", "value": policy.resource_version},
            {"op": "add", "path": "/status", "value": value},
        ]
        with self._request(f"patch {PLURAL}/status") as api:
            try:
                api.patch_namespaced_custom_object_status(
                    *(GROUP, VERSION, self._namespace, PLURAL, policy.name, patch),
                    field_manager="pullwarden",
                    _content_type="application/json-patch+json",
                )
            except ApiException as error:
                if error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                    return False
                raise
        return True

    def post_event(self, policy: PolicyObject, ready: Condition, now: str) -> None:
        event = {
            "metadata": {"generateName": f"{policy.name[:50].rstrip('.-')}-"},
            "involvedObject": {
                "apiVersion": f"{GROUP}/{VERSION}",
                "kind": KIND,
                "namespace": self._namespace,
                "name": policy.name,
                "uid": policy.uid,
            },
            "type": "Normal" if ready.status == "True" else "Warning",
            "reason": ready.reason,
            "message": ready.message,
            "source": {"component": "pullwarden"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        body = CoreV1Event.model_validate(event)
        with self._request("create events"):
            CoreV1Api(self._client).create_namespaced_event(self._namespace, body)

    def close(self) -> None:
        self._client.close()  # type: ignore[no-untyped-call]

    @contextmanager
    def _request(self, action: str) -> Iterator[CustomObjectsApi]:
        failure = f"cannot {action} in {self._namespace}"
        try:
            with Deadline(TIMEOUT_SECONDS):
                yield CustomObjectsApi(self._client)
        except ApiException as error:
            if error.status == HTTPStatus.UNAUTHORIZED:
                self.close()
                self._client = _connect()  # The token may have been rotated.
            remedy = _REMEDIES.get(error.status, "")
            raise Transient(f"{failure}: {error.status} {error.reason}{remedy}") from None
        except HTTPError as error:
            raise Transient(f"{failure}: {error}") from None

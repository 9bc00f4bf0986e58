"""Traces, exported over OTLP when the standard variables name an endpoint. No span holds text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace

_TRACER = trace.get_tracer("pullwarden")  # A proxy, so it follows a provider that is set later.


@contextmanager
def span(name: str, attributes: dict[str, str | int]) -> Iterator[trace.Span]:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):  # Nothing is exported.
        yield trace.INVALID_SPAN
        return
    # An exception's message can quote a provider, and so a credential.
    with _TRACER.start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


def export_if_asked() -> None:
    """The SDK reads the rest of its variables itself, and flushes when the process exits."""

    def setting(name: str) -> str:
        prefixes = ("OTEL_EXPORTER_OTLP_TRACES_", "OTEL_EXPORTER_OTLP_")
        return next(filter(None, (os.environ.get(prefix + name) for prefix in prefixes)), "")

    if not setting("ENDPOINT") or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        return
    from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as http
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    name = os.environ.get("OTEL_SERVICE_NAME", "pullwarden")
    provider = TracerProvider(resource=Resource.create({"service.name": name}))
    exporter = grpc.OTLPSpanExporter() if setting("PROTOCOL") == "grpc" else http.OTLPSpanExporter()
    provider.add_span_processor(BatchSpanProcessor(exporter))
    trace.set_tracer_provider(provider)

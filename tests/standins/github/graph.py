"""The GraphQL endpoint: runs a query against the schema, and words errors as GitHub does."""

import functools
from pathlib import Path

import graphql

from ..loopback import Response
from .graph_nodes import Nodes
from .refusals import Refusal

ERROR_TYPES = {400: "MISSING_PAGINATION_BOUNDARIES", 403: "FORBIDDEN", 404: "NOT_FOUND"}


@functools.cache
def schema():
    return graphql.build_schema(Path(__file__).with_name("schema.graphql").read_text())


def serve(hub, caller, body):
    if caller.kind == "app":
        raise Refusal(401, "Bad credentials")
    document, errors = compiled(body)
    if errors:
        return Response(200, {"errors": [error.formatted for error in errors]})
    result = graphql.execute_sync(
        schema(),
        document,
        Nodes(hub, caller).root(),
        variable_values=body.get("variables"),
        operation_name=body.get("operationName"),
        field_resolver=_resolve,
    )
    answer = {} if result.data is None else {"data": result.data}
    if result.errors:
        answer["errors"] = [_worded(error) for error in result.errors]
    return Response(200, answer)


def is_mutation(body):
    document, _ = compiled(body)
    operation = document and graphql.get_operation_ast(document, body.get("operationName"))
    return operation is not None and operation.operation == graphql.OperationType.MUTATION


def compiled(body):
    return _compile(str(body.get("query", "")) if isinstance(body, dict) else "")


@functools.lru_cache(maxsize=256)
def _compile(query):
    try:
        document = graphql.parse(query)
    except graphql.GraphQLSyntaxError as error:
        return None, [error]
    return document, graphql.validate(schema(), document)


def _resolve(node, info, **arguments):
    value = node[info.field_name]
    return value(**arguments) if callable(value) else value


def _worded(error):
    cause = error.original_error
    if isinstance(cause, Refusal):
        return {"type": ERROR_TYPES[cause.response.status], **error.formatted}
    if error.path:  # A resolver broke, which is the stand-in's fault and not the query's.
        raise error
    return error.formatted

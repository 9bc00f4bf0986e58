"""What a GraphQL query costs, by GitHub's published formula.

Each connection takes one request for each of its parents, as if every page above it were full.
The sum is divided by 100 and rounded, and no query costs less than a point.
"""

import graphql

from . import graph


def points(body):
    document, errors = graph.compiled(body)
    operation = not errors and graphql.get_operation_ast(document, body.get("operationName"))
    if not operation:
        return 1
    defaults = {
        it.variable.name.value: graphql.value_from_ast_untyped(it.default_value)
        for it in operation.variable_definitions or ()
        if it.default_value
    }
    variables = defaults | (body.get("variables") or {})
    fragments = {it.name.value: it for it in document.definitions if it is not operation}

    def requests(node, parents):
        if _is_left_out(node, variables):
            return 0
        if isinstance(node, graphql.FragmentSpreadNode):
            node = fragments[node.name.value]
        if not node.selection_set:
            return 0
        size = _page_size(node, variables)
        within = parents if size is None else parents * size
        nested = sum(requests(it, within) for it in node.selection_set.selections)
        return nested if size is None else parents + nested

    return max(1, int(requests(operation, 1) / 100 + 0.5))


def _page_size(node, variables):
    for argument in getattr(node, "arguments", None) or ():
        if argument.name.value in ("first", "last"):
            size = graphql.value_from_ast_untyped(argument.value, variables)
            if isinstance(size, int):
                return size
    return None


def _is_left_out(node, variables):
    return any(
        graphql.value_from_ast_untyped(it.arguments[0].value, variables)
        is (it.name.value == "skip")
        for it in node.directives or ()
    )

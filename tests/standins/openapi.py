"""Holds logged traffic to GitHub's published descriptions of its REST and GraphQL APIs.

The stand-in and the client could agree with each other and both be wrong. This is the check.
"""

import functools
import json
import re
from pathlib import Path

import graphql
from jsonschema.validators import extend
from openapi_schema_validator import OAS30Validator

PACKAGES = Path(__file__).parents[1] / "node_modules" / "@octokit"
BY_ID = re.compile(r"^/repositories/\d+")
# OpenAPI has no way to say that a path parameter may hold slashes.
SLASHED_PARAMETERS = {"{path}", "{ref}", "{tree_sha}"}
PORT = re.compile(r"//127\.0\.0\.1:\d+")

_inlined = set()
_valid = set()


def disagreements(exchanges) -> list[str]:
    """Everything in `GitHub.requests` that GitHub's own descriptions contradict."""
    problems = []
    for exchange in list(exchanges):
        check = _graphql_problems if exchange.path == "/graphql" else _rest_problems
        problems += [f"{exchange.method} {exchange.path}: {it}" for it in check(exchange)]
    return list(dict.fromkeys(problems))


@functools.cache
def graphql_schema():
    # GitHub's schema breaks a few rules of the specification, none of which affect queries.
    text = _read("graphql-schema/schema.graphql")
    return graphql.build_schema(text, assume_valid=True, no_location=True)


def _graphql_problems(exchange):
    body = exchange.body if isinstance(exchange.body, dict) else {}
    return _query_problems(body.get("query", ""))


@functools.cache
def _query_problems(query):
    try:
        return [error.message for error in graphql.validate(graphql_schema(), graphql.parse(query))]
    except graphql.GraphQLSyntaxError as error:
        return [error.message]


def _rest_problems(exchange):
    # Redirects after a rename lead to this undocumented form of a repository's address.
    operation = _operation(exchange.method, BY_ID.sub("/repos/owner/name", exchange.path))
    if operation is None:
        yield "no such route"
        return
    yield from _query_string_problems(operation, exchange.query)
    yield from _request_body_problems(operation, exchange.body)
    if not exchange.injected:
        yield from _response_problems(operation, exchange.status, exchange.response)


def _query_string_problems(operation, query):
    parameters = map(_follow, operation.get("parameters", []))
    known = {it["name"]: _follow(it["schema"]) for it in parameters if it["in"] == "query"}
    for name, text in query.items():
        if name not in known:
            yield f"unknown query parameter {name}"
            continue
        is_number = known[name].get("type") == "integer" and text.isdecimal()
        yield from _violations(f"query {name}", known[name], int(text) if is_number else text)


def _request_body_problems(operation, body):
    described = operation.get("requestBody", {})
    schema = _json_schema(described)
    if body is None:
        if described.get("required"):
            yield "the request needs a body"
    elif schema is None:
        yield "the request takes no body"
    else:
        if "in_reply_to" in schema.get("properties", {}) and "in_reply_to" in body:
            schema = _reply_schema()
        yield from _violations("request", schema, body)
        yield from (f"unknown request field {name}" for name in _unknown_fields(schema, body))


@functools.cache
def _reply_schema():
    """The schema requires an anchor even of a reply, which its own words say is then ignored."""
    operation = _operation("POST", "/repos/owner/name/pulls/1/comments")
    return _json_schema(operation["requestBody"]) | {"required": ["body", "in_reply_to"]}


def _response_problems(operation, status, body):
    described = operation["responses"].get(str(status))
    if described is None:
        # The description lists few of the redirects and errors that a route can give.
        if status < 300:
            yield f"undocumented status {status}"
    elif (schema := _json_schema(_follow(described))) and not isinstance(body, bytes):
        yield from _violations("response", schema, body)


def _unknown_fields(schema, value):
    """GitHub ignores a misspelt field, so the schemas allow one. It is still a mistake."""
    schema = _follow(schema)
    if isinstance(value, list):
        for item in value:
            yield from _unknown_fields(schema.get("items", {}), item)
    elif isinstance(value, dict) and "properties" in schema:
        for name, item in value.items():
            if name in schema["properties"]:
                yield from _unknown_fields(schema["properties"][name], item)
            else:
                yield name


def _violations(place, schema, value):
    schema = _inline(schema)
    errors = _unless_valid(schema, value, lambda: _Validator(schema).iter_errors(value))
    return [f"{place} {error.json_path}: {error.message[:200]}" for error in errors]


def _properties(validator, properties, instance, _schema):
    for name, value in instance.items() if isinstance(instance, dict) else ():
        if name in properties:
            check = functools.partial(validator.descend, value, properties[name], name, name)
            yield from _unless_valid(properties[name], value, check)


_Validator = extend(OAS30Validator, {"properties": _properties})


def _unless_valid(schema, value, check):
    """Tests send the same things many times over, and the same parts of things, on other ports."""
    key = hash((id(schema), PORT.sub("//127.0.0.1:0", repr(value))))
    errors = [] if key in _valid else list(check())
    if not errors:
        _valid.add(key)
    return errors


def _inline(node):
    """Replace references by their targets, in place, which makes validation much faster."""
    if isinstance(node, list):
        node[:] = map(_inline, node)
    elif isinstance(node, dict):
        node = _follow(node)
        if id(node) not in _inlined:
            _inlined.add(id(node))
            node.update({name: _inline(child) for name, child in node.items()})
            _mend(node)
    return node


def _mend(schema):
    """Correct the description where a validator would read it otherwise than GitHub means it."""
    if schema.get("nullable") is True and "enum" in schema:
        schema["enum"].append(None)
    if schema.get("nullable") is True and "allOf" in schema:
        # These mean "any of": an installation's account is a user or an enterprise, not both.
        schema["anyOf"] = [*schema.pop("allOf"), {"enum": [None]}]
    if "propertyName" in schema.get("discriminator", {}):
        del schema["discriminator"]
        if "oneOf" in schema:
            schema["anyOf"] = schema.pop("oneOf")


def _json_schema(described):
    return described.get("content", {}).get("application/json", {}).get("schema")


def _follow(node):
    if "$ref" not in node:
        return node
    steps = node["$ref"].split("/")[1:]
    return _follow(functools.reduce(dict.__getitem__, steps, _description()))


@functools.cache
def _operation(method, path):
    """The operation whose template fits the path, preferring the most literal template."""
    fits = [
        (len(re.sub(r"\{.*?\}", "", template)), template)
        for template, operations in _description()["paths"].items()
        if method.lower() in operations and _fits(template, path)
    ]
    return _description()["paths"][max(fits)[1]][method.lower()] if fits else None


def _fits(template, path):
    if template.split("/")[1] != path.split("/")[1]:
        return False
    return _pattern(template).fullmatch(path) is not None


@functools.cache
def _pattern(template):
    def segment(text):
        if text in SLASHED_PARAMETERS:
            return "(?:/.*)?" if text == "{path}" else "/.+"
        return "/[^/]+" if text.startswith("{") else f"/{re.escape(text)}"

    return re.compile("".join(map(segment, template.split("/")[1:])))


@functools.cache
def _description():
    return json.loads(_read("openapi/generated/api.github.com.json"))


def _read(name):
    if not (PACKAGES / name).exists():
        raise FileNotFoundError(f"@octokit/{name} is missing: run `npm install --prefix tests`")
    return (PACKAGES / name).read_text(encoding="utf-8")

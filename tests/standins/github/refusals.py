"""GitHub's ways of saying no."""

from ..loopback import Response

BODY_CHARACTERS = 65_536
JSON_TYPES = {str: "string", int: "integer", list: "array", dict: "object", bool: "boolean"}


class Refusal(Exception):
    def __init__(self, status, message, **details):
        super().__init__(message)
        body = {"message": message, **details, "documentation_url": "https://docs.github.com/rest"}
        self.response = Response(status, body | {"status": str(status)})


def not_found():
    return Refusal(404, "Not Found")


def moved_to(url, status=301):
    response = Refusal(status, "Moved Permanently", url=url).response
    response.headers["location"] = url
    return response


def validation_failed(resource, field, message):
    error = {"resource": resource, "code": "custom", "field": field, "message": message}
    return Refusal(422, "Validation Failed", errors=[error])


def invalid_request(reason):
    return Refusal(422, f"Invalid request.\n\n{reason}")


def check_fields(value, kinds, required=()):
    """Refuse an object whose fields are not of their kind: a type, or a tuple of choices.

    As on GitHub, null is not a way to leave a field out, and unknown fields are ignored.
    """
    if not isinstance(value, dict):
        raise invalid_request(f"{value!r} is not an object.")
    for name in required:
        if name not in value:
            raise invalid_request(f'"{name}" wasn\'t supplied.')
    for name in kinds.keys() & value.keys():
        kind, given = kinds[name], value[name]
        if isinstance(kind, tuple):
            if given not in kind:
                raise invalid_request(f"{given!r} is not a member of {list(kind)}.")
        elif type(given) is not kind:
            raise invalid_request(f"For '{name}', {given!r} is not of type {JSON_TYPES[kind]}.")


def check_comment(body, resource):
    check_fields(body, {"body": str}, required=["body"])
    if reason := body_error(body["body"], required=True):
        raise validation_failed(resource, "body", reason)


def body_error(text, *, required):
    if required and not text.strip():
        return "Body can't be blank"
    if len(text) > BODY_CHARACTERS:
        return f"Body is too long (maximum is {BODY_CHARACTERS} characters)"
    return None


def check_sizes(value, limits, *, in_bytes=False):
    for name, limit in limits.items():
        given = value.get(name, "")
        size = len(given.encode(errors="replace") if in_bytes else given)
        unit = "bytes" if in_bytes else "items" if isinstance(given, list) else "characters"
        if size > limit:
            raise invalid_request(f"Only {limit} {unit} are allowed in {name}; {size} were given.")

"""Builds docs/openapi.json from the handlers' routes and the models."""

from importlib.metadata import version
from typing import get_args

from pydantic.json_schema import models_json_schema

from segue.contracts.events import KnownEvent

INTEGER, STRING = {"type": "integer"}, {"type": "string"}
SHARED = {
    "event_id": STRING,
    "sender_id": STRING,
    "session_id": {"type": ["string", "null"]},
    **dict.fromkeys(("seq", "prev_seq", "generation", "timestamp"), INTEGER),
}


def record(**properties):
    return {"type": "object", "properties": properties, "required": [*properties]}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def as_json(description, schema):
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def document(routes):
    events = get_args(KnownEvent)
    models = {*events, *(model for route in routes.values() for model in (route.request, route.answer) if model)}
    ordered = [(model, "validation") for model in sorted(models, key=lambda model: model.__name__)]
    schemas = models_json_schema(ordered, ref_template="#/components/schemas/{model}")[1]["$defs"]
    paths = {}
    for key, route in routes.items():
        method, path = key.lower().split()
        paths[path] = {method: operation(method, route, schemas)}
    hidden = record(type={"const": "hidden"}, seq=INTEGER, prev_seq=INTEGER)
    schemas["Event"] = {"oneOf": [*(published(schemas[model.__name__]) for model in events), hidden]}
    schemas["EventsPage"]["properties"]["events"]["items"] = ref("Event")
    schemas["Error"] = record(error=record(code=STRING, message=STRING))
    return {
        "openapi": "3.1.0",
        "info": {"title": "Segue", "version": version("segue")},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {"securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}}, "schemas": schemas},
    }


def published(body):
    required = ["type", *body.get("required", []), *SHARED]
    return body | {"properties": body["properties"] | SHARED, "required": required}


def operation(method, route, schemas):
    success = as_json("Success", ref(route.answer.__name__)) if route.answer else {"description": "Success"}
    described = {
        "operationId": route.run.__name__,
        "summary": route.run.__doc__,
        "description": " or ".join(["Takes the API key", *(f"a token for the {role}" for role in route.tokens)]) + ".",
        "responses": {str(route.status): success, "default": as_json("An error", ref("Error"))},
    }
    if method == "post":
        return described | {"requestBody": {"required": True, **as_json("", ref(route.request.__name__))}}
    query = schemas[route.request.__name__]
    return described | {
        "parameters": [
            {"name": name, "in": "query", "required": name in query.get("required", []), "schema": schema}
            for name, schema in query["properties"].items()
        ]
    }

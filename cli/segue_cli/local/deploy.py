"""Deploys template.yaml on the emulator, and does the steps that `sam deploy` or AWS would otherwise do."""

import json
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import yaml
from samtranslator.yaml_helper import yaml_parse  # type: ignore[import-untyped]

from segue.contracts.base import Json
from segue_cli.errors import CommandError
from segue_cli.local.layout import HTTP_API_ID, SOCKET_API_ID, SOCKET_STAGE, WARM_WORKERS, Launch, LocalSecrets
from segue_cli.project import TEMPLATE
from segue_cli.stack import Stack

BUCKET = "segue-artifacts"
# The local stack finds these by name, so a project must not rename or remove them.
_NEEDED_RESOURCES = (
    *("HttpApi", "WebSocketApi", "LogTable", "DirectoryTable", "ReportQueue", "ReportDeadLetters", "CheckQueue"),
    *("ReplyMachine", "RelayFunction", "FunctionLogs", "ApiKeySecret", "SigningSecret", "IntegrationsSecret"),
)


def read_template(root: Path) -> Json:
    try:
        template: Json = yaml_parse((root / TEMPLATE).read_text(encoding="utf-8"))
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise CommandError(f"cannot read {root / TEMPLATE}: {error}") from None
    resources = template.get("Resources") if isinstance(template, dict) else None
    if missing := [name for name in _NEEDED_RESOURCES if name not in (resources or {})]:
        raise CommandError(f"{root / TEMPLATE} must have these resources to run locally: {', '.join(missing)}")
    return template


def deploy(stack: Stack, launch: Launch, public_port: int) -> None:
    template = read_template(launch.root)
    _package(stack, template, launch)
    _point_at_loopback(stack, template, public_port)
    _allow_mock_bedrock(template)
    cloudformation = stack.client("cloudformation")
    cloudformation.create_stack(
        StackName=stack.name,
        TemplateURL=f"{stack.endpoint_url}/{BUCKET}/{_upload(stack, 'template.json', _as_json(template))}",
        Parameters=[{"ParameterKey": name, "ParameterValue": value} for name, value in launch.parameters.items()],
        Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
    )
    while (described := cloudformation.describe_stacks(StackName=stack.name)["Stacks"][0])["StackStatus"].endswith(
        "IN_PROGRESS"
    ):
        time.sleep(0.1)
    if described["StackStatus"] != "CREATE_COMPLETE":
        raise CommandError(f"template.yaml did not deploy: {described.get('StackStatusReason')}")
    _create_http_api(stack, template, launch.parameters["AllowedOrigins"])
    _store_secrets(stack, launch.secrets)


def warm(stack: Stack, api_key: str) -> None:
    """Starts workers with calls that change nothing. The calls run at the same time, so each starts a worker."""
    lambdas = stack.client("lambda")
    request = {"headers": {"authorization": f"Bearer {api_key}"}, "rawQueryString": "sender_id=-"}
    events = {
        "ReplyFunction": {"step": "respond", "sender_id": "-", "generation": -1},
        "IngestFunction": {**request, "rawPath": "/v1/messages", "requestContext": {"http": {"method": "POST"}}},
        "ApiFunction": {**request, "rawPath": "/v1/events", "requestContext": {"http": {"method": "GET"}}},
        "SocketFunction": {"requestContext": {"eventType": "MESSAGE", "routeKey": "$default"}},
        "ConsoleFunction": {**request, "rawPath": "/"},
    }

    def invoke(name: str) -> None:
        answer = lambdas.invoke(FunctionName=stack.resources[name], Payload=json.dumps(events[name]))
        if "FunctionError" in answer:
            raise CommandError(f"{name} does not start: {json.load(answer['Payload']).get('errorMessage')}")

    names = [name for name, count in WARM_WORKERS.items() if name in stack.resources for _ in range(count)]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(invoke, names))


def _package(stack: Stack, template: Json, launch: Launch) -> None:
    stack.client("s3").create_bucket(Bucket=BUCKET)
    for name, resource in template["Resources"].items():
        properties = resource.get("Properties", {})
        for key in properties.keys() & {"CodeUri", "ContentUri", "DefinitionUri"}:
            # Segue's layers have been built in the scratch folder. Everything else is uploaded as it is.
            built = launch.scratch / name
            source = built if key == "ContentUri" and built.exists() else launch.root / str(properties[key])
            if not source.exists():
                raise CommandError(f"{TEMPLATE}: the {key} of {name} must be a local path, and {source} does not exist")
            file = Path(shutil.make_archive(str(built), "zip", source)) if source.is_dir() else source
            properties[key] = f"s3://{BUCKET}/{_upload(stack, name + file.suffix, file.read_bytes())}"


def _upload(stack: Stack, key: str, body: bytes) -> str:
    stack.client("s3").put_object(Bucket=BUCKET, Key=key, Body=body)
    return key


def _as_json(template: Json) -> bytes:
    """Works around two places where the emulator's role checks differ from AWS's."""
    # A Ref to a secret gives its ARN on AWS, and here its name, which no policy matches.
    text = re.sub(r'\{"Ref": "(\w+Secret)"\}', r'{"Fn::GetAtt": ["\1", "Id"]}', json.dumps(template))
    # On AWS, sqs:SendMessage also allows SendMessageBatch.
    return text.replace('"sqs:SendMessage"', '"sqs:SendMessage*"').encode()


def _allow_mock_bedrock(template: Json) -> None:
    """AWS checks InvokeModel on the model's ARN. The emulator checks the operation's own name, on no resource."""
    if policy := template["Resources"].get("BedrockPolicy"):
        statement = {"Effect": "Allow", "Action": ["bedrock:Converse", "bedrock:ConverseStream"], "Resource": "*"}
        policy["Properties"]["PolicyDocument"]["Statement"].append(statement)


def _point_at_loopback(stack: Stack, template: Json, public_port: int) -> None:
    """Replaces the template's WebSocket addresses, which are on amazonaws.com, with local ones."""
    template["Resources"]["WebSocketApi"]["Properties"]["Tags"] = {"ms-custom-id": SOCKET_API_ID}
    addresses = {
        "CONNECTIONS_URL": f"{stack.endpoint_url}/_aws/execute-api/{SOCKET_API_ID}/{SOCKET_STAGE}",
        "WEBSOCKET_URL": f"ws://127.0.0.1:{public_port}/{SOCKET_STAGE}",
    }
    for resource in template["Resources"].values():
        variables = resource.get("Properties", {}).get("Environment", {}).get("Variables", {})
        variables.update({name: addresses[name] for name in variables.keys() & addresses})


def _create_http_api(stack: Stack, template: Json, allowed_origins: str) -> None:
    """Creates the routes and the CORS rules, because the emulator ignores them in a SAM template."""
    gateway, options = stack.client("apigatewayv2"), dict[str, Any]()
    if allowed_origins:
        _, cors, _ = template["Resources"]["HttpApi"]["Properties"]["CorsConfiguration"]["Fn::If"]
        options["CorsConfiguration"] = cors | {"AllowOrigins": allowed_origins.split(",")}
    gateway.create_api(Name=stack.name, ProtocolType="HTTP", Tags={"ms-custom-id": HTTP_API_ID}, **options)
    gateway.create_stage(ApiId=HTTP_API_ID, StageName="$default", AutoDeploy=True)
    for name, resource in template["Resources"].items():
        for event in resource.get("Properties", {}).get("Events", {}).values():
            if event["Type"] == "HttpApi":
                integration = gateway.create_integration(
                    ApiId=HTTP_API_ID,
                    IntegrationType="AWS_PROXY",
                    IntegrationUri=f"arn:aws:lambda:us-east-1:000000000000:function:{stack.resources[name]}",
                    PayloadFormatVersion="2.0",
                )
                route = "{Method} {Path}".format(**event["Properties"])
                target = f"integrations/{integration['IntegrationId']}"
                gateway.create_route(ApiId=HTTP_API_ID, RouteKey=route, Target=target)


def _store_secrets(stack: Stack, secrets: LocalSecrets) -> None:
    values = {
        "ApiKeySecret": secrets.api_key,
        "SigningSecret": secrets.signing_secret,
        "IntegrationsSecret": secrets.model_dump_json(include={"headers", "actions"}),
        "ChannelsSecret": json.dumps(secrets.channels),
    }
    for name in values.keys() & stack.resources.keys():
        stack.client("secretsmanager").put_secret_value(SecretId=stack.resources[name], SecretString=values[name])

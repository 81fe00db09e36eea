"""The compiled template against the code that it deploys. Nothing here reaches Azure."""

import json
import re
from typing import get_args

import pytest

from shared.admin import stats
from shared.formats.model import MIB
from shared.gateways.clamd import Clamd
from shared.resources import Container, Queue, Table
from shared.settings import Settings, SettingsError, load_settings, variable_name
from testkit.clamd import MARKED, SIGNATURE, ClamdServer
from tests.support import CHECKOUT

STORAGE = "Microsoft.Storage/storageAccounts"
AI_ACCOUNT = "Microsoft.CognitiveServices/accounts"
CONTAINER_APP = "Microsoft.App/containerApps"
LOG_TABLE = "Microsoft.OperationalInsights/workspaces/tables"
DAY = 24 * 3600

READ_BY_THE_HOST = {
    "AzureWebJobsStorage__credential",
    "AzureFunctionsJobHost__logging__applicationInsights__samplingSettings__isEnabled",
    "FUNCTIONS_REQUEST_BODY_SIZE_LIMIT",
    "APPLICATIONINSIGHTS_CONNECTION_STRING",
    "APPLICATIONINSIGHTS_AUTHENTICATION_STRING",
}
FORBIDDEN_ON_FLEX = re.compile(
    r"WEBSITE_.*|FUNCTIONS_(WORKER_.*|EXTENSION_VERSION|MAX_HTTP_CONCURRENCY)"
    r"|SCM_DO_BUILD_DURING_DEPLOYMENT|ENABLE_ORYX_BUILD|TZ"
)
GIVEN_SECRETS = {
    "authJwtSecret": "sample-jwt-secret-of-thirty-two-bytes",
    "centrifugoApiKey": "sample-api-key",
    "centrifugoTokenSecret": "sample-token-secret",
    "webhookSecret": "whsec_c2FtcGxl",
    "moderationKey": "sample-moderation-key",
    "transcriptionKey": "sample-transcription-key",
    "redisAddress": "rediss://:sample-password@redis.example:6380",
}
CHOICES = {
    "defaults": {},
    "identity provider": {"authJwksUrl": "https://id.example/keys", "authIssuer": "https://id.example"},
    "webhook": {"webhookUrl": "https://forum.example/hook"},
    "own centrifugo": {"centrifugoUrl": "https://push.example/"},
    "no push": {"push": False},
    "own secrets": GIVEN_SECRETS | {"webhookUrl": "https://forum.example/hook"},
    "more settings": {"settings": {"UNSCANNABLE": "reject", "MAX_VIEWS": 4}},
}
every_choice = pytest.mark.parametrize("choice", CHOICES.values(), ids=CHOICES)


def app_settings(deployment):
    return deployment.one("Microsoft.Web/sites/config")["properties"]


def own_names(deployment, kind):
    return [resource["name"].rpartition("/")[2] for resource in deployment.all(kind)]


def secrets(deployment):
    kind = "Microsoft.KeyVault/vaults/secrets"
    values = (secret["properties"]["value"] for secret in deployment.all(kind))
    return dict(zip(own_names(deployment, kind), values, strict=True))


@pytest.fixture
def start_app(deploy, monkeypatch):
    """The `Settings` that the app would load after a first deployment."""

    def start(**parameters):
        deployment = deploy(generateSecrets=True, **parameters)
        for field in Settings.model_fields:
            monkeypatch.delenv(variable_name(field), raising=False)
        for name, value in app_settings(deployment).items():
            reference = re.fullmatch(r"@Microsoft\.KeyVault\(SecretUri=.+/secrets/(.+)/version\)", value)
            monkeypatch.setenv(name, secrets(deployment)[reference[1]] if reference else value)
        return load_settings()

    return start


@pytest.mark.parametrize("name", ["main.bicep", "blob-events.bicep"])
def test_bicep_has_nothing_to_say(bicep, name):
    built, linted = bicep("build", name, "--stdout"), bicep("lint", name)
    assert (built.returncode, built.stderr) == (0, "")
    assert (linted.returncode, linted.stdout + linted.stderr) == (0, "")


def test_azd_can_set_each_parameter_and_the_manual_names_its_variable(compiled):
    given = json.loads((CHECKOUT / "infra/main.parameters.json").read_text())["parameters"]
    assert given.keys() == compiled("main.bicep")["parameters"].keys()
    manual = (CHECKOUT / "docs/reference/deployment.md").read_text()
    assert [name for name in re.findall(r"AIRLOCK_\w+", json.dumps(given)) if name not in manual] == []


@every_choice
def test_the_app_accepts_its_settings_and_they_hold_no_key(start_app, choice):
    settings = start_app(**choice)
    assert settings.public_base_url == "https://app.example"
    assert settings.storage_client_id == settings.azure_client_id is not None
    assert settings.storage_connection is settings.content_safety_key is settings.speech_key is None
    assert (settings.auth_jwt_secret is None) == ("authJwksUrl" in choice)


@every_choice
def test_each_setting_is_read_and_allowed_on_flex(deploy, choice):
    names = app_settings(deploy(**choice)).keys()
    read_by_settings = {variable_name(field) for field in Settings.model_fields}
    assert names - read_by_settings - READ_BY_THE_HOST == {"BLOB_TRIGGER_SOURCE"}
    assert not any(FORBIDDEN_ON_FLEX.fullmatch(name) for name in names)


def test_speech_is_deployed_by_default_and_may_be_elsewhere_or_left_out(deploy, start_app):
    def accounts(**choice):
        return [each for each in deploy(**choice).all(AI_ACCOUNT) if each["kind"] == "SpeechServices"]

    [here], [there] = accounts(), accounts(speechLocation="another-region")
    assert (here["location"], there["location"]) == ("sample-region", "another-region")
    assert there["name"] != here["name"] == here["properties"]["customSubDomainName"]
    assert start_app().speech_endpoint == f"https://{here['name']}.example"
    roles = deploy().all("Microsoft.Authorization/roleAssignments")
    speech_user = "f2dc8367-1007-4938-bd23-fe263f013447"
    assert [each["properties"]["roleDefinitionId"] for each in roles if here["name"] in each["scope"]] == [
        speech_user
    ]
    for choice in ({"speech": False}, {"settings": {"TRANSCRIPTION_URL": "https://models.example/v1"}}):
        assert (accounts(**choice), start_app(**choice).speech_endpoint) == ([], None)


def test_a_service_s_key_reaches_the_app_through_the_vault_and_need_not_be_given_again(deploy, start_app):
    settings = start_app(transcriptionKey="sample-key")
    assert (settings.transcription_key.get_secret_value(), settings.moderation_key) == ("sample-key", None)
    later = deploy(keysInVault="moderation-key, transcription-key")
    assert secrets(later) == {}
    for name in ("moderation", "transcription"):
        assert f"/secrets/{name}-key/" in app_settings(later)[f"{name.upper()}_KEY"]


@pytest.mark.parametrize("given", ["", "https://push.example/"])
def test_the_app_is_pointed_at_centrifugo(start_app, deploy, given):
    settings = start_app(centrifugoUrl=given)
    host = "push.example" if given else deploy().one(CONTAINER_APP)["name"] + ".apps.example"
    assert settings.centrifugo_api_url == f"https://{host}/api"
    assert settings.centrifugo_ws_url == f"wss://{host}/connection/websocket"
    assert len(deploy(centrifugoUrl=given).all(CONTAINER_APP)) == (0 if given else 1)


def test_the_app_deploys_without_centrifugo_and_never_waits_for_its_image(deploy, start_app):
    assert deploy(push=False).all("Microsoft.App/managedEnvironments") == []
    assert start_app(push=False, centrifugoUrl="https://push.example").centrifugo_api_url is None
    declared = deploy().declared.values()
    waits = [name for resource in declared for name in resource.get("dependsOn", [])]
    assert any("centrifugo-environment" in name for name in waits)
    assert not any(name.endswith("'centrifugo')]") for name in waits)


@pytest.mark.parametrize("typed", ["mirror.example/hub", "https://mirror.example/hub/"])
def test_images_come_from_the_chosen_registry_with_its_login(deploy, typed):
    login = {"imageRegistryUsername": "sample-user", "imageRegistryPassword": "sample-token"}
    servers = deploy(scanForMalware=True, imageRegistry=typed, **login).all(CONTAINER_APP)
    assert len(servers) == 2
    for server in (each["properties"] for each in servers):
        (registry,) = server["configuration"]["registries"]
        assert re.match(r"mirror\.example/hub/\w", server["template"]["containers"][0]["image"])
        assert (registry["server"], registry["username"]) == ("mirror.example", "sample-user")
        password = {"name": registry["passwordSecretRef"], "value": "sample-token"}
        assert password in server["configuration"]["secrets"]
    assert deploy().one(CONTAINER_APP)["properties"]["configuration"]["registries"] == []


@pytest.mark.parametrize(
    ("choice", "sku", "soft_delete", "log_days"),
    [
        ({}, "Standard_LRS", {"enabled": False}, 30),
        (
            {"storageRedundancy": "GZRS", "softDeleteDays": 7, "logRetentionDays": 90},
            "Standard_GZRS",
            {"enabled": True, "days": 7},
            90,
        ),
    ],
)
def test_redundancy_and_retention_are_as_chosen(deploy, choice, sku, soft_delete, log_days):
    deployment = deploy(**choice)
    blobs = deployment.one(f"{STORAGE}/blobServices")["properties"]
    assert deployment.one(STORAGE)["sku"]["name"] == sku
    assert blobs["deleteRetentionPolicy"] == blobs["containerDeleteRetentionPolicy"] == soft_delete
    assert deployment.one("Microsoft.Insights/components")["properties"]["RetentionInDays"] == log_days
    tables = {each["name"].rpartition("/")[2]: each["properties"] for each in deployment.all(LOG_TABLE)}
    assert tables.keys() >= {"AppTraces", "AppRequests", "AppExceptions"}
    assert {days for each in tables.values() for days in each.values()} == {log_days}


def test_no_container_apps_environment_is_of_the_legacy_kind(deploy):
    deployment = deploy(scanForMalware=True)
    environments = deployment.all("Microsoft.App/managedEnvironments")
    assert [each["properties"]["workloadProfiles"][0]["name"] for each in environments] == ["Consumption"] * 2
    assert {each["properties"]["workloadProfileName"] for each in deployment.all(CONTAINER_APP)} == {
        "Consumption"
    }


@pytest.mark.parametrize("typed", ["old", "https://vault.example/secrets/a-secret/old "])
def test_the_app_can_keep_an_earlier_version_of_either_secret(deploy, typed):
    hook = {"webhookUrl": "https://forum.example/hook"}
    changing = app_settings(deploy(previousAuthJwtVersion=typed, previousWebhookVersion=typed, **hook))
    for setting, secret in (("AUTH_JWT_SECRET", "auth-jwt-secret"), ("WEBHOOK_SECRET", "webhook-secret")):
        assert changing[f"{setting}_PREVIOUS"].endswith(
            f"(SecretUri=https://vault.example/secrets/{secret}/old)"
        )
        assert app_settings(deploy(**hook))[f"{setting}_PREVIOUS"] == ""


@pytest.mark.parametrize(("redis", "replicas"), [("", (1, 1)), (GIVEN_SECRETS["redisAddress"], (2, 10))])
def test_centrifugo_has_several_replicas_only_with_redis(deploy, redis, replicas):
    scale = deploy(redisAddress=redis).one(CONTAINER_APP)["properties"]["template"]["scale"]
    assert (scale["minReplicas"], scale["maxReplicas"]) == replicas


def test_the_app_runs_on_flex(deploy):
    deployment = deploy(alwaysReadyModeration=2, subnetId="sample-subnet")
    site = deployment.one("Microsoft.Web/sites")["properties"]
    scale = site["functionAppConfig"]["scaleAndConcurrency"]
    assert deployment.one("Microsoft.Web/serverfarms")["sku"]["name"] == "FC1"
    assert site["functionAppConfig"]["runtime"] == {"name": "python", "version": "3.13"}
    assert scale["triggers"]["http"]["perInstanceConcurrency"] == 16
    assert scale["alwaysReady"] == [{"name": "function:moderate", "instanceCount": 2}]
    assert site["virtualNetworkSubnetId"] == "sample-subnet"
    assert not site["siteConfig"].keys() & {
        "linuxFxVersion",
        "alwaysOn",
        "ftpsState",
        "functionAppScaleLimit",
    }


@pytest.fixture
def scanning():
    """The parameters for a deployment with ClamAV, and with no other container app."""
    return {"scanForMalware": True, "centrifugoUrl": "https://push.example"}


def test_clamav_is_deployed_only_when_asked_for(deploy, start_app, scanning):
    assert deploy().all("Microsoft.Network/virtualNetworks") == []
    assert start_app().clamd_address is None
    ingress = deploy(**scanning).one(CONTAINER_APP)["properties"]["configuration"]["ingress"]
    assert ingress["transport"] == "tcp"
    assert start_app(**scanning).clamd_address == f"10.231.1.9:{ingress['exposedPort']}"


def test_only_the_app_can_reach_clamav(deploy, scanning):
    deployment = deploy(**scanning)
    network = deployment.one("Microsoft.Network/virtualNetworks")["properties"]
    subnets = {subnet["name"]: subnet["properties"] for subnet in network["subnets"]}
    joined = deployment.one("Microsoft.App/managedEnvironments")["properties"]["vnetConfiguration"]
    app, scanner = (
        subnets[subnet_id.rpartition("/")[2]]
        for subnet_id in (
            deployment.one("Microsoft.Web/sites")["properties"]["virtualNetworkSubnetId"],
            joined["infrastructureSubnetId"],
        )
    )
    firewall = deployment.one("Microsoft.Network/networkSecurityGroups")
    rules = [rule["properties"] for rule in firewall["properties"]["securityRules"]]
    rules.sort(key=lambda rule: rule["priority"])

    assert joined["internal"] and app is not scanner
    assert scanner["networkSecurityGroup"]["id"].endswith(firewall["name"])
    assert [(rule["access"], rule["sourceAddressPrefix"]) for rule in rules] == [
        ("Allow", app["addressPrefix"]),
        ("Allow", scanner["addressPrefix"]),
        ("Allow", "AzureLoadBalancer"),
        ("Deny", "*"),
    ]
    assert "identity" not in deployment.one(CONTAINER_APP)


def test_clamd_takes_the_deployed_options_and_they_leave_no_limit_silent(
    deploy, start_app, scanning, tmp_path
):
    (container,) = deploy(**scanning).one(CONTAINER_APP)["properties"]["template"]["containers"]
    options = {each["name"].removeprefix("CLAMD_CONF_"): each["value"] for each in container["env"]}
    stream, scan, file = (
        int(options[name].removesuffix("M")) * MIB
        for name in ("StreamMaxLength", "MaxScanSize", "MaxFileSize")
    )
    assert start_app(**scanning).clamd_max_bytes <= stream <= scan <= file
    assert options["AlertExceedsMax"] == "yes"
    with ClamdServer(tmp_path, *map(" ".join, options.items())) as scanner:
        assert Clamd(scanner.address).scan([MARKED]) == SIGNATURE


def test_a_subnet_of_one_s_own_breaks_a_constraint_and_is_not_dropped_in_silence(deploy, scanning):
    module = deploy(**scanning, subnetId="sample-subnet").modules["clamav"]
    (name,) = (name for name, value in module.parameters.items() if value == "sample-subnet")
    assert module.template["parameters"][name]["allowedValues"] == [""]


def test_storage_holds_what_the_code_names(deploy):
    deployment = deploy()
    assert {*own_names(deployment, f"{STORAGE}/blobServices/containers")} == {*Container, "app-package"}
    assert {*own_names(deployment, f"{STORAGE}/queueServices/queues")} == {*Queue}
    assert {*own_names(deployment, f"{STORAGE}/tableServices/tables")} == {*Table}


def test_nothing_takes_a_key_or_an_anonymous_reader(deploy):
    deployment = deploy()
    account = deployment.one(STORAGE)["properties"]
    assert account["allowSharedKeyAccess"] is account["allowBlobPublicAccess"] is False
    assert account["minimumTlsVersion"] == "TLS1_2"
    assert [each["properties"]["disableLocalAuth"] for each in deployment.all(AI_ACCOUNT)] == [True, True]
    assert deployment.one("Microsoft.Insights/components")["properties"]["DisableLocalAuth"]


def test_each_role_is_on_one_resource_and_centrifugo_reads_only_its_own_secrets(deploy):
    roles = deploy().all("Microsoft.Authorization/roleAssignments")
    assert all("scope" in role for role in roles)
    scopes = [role["scope"] for role in roles if "centrifugo" in role["properties"]["principalId"]]
    assert sorted(scope.partition("/secrets/")[2] for scope in scopes) == [
        "centrifugo-api-key",
        "centrifugo-token-secret",
    ]


@pytest.mark.parametrize(
    "typed",
    ["https://forum.example,http://localhost:5173", " https://Forum.example/new,  http://localhost:5173/ ,"],
)
def test_the_api_storage_and_centrifugo_allow_the_same_origins(deploy, typed):
    deployment = deploy(webOrigins=typed)
    origins = ["https://forum.example", "http://localhost:5173"]
    (rule,) = deployment.one(f"{STORAGE}/blobServices")["properties"]["cors"]["corsRules"]
    (container,) = deployment.one(CONTAINER_APP)["properties"]["template"]["containers"]
    assert (
        deployment.one("Microsoft.Web/sites")["properties"]["siteConfig"]["cors"]["allowedOrigins"] == origins
    )
    assert rule["allowedOrigins"] == origins
    assert {"name": "CENTRIFUGO_CLIENT_ALLOWED_ORIGINS", "value": " ".join(origins)} in container["env"]


@pytest.mark.parametrize("settings", [{}, {"UPLOAD_EXPIRY_SECONDS": 1}, {"UPLOAD_EXPIRY_SECONDS": "7776001"}])
def test_the_lifecycle_rule_waits_a_month_past_an_uploads_expiry(deploy, start_app, settings):
    (rule,) = deploy(settings=settings).one(f"{STORAGE}/managementPolicies")["properties"]["policy"]["rules"]
    days = rule["definition"]["actions"]["baseBlob"]["delete"]["daysAfterModificationGreaterThan"]
    assert rule["definition"]["filters"]["prefixMatch"] == [f"{Container.INCOMING}/"]
    assert 30 * DAY <= days * DAY - start_app(settings=settings).upload_expiry_seconds < 31 * DAY


def test_a_reference_that_azure_could_not_resolve_is_never_taken_for_the_secret(
    deploy, start_app, monkeypatch
):
    start_app()
    unresolved = {name: value for name, value in app_settings(deploy()).items() if "KeyVault" in value}
    for name, value in unresolved.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SettingsError) as refusal:
        load_settings()
    assert len(unresolved) == 3
    assert all(f"{name}: Azure could not read it from Key Vault" in str(refusal.value) for name in unresolved)


def test_only_the_first_deployment_generates_secrets(deploy):
    first = secrets(deploy(generateSecrets=True))
    assert len(set(first.values())) == 4
    assert list(first)[-1] == "auth-jwt-secret", "the preprovision hook looks for the last one written"
    assert secrets(deploy()) == {}
    assert secrets(deploy(centrifugoApiKey="new")) == {"centrifugo-api-key": "new"}


@pytest.mark.parametrize("given", [{}, GIVEN_SECRETS], ids=["generated", "given"])
def test_a_secret_is_in_the_vault_and_in_no_output_or_other_resource(deploy, given):
    deployment = deploy(generateSecrets=True, webhookUrl="https://forum.example/hook", **given)
    values = secrets(deployment).values()
    assert {*given.values()} <= {*values}
    outputs = [part.outputs for part in (deployment, *deployment.modules.values())]
    others = [resource for resource in deployment.resources if not resource["type"].endswith("/secrets")]
    assert [value for value in values if value in json.dumps([outputs, others])] == []


def test_the_deployment_history_keeps_no_secret(compiled):
    main = compiled("main.bicep")
    assert {main["parameters"][name]["type"] for name in [*GIVEN_SECRETS, "imageRegistryPassword"]} == {
        "securestring"
    }
    assert "listKeys" not in json.dumps(main)
    assert "outputs" not in compiled("blob-events.bicep")


def test_each_alert_reads_an_event_that_the_code_logs(deploy):
    rules = deploy().all("Microsoft.Insights/scheduledQueryRules")
    queries = " ".join(rule["properties"]["criteria"]["allOf"][0]["query"] for rule in rules)
    source = "".join(
        path.read_text() for path in [CHECKOUT / "function_app.py", *CHECKOUT.glob("shared/**/*.py")]
    )
    logged = set(re.findall(r'logs\.\w+\(\s*"([\w.]+)"', source))
    assert (
        {*re.findall(r'event == "(.+?)"', queries)}
        == {"poison", "backlog", "content_safety.failed", "event.abandoned"}
        <= logged
    )


def test_each_field_that_an_alert_reads_from_the_backlog_is_logged(deploy):
    rules = deploy().all("Microsoft.Insights/scheduledQueryRules")
    queries = " ".join(rule["properties"]["criteria"]["allOf"][0]["query"] for rule in rules)
    logged = {name: field.annotation for name, field in stats.Load.model_fields.items()}
    fields = set(re.findall(r"entry\.(?!event)(\w+)(?:\.(\w+))?", queries))
    assert len(fields) == 4
    for name, part in fields:
        model, *_ = get_args(logged[name]) or [logged[name]]
        assert not part or part in model.model_fields

"""Every setting, read from the environment.

`make docs` copies the sections and the fields' docstrings to docs/reference/settings.md. A field that has no
docstring shares that of the next one.
"""

import re
from decimal import Decimal
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    AnyWebsocketUrl,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from shared.prices import Dollars, Prices, millionths
from shared.sizes import VariantSize

MIB = 1024**2
GIB = 1024**3
SHORTEST_SECRET_BYTES = 32
LONGEST_VARIANT_SIDE = 4096
USUAL_IMAGE_PIXELS = 120_000_000
UNLIMITED_BUDGET = 10**15
# The categories that have thresholds of their own, and a place in an upload's `severities`.
HARM_CATEGORIES = ("hate", "self_harm", "sexual", "violence")


def _url(kind: type) -> AfterValidator:
    def check(value: str) -> str:
        try:
            TypeAdapter(kind).validate_python(value)
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"]) from None
        return value.strip()

    return AfterValidator(check)


def _long_enough(secret: SecretStr) -> SecretStr:
    if len(secret.get_secret_value().encode()) < SHORTEST_SECRET_BYTES:
        raise ValueError(f"must be {SHORTEST_SECRET_BYTES} bytes or more")
    return secret


def _base64(secret: SecretStr) -> SecretStr:
    # The signing library would drop other characters in silence, and a receiver's library may not.
    if not re.fullmatch(r"(whsec_)?[A-Za-z0-9+/]+=*", secret.get_secret_value().strip()):
        raise ValueError("must be base64, with or without the prefix whsec_")
    return secret


def _host_and_port(address: str) -> str:
    found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::(\d{1,5}))?", address.strip())
    if not found or int(found[1] or 0) >= 2**16:
        raise ValueError("must be host:port")
    return address.strip()


def _listed(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _variants(value: object) -> object:
    if not isinstance(value, str):
        return value
    sizes = {}
    for entry in filter(str.strip, value.split(",")):
        found = re.fullmatch(r"([\w-]{1,32})=(\d{1,9})(?:[xX×](\d{1,9}))?", "".join(entry.split()), re.ASCII)
        if not found or found[1] == "thumbnail" or found[1] in sizes:
            raise ValueError("must be like avatar=128x128,medium=1024, with no name twice and none thumbnail")
        sides = [int(side) for side in found.groups()[1:] if side]
        if not all(1 <= side <= LONGEST_VARIANT_SIDE for side in sides):
            raise ValueError(f"a side must be from 1 to {LONGEST_VARIANT_SIDE} pixels")
        sizes[found[1]] = VariantSize(*sides)
    return sizes


def _prices(value: object) -> object:
    if not isinstance(value, str):
        return value
    entries = [entry.partition("=") for entry in "".join(value.lower().split()).split(",") if entry]
    try:
        return Prices.model_validate({name: price for name, _, price in entries})
    except ValidationError:
        raise ValueError("must be like image=0.00075,text=0.000375,speech=0.0001, in dollars") from None


Kind = Literal["image", "video", "audio", "text", "pdf", "office", "archive", "other"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Url = Annotated[str, _url(AnyHttpUrl)]
BaseUrl = Annotated[Url, AfterValidator(lambda url: url.rstrip("/"))]
TokenSecret = Annotated[SecretStr, AfterValidator(_long_enough)]
WebhookSecret = Annotated[SecretStr, AfterValidator(_base64)]
# Content Safety's severities stop at 7, so 8 turns a threshold off.
Threshold = Annotated[int, Field(ge=0, le=8)]
HeaderName = Annotated[str, Field(pattern="^[A-Za-z0-9_-]+$")]
Score = Annotated[float, Field(gt=0, le=1)]
# A user-delegation key signs every URL, and is replaced daily.
UrlSeconds = Annotated[int, Field(ge=1, le=24 * 3600)]


class SettingsError(Exception):
    """Names each missing or wrong setting, and never quotes a value."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(frozen=True, env_ignore_empty=True, extra="ignore")

    # Section: Storage
    storage_connection: SecretStr | None = Field(None, validation_alias="AzureWebJobsStorage")
    """A connection string with an account key. Without it, the managed identity is used."""
    storage_account: str | None = Field(None, validation_alias="AzureWebJobsStorage__accountName")
    """The account that the managed identity opens, in Azure's public cloud."""
    blob_service_uri: Url | None = Field(None, validation_alias="AzureWebJobsStorage__blobServiceUri")
    queue_service_uri: Url | None = Field(None, validation_alias="AzureWebJobsStorage__queueServiceUri")
    table_service_uri: Url | None = Field(None, validation_alias="AzureWebJobsStorage__tableServiceUri")
    """The account's addresses, in place of its name. Set all three or none."""
    storage_client_id: str | None = Field(None, validation_alias="AzureWebJobsStorage__clientId")
    azure_client_id: str | None = None
    """A user-assigned identity. Storage prefers the first, and other services use the second."""

    # Section: Callers
    auth_jwt_secret: TokenSecret | None = None
    """The secret of HS256 tokens, of 32 bytes or more. This or `AUTH_JWKS_URL` is required."""
    auth_jwt_secret_previous: TokenSecret | None = None
    """An older secret whose tokens are still accepted."""
    auth_jwks_url: Url | None = None
    """An identity provider's keys, for RS, PS, ES and EdDSA tokens."""
    auth_issuer: str | None = None
    """The `iss` that every token must have. It is required with `AUTH_JWKS_URL`."""
    auth_audience: str = "airlock"
    """The `aud` that every token must have."""
    public_base_url: BaseUrl
    """What stands before `/api` in permanent links. Choose an address that will last."""

    # Section: Classifiers and scanners
    content_safety_endpoint: BaseUrl | None = None
    content_safety_key: SecretStr | None = None
    """The Content Safety resource and its key. Without a key, the managed identity is used."""
    content_safety_blocklists: str = ""
    """The names of Content Safety's text blocklists. A match rejects the file."""
    content_safety_timeout_seconds: PositiveFloat = 15
    """How long one call may take."""
    moderation_url: Url | None = None
    moderation_key: SecretStr | None = None
    """A service that speaks OpenAI's `/moderations`, such as `https://api.openai.com/v1`, and its key."""
    moderation_key_header: HeaderName | None = None
    """The one header that carries that key. By default it is sent in both `Authorization` and `api-key`."""
    moderation_model: str = "omni-moderation-latest"
    """The model to ask for. Answers are cached under this name."""
    moderation_review_score: Score = 0.5
    """The score that counts as severity 4. Half of it counts as 2."""
    moderation_reject_score: Score = 0.9
    """The score that counts as severity 6."""
    classifier: Literal["none"] | None = None
    """`none` holds every file for a moderator. Otherwise one of the two services above is required."""
    clamd_address: Annotated[str, AfterValidator(_host_and_port)] | None = None
    """The `host:port` of ClamAV's daemon. The port defaults to 3310."""
    # clamd's own default for `MaxFileSize` and `StreamMaxLength`.
    clamd_max_bytes: PositiveInt = 100 * MIB
    """A larger file is not scanned, and is held."""
    blocked_words: str = ""
    """Words and phrases that hold a file, beside the list that moderators edit."""

    # Section: Speech and words in pictures
    speech_endpoint: BaseUrl | None = None
    speech_key: SecretStr | None = None
    """The Azure Speech resource and its key. Without a key, the managed identity is used."""
    speech_locales: str = ""
    """The languages that Azure Speech should expect, such as `ru-RU,en-US`."""
    transcription_url: Url | None = None
    transcription_key: SecretStr | None = None
    """A service that speaks OpenAI's `/audio/transcriptions`, and its key. It replaces Azure Speech."""
    transcription_key_header: HeaderName | None = None
    """The one header that carries that key, as for `MODERATION_KEY_HEADER`."""
    transcription_model: str = "gpt-transcribe"
    """The model to ask for or, on Azure OpenAI, the deployment's name."""
    read_picture_text: bool = True
    """Whether the words in pictures, scans and video frames are read. QR codes always are."""
    picture_text_models: str | None = None
    """A folder of other PaddleOCR models: two ONNX files, with `det` and `rec` in their names."""

    # Section: Verdicts
    review_severity: Threshold = 4
    """A finding of this severity or more holds the file. 0 holds every file, and 8 turns this off."""
    reject_severity: Threshold = 6
    """A finding of this severity or more rejects the file."""
    review_severity_hate: Threshold | None = None
    review_severity_self_harm: Threshold | None = None
    review_severity_sexual: Threshold | None = None
    review_severity_violence: Threshold | None = None
    """These replace `REVIEW_SEVERITY` for one category."""
    reject_severity_hate: Threshold | None = None
    reject_severity_self_harm: Threshold | None = None
    reject_severity_sexual: Threshold | None = None
    reject_severity_violence: Threshold | None = None
    """These replace `REJECT_SEVERITY` for one category."""
    allowed_kinds: Annotated[frozenset[Kind], NoDecode, BeforeValidator(_listed), Field(min_length=1)] = (
        frozenset(KINDS)
    )
    """Files of other kinds are rejected, unless they are inside an archive."""
    unscannable: Literal["review", "reject", "approve"] = "review"
    """`review`, `reject` or `approve`, for a file that cannot be judged, such as a program."""
    unscannable_audio: Literal["review", "reject", "approve"] | None = None
    """The same for a sound file that no transcriber has heard. It defaults to `UNSCANNABLE`."""
    unchecked_sound: Literal["approve", "review"] = "review"
    """`approve` lets a video pass on its frames when there is no transcriber."""
    long_animations: Literal["sample", "review"] = "sample"
    video_frames: Literal["sample", "review"] = "sample"
    """`review` holds an animation, or a video, of which only a sample of frames was judged."""
    qr_codes: Literal["approve", "review"] = "approve"
    """`review` holds every file that shows a QR code."""
    hide_after_reports: int = Field(5, ge=0)
    """A file is held once this many people have reported it. 0 turns that off."""
    rejected_retention_days: float = Field(30, ge=0, le=36_500)
    """How long the original of a rejected file is kept as evidence."""

    # Section: Limits
    max_upload_bytes: PositiveInt = 4 * GIB
    """The size of the largest file."""
    quota_bytes: PositiveInt = 10 * GIB
    """What each user may store, unless their token has the claim `quota_bytes`."""
    max_open_uploads: PositiveInt = 1000
    """How many unfinished uploads each user may have. Imports do not count."""
    checks_per_hour: PositiveInt = 3000
    """How many uploads, forwards and further paid calls each user may cause."""
    reports_per_hour: PositiveInt = 100
    """How many reports each user may make."""
    daily_budget: Dollars = Decimal(50)
    """How many US dollars paid calls may cost in a UTC day. 0 turns the budget off."""
    prices: Annotated[Prices, NoDecode, BeforeValidator(_prices)] = Prices()
    """The dollars that a picture, 1,000 characters and a second of sound cost."""
    max_image_pixels: PositiveInt = USUAL_IMAGE_PIXELS
    """A larger picture fails. Unless this is lowered, a JPEG may have 210 million pixels."""
    max_views: PositiveInt = 16
    """How many views one picture may have."""
    max_document_views: PositiveInt = 100
    """How many views one text, PDF, office file or archive may have."""
    max_video_views: PositiveInt = 48
    """How many of a video's frames are judged at most."""
    max_video_seconds: PositiveInt = 3600
    """A longer video or sound file is `unscannable`."""
    upload_expiry_seconds: PositiveInt = 3 * 24 * 3600
    """An unfinished upload fails after this long without progress. Azure itself drops parts after 7 days."""

    # Section: Serving
    upload_url_seconds: UrlSeconds = 15 * 60
    read_url_seconds: UrlSeconds = 15 * 60
    """How long an upload URL and a read URL last, up to a day."""
    public_read_base_url: BaseUrl | None = None
    """The address of a CDN in front of Blob Storage, which only public files use."""
    image_variants: Annotated[dict[str, VariantSize], NoDecode, BeforeValidator(_variants)] = {
        "avatar": VariantSize(128, 128),
        "medium": VariantSize(1024),
        "large": VariantSize(2048),
    }
    """The sizes that an upload may ask for. `WxH` crops a picture, and one number fits all of it."""

    # Section: Events
    centrifugo_api_url: BaseUrl | None = None
    centrifugo_api_key: SecretStr | None = None
    """Centrifugo's HTTP API, ending in `/api`, and its key. Without Centrifugo, clients poll."""
    centrifugo_token_secret: SecretStr | None = None
    centrifugo_ws_url: Annotated[str, _url(AnyWebsocketUrl)] | None = None
    """The HMAC secret of browsers' tokens, and where browsers connect. Set all four settings or none."""
    webhook_url: Url | None = None
    webhook_secret: WebhookSecret | None = None
    """Your back end's webhook, and the base64 secret that signs it, with or without `whsec_`."""
    webhook_secret_previous: WebhookSecret | None = None
    """An older secret with which webhooks are signed too."""

    # Section: Imports
    doc_convert_base_url: BaseUrl | None = None
    """The server of a document converter. Its address may be private."""
    import_path_prefix: str = Field("/static/", pattern="^/")
    """The folder on that server from which files may be fetched."""
    import_rate: PositiveFloat = 20
    """How many requests a second all instances together may make."""
    import_concurrency: PositiveInt = 4
    """How many links each instance fetches at once."""
    import_max_bytes: PositiveInt = 50 * MIB
    """The size of the largest imported file, after decompression."""
    import_timeout_seconds: PositiveFloat = 60
    """How long all the requests for one link may take."""

    @property
    def max_jpeg_pixels(self) -> int:
        """Let a phone's 200 MP photo through, of up to 16,384 x 12,288, unless the limit was lowered."""
        return 210_000_000 if self.max_image_pixels >= USUAL_IMAGE_PIXELS else self.max_image_pixels

    @property
    def budget_millionths(self) -> int:
        """The day's budget in millionths of a dollar. If it is turned off, more than can ever be spent."""
        return millionths(self.daily_budget) or UNLIMITED_BUDGET

    @property
    def blocklist_names(self) -> list[str]:
        return self.content_safety_blocklists.replace(",", " ").split()

    @property
    def words(self) -> list[str]:
        # Chinese, Japanese and Arabic keyboards have commas of their own.
        return [word.strip() for word in re.split("[,，、،\n]", self.blocked_words) if word.strip()]

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_unresolved_reference(cls, value: object) -> object:
        """Azure passes on the text of a reference that it cannot resolve, and that text is no secret."""
        if isinstance(value, str) and value.startswith("@Microsoft.KeyVault("):
            raise ValueError("Azure could not read it from Key Vault")
        return value

    @model_validator(mode="after")
    def _check_groups(self) -> Self:
        problems = [
            *self._all_or_none("blob_service_uri", "queue_service_uri", "table_service_uri"),
            *self._all_or_none(
                "centrifugo_api_url", "centrifugo_api_key", "centrifugo_token_secret", "centrifugo_ws_url"
            ),
            *self._all_or_none("webhook_url", "webhook_secret"),
        ]
        for current in ("auth_jwt_secret", "webhook_secret"):
            if getattr(self, previous := f"{current}_previous"):
                problems += self._all_or_none(previous, current)
        if not (self.storage_connection or self.storage_account or self.blob_service_uri):
            problems.append("AzureWebJobsStorage is required, as a connection string or in its __ form")
        if not (self.auth_jwt_secret or self.auth_jwks_url):
            problems.append("AUTH_JWT_SECRET or AUTH_JWKS_URL is required")
        if not (self.content_safety_endpoint or self.moderation_url or self.classifier):
            problems.append(
                "CONTENT_SAFETY_ENDPOINT or MODERATION_URL is required, unless CLASSIFIER is none"
            )
        if self.moderation_review_score > self.moderation_reject_score:
            problems.append("MODERATION_REVIEW_SCORE must not be above MODERATION_REJECT_SCORE")
        if self.auth_jwks_url and not self.auth_issuer:
            problems.append("AUTH_ISSUER is required with AUTH_JWKS_URL")
        if problems:
            raise ValueError("; ".join(problems))
        return self

    def _all_or_none(self, *fields: str) -> list[str]:
        given = [field for field in fields if getattr(self, field)]
        missing = [field for field in fields if given and field not in given]
        return [f"{variable_name(field)} is required with {variable_name(given[0])}" for field in missing]


def variable_name(field: str) -> str:
    """Return the environment variable that sets a field of `Settings`."""
    alias = Settings.model_fields[field].validation_alias if field in Settings.model_fields else field
    return alias if isinstance(alias, str) else field.upper()


def load_settings(kind: type[Settings] = Settings) -> Settings:
    try:
        return kind()
    except ValidationError as error:
        problems = [
            ": ".join([*(variable_name(str(field)) for field in problem["loc"][:1]), problem["msg"]])
            for problem in error.errors()
        ]
        raise SettingsError("; ".join(problems).replace("Value error, ", "")) from None

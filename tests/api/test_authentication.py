"""Who counts as a caller: tokens by secret and by JWKS, and the role that each route needs."""

import base64
import hashlib
import hmac
import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.receiver import Receiver
from tests.support.stack import JWT_SECRET, POLLING_FUNCTIONS
from tests.support.users import Caller, User, body, card, problem

pytestmark = pytest.mark.tables("memory")

ISSUER = "https://id.example.org"
OPEN_ROUTES = {("get", "/api/health"), ("get", "/api/preview/{id}")}


def claims(**changes):
    sound = {"sub": "ada", "aud": "airlock", "exp": int(time.time()) + 600}
    return {name: value for name, value in (sound | changes).items() if value is not None}


def by_hand(header, payload, secret=b""):
    """Tokens that PyJWT refuses to make."""

    def encoded(raw):
        return base64.urlsafe_b64encode(raw).rstrip(b"=")

    signed = b".".join(encoded(json.dumps(part).encode()) for part in (header, payload))
    signature = hmac.digest(secret, signed, hashlib.sha256) if secret else b""
    return (signed + b"." + encoded(signature)).decode()


def with_secret(**changes):
    return by_hand({"alg": "HS256"}, claims(**changes), JWT_SECRET.encode())


def refusal(app, token):
    response = Caller(app, token).get("/limits")
    assert problem(response) == (401, "unauthorized")
    assert response.headers["www-authenticate"] == "Bearer"
    return response.json()["detail"]


def test_while_the_secret_is_changed_tokens_of_either_one_are_accepted(start_app):
    old = "the secret that this app had before today"
    app = start_app(disable=POLLING_FUNCTIONS, AUTH_JWT_SECRET_PREVIOUS=old)

    for secret in (JWT_SECRET, old):
        body(Caller(app, jwt.encode(claims(), secret)).get("/limits"))
    assert "signature" in refusal(app, jwt.encode(claims(), old.upper()))
    assert "expired" in refusal(app, jwt.encode(claims(exp=1), old))
    assert "aud" in refusal(app, jwt.encode(claims(aud="another"), old))


def test_each_unsound_token_is_refused_with_its_cause(app):
    causes = {
        None: "Send a token",
        "not.a.token": "malformed",
        jwt.encode(claims(), "another secret that is long enough too"): "signature is wrong",
        by_hand({"alg": "none"}, claims()): "not signed",
        by_hand({"alg": ["HS256"]}, claims()): "not signed",
        jwt.encode(claims(), JWT_SECRET * 2, "HS512"): "not signed",
        with_secret(exp=int(time.time()) - 1): "expired",
        with_secret(nbf=int(time.time()) + 600): "not valid yet",
        with_secret(aud="the-forum"): "AUTH_AUDIENCE",
        with_secret(exp=None): "lacks the claim exp",
        with_secret(aud=None): "lacks the claim aud",
        with_secret(sub=None): "lacks the claim sub",
        with_secret(sub=17): "sub must be a string",
        with_secret(sub=""): "claim sub",
        with_secret(sub="\ud800"): "claim sub",
        with_secret(roles="moderator"): "claim roles",
        with_secret(spaces="g7"): "claim spaces",
        with_secret(spaces=["\ud800"]): "claim spaces",
        with_secret(exp="soon"): "malformed",
        with_secret(exp=float("inf")): "malformed",
    }
    for token, cause in causes.items():
        assert cause in refusal(app, token)


def test_tokens_as_back_ends_really_mint_them_are_accepted(app):
    for token in (
        with_secret(aud=["the-forum", "airlock"]),
        with_secret(exp=time.time() * 1000),
        with_secret(iat=int(time.time()) + 5),
        with_secret(roles=["editor"], spaces=[], name="Ada"),
    ):
        body(Caller(app, token).get("/limits"))
    numbered = Caller(app, with_secret(spaces=[7]))
    assert body(numbered.post("/uploads", {"name": "a", "size": 1, "space": 7}), 201)["space"] == "7"


class Provider(Receiver):
    def __init__(self):
        self.key = ec.generate_private_key(ec.SECP256R1())
        public = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        super().__init__({"keys": [public | {"kid": "k1", "use": "sig"}]})

    def token(self, key=None, kid="k1", **changes):
        return jwt.encode(claims(**{"iss": ISSUER} | changes), key or self.key, "ES256", {"kid": kid})


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def federated(start_app, provider):
    return start_app(AUTH_JWT_SECRET=None, AUTH_JWKS_URL=provider.url, AUTH_ISSUER=ISSUER)


def test_an_identity_providers_keys_are_fetched_once_and_checked(federated, provider):
    for _ in range(3):
        body(Caller(federated, provider.token()).get("/limits"))
    assert len(provider.received) == 1

    forger = ec.generate_private_key(ec.SECP256R1())
    assert "signature is wrong" in refusal(federated, provider.token(forger))
    assert "AUTH_JWKS_URL" in refusal(federated, provider.token(forger, kid="k2"))
    assert "AUTH_ISSUER" in refusal(federated, provider.token(iss="https://other.example.org"))


def test_a_published_key_does_not_pass_for_a_secret(federated, provider):
    published = provider.key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    token = by_hand({"alg": "HS256", "kid": "k1"}, claims(iss=ISSUER), published)
    assert "not signed" in refusal(federated, token)


def test_an_identity_providers_outage_is_not_the_callers_fault(federated, provider):
    provider.status = 500
    assert problem(Caller(federated, provider.token()).get("/limits")) == (503, "unavailable")
    provider.status = 200
    body(Caller(federated, provider.token()).get("/limits"))


def test_every_route_but_health_and_the_permanent_link_needs_a_token(app):
    anonymous = Caller(app)
    paths = body(anonymous.get("/openapi.json"))["paths"]
    routes = {(method, path) for path, methods in paths.items() for method in methods}
    assert routes > OPEN_ROUTES
    for method, path in routes - OPEN_ROUTES:
        address = path.removeprefix("/api").format(id="0" * 32, key="post-1")
        assert problem(anonymous.request(method, address, json={})) == (401, "unauthorized"), path


def test_no_route_answers_a_caller_without_its_role(app):
    roles = {"moderator", "admin", "importer", "service"}
    upload = User(app, "ada").upload(card("hate", 4), "card.png")
    routes = {
        "moderator": [
            ("GET", "/reviews", None),
            ("POST", f"/uploads/{upload['id']}/decision", {"verdict": "approve", "version": 3}),
            ("GET", f"/uploads/{upload['id']}/history", None),
            ("GET", "/blocklist", None),
            ("DELETE", f"/blocklist/{upload['sha256']}", None),
        ],
        "admin": [
            ("POST", f"/uploads/{upload['id']}/retry", None),
            ("GET", "/stats", None),
            ("POST", "/erasures", {"owner": "ada"}),
            ("GET", f"/erasures/{'0' * 32}", None),
        ],
        "importer": [
            ("PUT", "/documents/post-1", {"markdown": "", "visibility": "public"}),
            ("GET", "/documents/post-1", None),
            ("DELETE", "/documents/post-1", None),
        ],
    }
    for role, guarded in routes.items():
        for caller in (User(app, "ada"), User(app, "ada", roles=roles - {role})):
            for method, path, sent in guarded:
                assert problem(caller.request(method, path, json=sent)) == (403, "forbidden"), path
    assert User(app, "ada").read(upload)["status"] == "review"

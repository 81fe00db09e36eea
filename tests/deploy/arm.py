"""Works out what a compiled template would create, so that tests can read values and not expressions.

It knows only the template functions that infra/ uses. What Azure alone decides, such as a host name,
comes from `azure_properties`.
"""

import ast
import base64
import hashlib
import json
import re
import uuid

SUBSCRIPTION = {"id": "/subscriptions/sample", "subscriptionId": "sample", "tenantId": "sample"}
BLOBS_EXTENSION_KEY = "sample-system-key"
TOKENS = re.compile(r"'(?P<text>(?:[^']|'')*)'|(?P<function>[\w.]+)\(")


def azure_properties(kind, name):
    storage = {service: f"https://{name}.{service}.example/" for service in ("blob", "queue", "table")}
    secret = f"https://vault.example/secrets/{name.rpartition('/')[2]}"
    return {
        "Microsoft.ManagedIdentity/userAssignedIdentities": {
            "clientId": f"client-{name}",
            "principalId": name,
        },
        "Microsoft.Storage/storageAccounts": {"primaryEndpoints": storage},
        "Microsoft.CognitiveServices/accounts": {"endpoint": f"https://{name}.example/"},
        "Microsoft.Insights/components": {"ConnectionString": "InstrumentationKey=sample"},
        "Microsoft.KeyVault/vaults/secrets": {
            "secretUri": secret,
            "secretUriWithVersion": f"{secret}/version",
        },
        "Microsoft.KeyVault/vaults": {"vaultUri": "https://vault.example/"},
        "Microsoft.App/managedEnvironments": {"defaultDomain": "apps.example", "staticIp": "10.231.1.9"},
        "Microsoft.Web/sites": {"defaultHostName": "app.example"},
    }[kind]


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


PURE_FUNCTIONS = {
    "add": lambda a, b: a + b,
    "and": lambda *values: all(values),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "coalesce": lambda *values: next(value for value in values if value is not None),
    "concat": lambda *lists: [item for items in lists for item in items],
    "contains": lambda container, item: item in container,
    "createArray": lambda *items: list(items),
    "createObject": lambda *pairs: dict(zip(pairs[::2], pairs[1::2], strict=True)),
    "div": lambda a, b: a // b,
    "empty": lambda value: not value,
    "equals": lambda a, b: a == b,
    "extensionResourceId": lambda _scope, kind, name: f"{kind}|{name}",
    "false": lambda: False,
    "filter": lambda items, keep: [item for item in items if keep(item)],
    "format": str.format,
    "greater": lambda a, b: a > b,
    "guid": digest,
    "int": int,
    "items": lambda mapping: [{"key": key, "value": mapping[key]} for key in sorted(mapping)],
    "join": lambda items, separator: separator.join(items),
    "json": json.loads,
    "last": lambda items: items[-1],
    "length": len,
    "listKeys": lambda _id, _version: {"systemKeys": {"blobs_extension": BLOBS_EXTENSION_KEY}},
    "map": lambda items, change: [change(item) for item in items],
    "newGuid": lambda: str(uuid.uuid4()),
    "not": lambda value: not value,
    "null": lambda: None,
    "or": lambda *values: any(values),
    "replace": str.replace,
    "resourceGroup": lambda: {"location": "sample-region"},
    "resourceId": lambda kind, *names: f"{kind}|{'/'.join(names)}",
    "skip": lambda items, count: items[count:],
    "split": str.split,
    "trim": str.strip,
    "string": as_text,
    "subscription": lambda: SUBSCRIPTION,
    "subscriptionResourceId": lambda _kind, name: name,
    "take": lambda items, count: items[:count],
    "toLower": str.lower,
    "toObject": lambda items, key, value: {key(item): value(item) for item in items},
    "true": lambda: True,
    "tryGet": dict.get,
    "union": lambda *objects: {key: value for each in objects for key, value in each.items()},
    "uniqueString": lambda *parts: digest(parts)[:13],
}


def parse(expression):
    """Template expressions are Python's once strings are requoted and names such as `if` are quoted."""

    def translate(token):
        if token["function"]:
            return f"call({token['function']!r}, "
        return repr(token["text"].replace("''", "'"))

    return ast.parse(TOKENS.sub(translate, expression), mode="eval").body


class Deployment:
    """`resources` holds what the template and its modules create, and `outputs` what each of them returns."""

    def __init__(self, template, **given):
        self.template = template
        declared = template["resources"]
        self.declared = declared if isinstance(declared, dict) else dict(enumerate(declared))
        assert given.keys() <= template["parameters"].keys()
        self.parameters = dict(given)
        self.modules = {}
        self.resources = [made for resource in self.declared.values() for made in self._create(resource)]
        self.outputs = {name: self._value(output, {}) for name, output in template.get("outputs", {}).items()}

    def all(self, kind):
        return [resource for resource in self.resources if resource["type"] == kind]

    def one(self, kind):
        (resource,) = self.all(kind)
        return resource

    def _create(self, resource):
        if resource.get("existing"):
            return
        count = self._value(resource["copy"]["count"], {}) if "copy" in resource else 1
        for scope in ({"copyIndex": index} for index in range(count)):
            if not self._value(resource.get("condition", True), scope):
                continue
            if resource["type"] == "Microsoft.Resources/deployments":
                yield from self._module(resource["name"]).resources
            else:
                unused = ("copy", "dependsOn")
                yield self._value({key: value for key, value in resource.items() if key not in unused}, scope)

    def _module(self, name):
        if name not in self.modules:
            (module,) = (resource for resource in self.declared.values() if resource["name"] == name)
            assert self._value(module.get("condition", True), {}), f"{name} is read but not deployed"
            given = self._value(module["properties"]["parameters"], {})
            values = {key: parameter["value"] for key, parameter in given.items()}
            self.modules[name] = Deployment(module["properties"]["template"], **values)
        return self.modules[name]

    def _value(self, value, scope):
        if isinstance(value, list):
            return [self._value(item, scope) for item in value]
        if isinstance(value, dict):
            result = {self._value(k, scope): self._value(v, scope) for k, v in value.items() if k != "copy"}
            for loop in value.get("copy", []):
                indexes = range(self._value(loop["count"], scope))
                result[loop["name"]] = [self._value(loop["input"], {"copyIndex": index}) for index in indexes]
            return result
        if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
            return self._evaluate(parse(value[1:-1]), scope)
        return value

    def _evaluate(self, node, scope):
        match node:
            case ast.Constant():
                return node.value
            case ast.Attribute():
                return self._evaluate(node.value, scope)[node.attr]
            case ast.Subscript():
                return self._evaluate(node.value, scope)[self._evaluate(node.slice, scope)]
            case ast.Call(args=[ast.Constant("if"), condition, then, otherwise]):
                return self._evaluate(then if self._evaluate(condition, scope) else otherwise, scope)
            case ast.Call(args=[ast.Constant("lambda"), variable, body]):
                return lambda item: self._evaluate(body, scope | {variable.value: item})
        name, *arguments = (self._evaluate(argument, scope) for argument in node.args)
        return self._call(name, arguments, scope)

    def _call(self, name, arguments, scope):
        match name, arguments:
            case (("parameters" | "lambdaVariables"), [key]) if key in scope:
                return scope[key]
            case "parameters", [key]:
                if key not in self.parameters:
                    self.parameters[key] = self._value(self.template["parameters"][key]["defaultValue"], {})
                return self.parameters[key]
            case "variables", [key]:
                return self._value(self.template["variables"][key], {})
            case "copyIndex", _:
                return scope["copyIndex"]
            case "reference", [target, *_]:
                return self._reference(target)
        if name in PURE_FUNCTIONS:
            return PURE_FUNCTIONS[name](*arguments)
        function = self.template["functions"][0]["members"][name.removeprefix("__bicep.")]
        names = [parameter["name"] for parameter in function["parameters"]]
        return self._value(function["output"]["value"], dict(zip(names, arguments, strict=True)))

    def _reference(self, target):
        if target in self.declared:
            kind, name = self.declared[target]["type"], self._value(self.declared[target]["name"], {})
        else:
            kind, name = target.split("|")
        if kind == "Microsoft.Resources/deployments":
            return {"outputs": self._module(name).outputs}
        return azure_properties(kind, name)

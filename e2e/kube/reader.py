"""Reads objects straight from the API server. Tests poll, and starting kubectl each time would take a whole core."""

import json
import ssl
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast
from urllib.response import addinfourl

import yaml

Object = dict[str, Any]

DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class RefusedError(Exception):
    """A command or a request failed. The message is its answer."""


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    is_namespaced: bool

    def path(self, namespace: str) -> str:
        root = "apis" if "/" in self.api_version else "api"
        scope = f"/namespaces/{namespace}" if self.is_namespaced else ""
        return f"/{root}/{self.api_version}{scope}/{self.plural}"


class Reader:
    """A kind is named as for kubectl: singular, plural or short, with or without its group."""

    def __init__(self, kubeconfig: Path) -> None:
        config = yaml.safe_load(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        trust = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self._server = cluster["server"]
        self._token = config["users"][0]["user"]["token"]
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
        )
        self._resources: dict[str, Resource] = {}

    def find(self, namespace: str, kind: str, name: str) -> Object | None:
        return self._get(f"{self._resource(kind).path(namespace)}/{name}")

    def all(self, namespace: str, kind: str, selector: str) -> list[Object]:
        resource = self._resource(kind)
        found = self._get(f"{resource.path(namespace)}?labelSelector={urllib.parse.quote(selector)}")
        if found is None:
            raise RefusedError(f"the server no longer has the resource type {kind}")
        return [{"apiVersion": resource.api_version, "kind": resource.kind, **item} for item in found["items"]]

    def watch(self, namespace: str, kind: str, seconds: int) -> Iterator[Object]:
        """Each object as it is now, and then as each change leaves it. The server may end this early."""
        url = f"{self._server}{self._resource(kind).path(namespace)}?watch=true&timeoutSeconds={seconds}"
        request = urllib.request.Request(url, headers={"Authorization": f"Bearer {self._token}"})
        with self._opener.open(request, timeout=seconds + 60) as events:
            yield from (event["object"] for event in map(json.loads, events) if event["type"] != "ERROR")

    def send(self, method: str, path: str, headers: dict[str, str], body: bytes) -> addinfourl:
        """Any request. A refusal is an answer like any other."""
        headers = {**headers, "Authorization": f"Bearer {self._token}"}
        try:
            request = urllib.request.Request(self._server + path, body or None, headers, method=method)
            return cast("addinfourl", self._opener.open(request))
        except urllib.error.HTTPError as refusal:
            return refusal

    def _resource(self, kind: str) -> Resource:
        if kind.lower() not in self._resources:
            self._discover()
        if kind.lower() not in self._resources:
            raise RefusedError(f"the server has no resource type {kind}")
        return self._resources[kind.lower()]

    def _discover(self) -> None:
        for root in ("/api", "/apis"):
            for group in (self._get(root, DISCOVERY) or {})["items"]:
                group_name = group["metadata"].get("name", "")
                preferred = group["versions"][0]
                api_version = f"{group_name}/{preferred['version']}".lstrip("/")
                for each in preferred.get("resources", []):
                    kind, plural = each["responseKind"]["kind"], each["resource"]
                    resource = Resource(api_version, kind, plural, each["scope"] == "Namespaced")
                    for name in (plural, kind.lower(), *each.get("shortNames", [])):
                        self._resources.setdefault(name, resource)
                        self._resources.setdefault(f"{name}.{group_name}", resource)

    def _get(self, path: str, accept: str = "application/json") -> Object | None:
        headers = {"Authorization": f"Bearer {self._token}", "Accept": accept}
        try:
            with self._opener.open(urllib.request.Request(self._server + path, headers=headers), timeout=60) as answer:
                return dict(json.load(answer))
        except urllib.error.HTTPError as error:
            if error.code == 404:
                return None
            raise RefusedError(f"{error.read().decode()}\nfrom: GET {path}") from error

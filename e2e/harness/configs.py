"""The settings of topics and brokers, read and changed without a JVM."""

from collections.abc import Mapping

from harness.schemas import Fields, ask

TOPIC, BROKER, GROUP = 2, 4, 32
SET, DELETE, APPEND, SUBTRACT = range(4)


def describe(address: str, kind: int, name: str) -> dict[str, Fields]:
    resources = [{"ResourceType": kind, "ResourceName": name, "ConfigurationKeys": None}]
    [result] = ask(address, "DescribeConfigs", Resources=resources, IncludeDocumentation=True)["Results"]
    assert not result["ErrorCode"], result["ErrorMessage"]
    return {config["Name"]: config for config in result["Configs"]}


def try_to_alter(address: str, kind: int, name: str, changes: Mapping[str, object], *, dry: bool = False) -> Fields:
    """None removes a setting. A broker with an empty name stands for all."""
    edits = [
        {"Name": setting, "ConfigOperation": DELETE if value is None else SET, "Value": str(value)}
        for setting, value in changes.items()
    ]
    resources = [{"ResourceType": kind, "ResourceName": name, "Configs": edits}]
    result: Fields = ask(address, "IncrementalAlterConfigs", Resources=resources, ValidateOnly=dry)["Responses"][0]
    return result


def alter(address: str, kind: int, name: str, changes: Mapping[str, object]) -> None:
    result = try_to_alter(address, kind, name, changes)
    assert not result["ErrorCode"], result["ErrorMessage"]

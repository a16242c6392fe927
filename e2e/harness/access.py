"""Secured listeners, and the users, ACLs and quotas behind them."""

import hashlib
import secrets
from collections.abc import Mapping

from confluent_kafka.admin._acl import AclOperation

from harness.clients import Settings
from harness.cluster import Cluster
from harness.node import Node
from harness.ports import HOST
from harness.sasl import HASHES
from harness.schemas import Fields, ask

AUTHORIZER = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
}
RESOURCE_TYPES = {"Topic": 2, "Group": 3, "Cluster": 4, "TransactionalId": 5}
OPERATIONS = {each.name.title().replace("_", ""): each.value for each in AclOperation}
SCRAM_CODES = {"SCRAM-SHA-256": 1, "SCRAM-SHA-512": 2}


def jaas(mechanism: str, **options: str) -> str:
    module = {"P": "plain.Plain", "S": "scram.Scram", "O": "oauthbearer.OAuthBearer"}[mechanism[0]]
    values = "".join(f' {name}="{value}"' for name, value in options.items())
    return f"org.apache.kafka.common.security.{module}LoginModule required{values};"


def add_listeners(cluster: Cluster[Node], passwords: Mapping[str, str]) -> None:
    """Beside the plain listener, each broker gets SASL with PLAIN and SCRAM, and MUTUAL, which wants a certificate."""
    for node in cluster.brokers:
        node.properties["listeners"] += f",SASL://{sasl_address(node)},MUTUAL://{mutual_address(node)}"
        users = {f"user_{name}": password for name, password in passwords.items()}
        node.properties |= {
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT,MUTUAL:SSL",
            "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.sasl.plain.sasl.jaas.config": jaas("PLAIN", **users),
            **{f"listener.name.sasl.{name.lower()}.sasl.jaas.config": jaas(name) for name in HASHES},
            "listener.name.mutual.ssl.client.auth": "required",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": str(cluster.authority.issue(f"node-{node.id}").path),
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": str(cluster.authority.path),
        }


def sasl_address(node: Node) -> str:
    return f"{HOST}:{node.replication_port}"


def mutual_address(node: Node) -> str:
    return f"{HOST}:{node.tls_port}"


def with_password(mechanism: str, user: str, password: str) -> Settings:
    login = {"sasl.mechanism": mechanism, "sasl.username": user, "sasl.password": password}
    return {"security.protocol": "sasl_plaintext", **login}


def credential(mechanism: str, user: str, password: str, iterations: int = 4096) -> Fields:
    salt = secrets.token_bytes(20)
    salted = hashlib.pbkdf2_hmac(HASHES[mechanism], password.encode(), salt, iterations)
    code = SCRAM_CODES[mechanism]
    return {"Name": user, "Mechanism": code, "Iterations": iterations, "Salt": salt, "SaltedPassword": salted}


def set_password(address: str, mechanism: str, user: str, password: str) -> None:
    [result] = ask(address, "AlterUserScramCredentials", Upsertions=[credential(mechanism, user, password)])["Results"]
    assert result["ErrorCode"] == 0, result


def delete_password(address: str, mechanism: str, user: str) -> None:
    deletion = {"Name": user, "Mechanism": SCRAM_CODES[mechanism]}
    [result] = ask(address, "AlterUserScramCredentials", Deletions=[deletion])["Results"]
    assert result["ErrorCode"] == 0, result


def acl(user: str, operation: str, kind: str, name: str = "*", *, deny: bool = False, host: str = "*") -> Fields:
    """A name that ends in a star is a prefix."""
    is_prefix = name.endswith("*") and name != "*"
    return {
        "ResourceType": RESOURCE_TYPES[kind],
        "ResourceName": "kafka-cluster" if kind == "Cluster" else name[:-1] if is_prefix else name,
        "ResourcePatternType": 4 if is_prefix else 3,
        "Principal": f"User:{user}",
        "Host": host,
        "Operation": OPERATIONS[operation],
        "PermissionType": 2 if deny else 3,
    }


def grant(address: str, *acls: Fields) -> None:
    results = ask(address, "CreateAcls", Creations=acls)["Results"]
    assert not any(result["ErrorCode"] for result in results), results


def acl_filter(**fields: object) -> Fields:
    nulls = {"ResourceNameFilter": None, "PrincipalFilter": None, "HostFilter": None}
    return {"ResourceTypeFilter": 1, "PatternTypeFilter": 1, "Operation": 1, "PermissionType": 1, **nulls, **fields}


def quota(entity: Mapping[str, str | None], **rates: float | None) -> Fields:
    """None names the default entity, or removes a rate."""
    return {
        "Entity": [{"EntityType": kind, "EntityName": name} for kind, name in entity.items()],
        "Ops": [{"Key": key, "Value": rate or 0, "Remove": rate is None} for key, rate in rates.items()],
    }


def set_quota(address: str, entity: Mapping[str, str | None], **rates: float | None) -> None:
    [result] = ask(address, "AlterClientQuotas", Entries=[quota(entity, **rates)])["Entries"]
    assert result["ErrorCode"] == 0, result

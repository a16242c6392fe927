"""Well-formed requests with hostile values, drawn from the schemas.

A request of nothing but nonsense is refused at its first field. So most fields get a value that could be right, such as
a member's real id and generation, and only a few get an extreme one.
"""

import math
import random
import struct
from collections.abc import Mapping, Sequence
from typing import Any

from harness.batches import Sender, encode_batch, now_ms
from harness.schemas import BINARY, INTEGERS, Fields, fields_at, is_nullable, schema
from harness.transactions import TRANSACTIONAL

TOPICS = ["a", "b", "c.d", "t" * 249]
INTERNAL_TOPICS = ["__consumer_offsets", "__transaction_state"]
TOPIC, BROKER, GROUP = 2, 4, 32
CONCURRENT_TRANSACTIONS = 51
INT, LONG = 3, 5
JOINS = ("JoinGroup", "ConsumerGroupHeartbeat")

# None lies between 3 and 32,766, where it could ask for thousands of partitions and get them.
NUMBERS = [0, 1, 2, 3, -1, -2, -3, -6]
NUMBERS += [sign * 2**bits + step for bits in (15, 31, 32, 62, 63) for sign in (1, -1) for step in (-2, -1, 0, 1)]
RATES = [0.0, -1.0, 0.5, 5e-324, 1e308, math.inf, math.nan]
TEXTS = [
    "",
    " ",
    "*",
    ".",
    "..",
    "../a",
    "a/b",
    "c_d",
    "-1",
    "\0",
    "a\nb",
    '"{}%s',
    "grüße 🦀",
    "(a*)*b",
    "[",
    "a{9999}",
]
TEXTS += ["__cluster_metadata", "x" * 250, "x" * 32_767, "🦀" * 8191]
BLOBS = [b"", b"\0", b"\xff" * 30, bytes(70_000), struct.pack(">hi", 0, 2**31 - 1), struct.pack(">hih", 3, 1, -5)]
WORDS = ["true", "compact", "delete,compact", "gzip", "zstd", "lz4", "snappy", "LogAppendTime", "*", "0:1", "0.0", ""]

_TOPIC = struct.pack(">h1s", 1, b"a")
_USERS = ["User:one", "User:*"]

# By a field's name, or by that of its structure and its own.
PLAUSIBLE: Mapping[str, Sequence[object]] = {
    **dict.fromkeys(["Index", "Partition", "PartitionIndex", "Partitions", "PartitionIndexes"], (0, 0, 1)),
    **dict.fromkeys(["TimeoutMs", "timeoutMs", "TransactionTimeoutMs", "SessionTimeoutMs"], (200, 30_000)),
    **dict.fromkeys(["MaxBytes", "PartitionMaxBytes", "ResponsePartitionLimit"], (1, 1 << 20)),
    **dict.fromkeys(["CurrentLeaderEpoch", "LastFetchedEpoch", "RetentionTimeMs", "DurationFilter"], (-1, -1, 0)),
    **dict.fromkeys(["ResourceTypeFilter", "PatternTypeFilter", "Operation", "PermissionType"], (1, 2, 3)),
    **dict.fromkeys(["Principal", "PrincipalFilter"], _USERS),
    **dict.fromkeys(["Host", "HostFilter"], ("*", "127.0.0.0/8")),
    **dict.fromkeys(["ProtocolName", "JoinGroupRequestProtocol.Name"], ("range",)),
    **dict.fromkeys(["ValidateOnly", "validateOnly", "VerifyOnly", "Remove"], (False, False, True)),
    **dict.fromkeys(["BrokerIds", "Replicas", "NodeId", "EndpointType", "UpgradeType", "Mechanism"], (1,)),
    "Acks": (-1, -1, -1, 1, 1, 0),
    **dict.fromkeys(["AclCreation.ResourceType", "AclCreation.Operation", "AclCreation.PermissionType"], (2, 3)),
    "Assignment": (struct.pack(">hi", 0, 1) + _TOPIC + struct.pack(">iii", 1, 0, -1),),
    "ConfigOperation": (0, 0, 0, 0, 0, 0, 1, 2, 3),
    "CoordinatorEpoch": (0,),
    "Count": (2, 3),
    "EntityName": (None, "one", "127.0.0.9"),
    "EntityType": ("user", "client-id", "ip"),
    "Feature": ("group.version", "klamm.format.version"),
    "Iterations": (4096,),
    "Metadata": (struct.pack(">hi", 0, 1) + _TOPIC + struct.pack(">i", -1),),
    "NumPartitions": (-1, 2),
    "OpData.Key": ("producer_byte_rate", "request_percentage", "controller_mutation_rate", "connection_creation_rate"),
    "ProtocolType": ("consumer",),
    "RebalanceTimeoutMs": (1, 50),
    "ReplicaId": (-1,),
    "ReplicationFactor": (-1, 1),
    "ResourcePatternType": (3, 4),
    "ScramCredentialUpsertion.Name": ("one", "two"),
    "SaltedPassword": (bytes(32),),
    "SaslHandshakeRequest.Mechanism": ("PLAIN",),
    "ServerAssignor": (None, "range", "uniform"),
    "SubscribedTopicRegex": (None, None, "[ab]"),
    "Timestamp": (-1, -2, -3, 0),
    "TopicData.TopicName": ("__cluster_metadata",),
}
# Lists that are empty in most requests that succeed.
OFTEN_EMPTY = {"CreatableTopic.Assignments", "CreatableTopic.Configs", "ConsumerGroupHeartbeatRequest.TopicPartitions"}
OFTEN_EMPTY |= {"AlterUserScramCredentialsRequest.Deletions"}

_GROUP_FIELDS = {
    "MemberId": "MemberId",
    **dict.fromkeys(["GenerationId", "MemberEpoch", "GenerationIdOrMemberEpoch"], "GenerationId"),
    **dict.fromkeys(["GroupInstanceId", "InstanceId"], "InstanceId"),
}
_SETTINGS = {"CreatableTopicConfig", "AlterableConfig"}


class Stranger:
    """Makes up requests, and learns from their answers what there is to name in later ones."""

    def __init__(self, seed: int, settings: Mapping[int, Mapping[str, int]], log_dirs: Sequence[str]) -> None:
        """`settings` has Kafka's code for the type of each, by the kind of resource."""
        self.dice = random.Random(seed)
        self.topics: dict[str, bytes] = dict.fromkeys(TOPICS, bytes(16))
        # Names that requests of some APIs must not have.
        self.spared: Mapping[str, Sequence[str]] = {}
        self._settings, self._log_dirs = settings, log_dirs
        self._members: list[Fields] = [
            {"GroupId": "g", "MemberId": "", "GenerationId": 0, "InstanceId": instance}
            for instance in (None, None, "one", "two")
        ]
        self._producers: list[Fields] = [
            {"TransactionalId": name, "ProducerId": -1, "ProducerEpoch": -1} for name in ("p", "q")
        ]
        self._session = {"SessionId": 0, "SessionEpoch": 0}
        # What the request that is being made is about.
        self._api, self._version, self._malice = "", 0, 0.0
        self._member, self._producer = self._members[0], self._producers[0]
        self._favourite, self._topic, self._kind, self._setting = "", "", TOPIC, ""

    def recast(self, first_api: str) -> None:
        """Chooses the member and the producer that the next requests are from, and the topic that they favour."""
        dice = self.dice
        self._member, self._producer = dice.choice(self._members), dice.choice(self._producers)
        self._favourite = dice.choice(TOPICS)
        if first_api in JOINS and dice.random() < 0.8:
            group = dice.choice([f"g{dice.randrange(99)}", dice.choice(self._members)["GroupId"]])
            self._member |= {"GroupId": group, "MemberId": "", "GenerationId": 0}
        if first_api == "InitProducerId" and dice.random() < 0.8:
            self._producer |= {"ProducerId": -1, "ProducerEpoch": -1}

    def request(self, api: str, version: int) -> Fields:
        dice = self.dice
        self._api, self._version, self._malice = api, version, dice.choice([0, 0, 0.03, 0.1, 0.3])
        self._kind = dice.choice([TOPIC, TOPIC, BROKER, GROUP]) if "Configs" in api else TOPIC
        if api == "ConsumerGroupHeartbeat" and not self._member["MemberId"]:
            self._member["MemberId"] = dice.choice("mn")
        return self._struct(f"{api}Request", schema(f"{api}Request"))

    def learn(self, api: str, request: Fields, answer: Fields) -> None:
        for topic in answer["Topics"] if api in ("Metadata", "CreateTopics") else []:
            if topic["Name"] in self.topics and "TopicId" in topic and not topic["ErrorCode"]:
                self.topics[topic["Name"]] = topic["TopicId"]
        for member in [self._member, *self._members] if api in JOINS and answer["MemberId"] else []:
            if (member["GroupId"], member["MemberId"]) == (request["GroupId"], request["MemberId"]):
                member["MemberId"] = answer["MemberId"]
                member["GenerationId"] = answer.get("GenerationId", answer.get("MemberEpoch"))
                break
        for producer in self._producers if answer.get("ProducerId", -1) >= 0 else []:
            if producer["TransactionalId"] == request["TransactionalId"]:
                producer |= {name: answer[name] for name in ("ProducerId", "ProducerEpoch")}
        # A marker with a made-up coordinator epoch rightly keeps a transaction from ever ending.
        if answer.get("ErrorCode") == CONCURRENT_TRANSACTIONS:
            self._producer |= {"TransactionalId": self.dice.randbytes(4).hex(), "ProducerId": -1, "ProducerEpoch": -1}
        if api == "Fetch" and "SessionId" in answer:
            is_resumed = answer["SessionId"] == self._session["SessionId"]
            epoch = (self._session["SessionEpoch"] * is_resumed + 1) * bool(answer["SessionId"])
            self._session = {"SessionId": answer["SessionId"], "SessionEpoch": epoch}

    def _strikes(self) -> bool:
        return self.dice.random() < self._malice

    def _struct(self, name: str, layout: Fields) -> Fields:
        spared = self.spared.get(self._api, []) if self._malice else INTERNAL_TOPICS
        self._topic = self.dice.choice([it for it in [self._favourite] * 12 + [*self.topics] if it not in spared])
        fields = fields_at(layout, self._version)
        values = {field["name"]: self._field(name, field) for field in fields}
        if name == "DeleteTopicState" and not self._strikes():
            del values[self.dice.choice(["Name", "TopicId"])]
        return values

    def _field(self, parent: str, field: Fields) -> Any:
        dice, kind = self.dice, field["type"]
        chance_of_null = self._malice + 0.2 * bool(field["fields"])
        if is_nullable(field, self._version) and dice.random() < chance_of_null:
            return None
        if not kind.startswith("[]"):
            return self._value(parent, field, kind)
        if f"{parent}.{field['name']}" in OFTEN_EMPTY and dice.random() < 0.6:
            return []
        items = [self._value(parent, field, kind[2:]) for _ in range(dice.choice([1, 1, 2]) if self._malice else 1)]
        if not self._strikes():
            return items
        # Lists within lists must not multiply into a request that is refused for its size alone.
        return items * dice.choice([0, 2, 100] if len(repr(items)) < 500 else [0, 2])

    def _value(self, parent: str, field: Fields, kind: str) -> Any:
        if field["fields"]:
            return self._struct(kind, field)
        if kind == "records":
            return self._batch()
        return self._extreme(kind) if self._strikes() else self._plausible(parent, field, kind)

    def _extreme(self, kind: str) -> Any:
        dice = self.dice
        if kind in INTEGERS:
            bits = 8 * struct.calcsize(INTEGERS[kind])
            least = 0 if kind == "uint16" else -(2 ** (bits - 1))
            return min(max(dice.choice(NUMBERS), least), least + 2**bits - 1)
        if kind == "uuid":
            return dice.choice([bytes(16), bytes(15) + b"\1", b"\xff" * 16])
        pools: Mapping[str, Sequence[object]] = {"string": TEXTS, "bytes": BLOBS, "float64": RATES}
        return dice.choice(pools.get(kind, [True, False]))

    def _plausible(self, parent: str, field: Fields, kind: str) -> Any:
        dice, name, entity = self.dice, field["name"].removeprefix("V3AndBelow"), field.get("entityType")
        if choices := PLAUSIBLE.get(f"{parent}.{name}") or PLAUSIBLE.get(name):
            return dice.choice(choices)
        if parent in _SETTINGS and name == "Value":
            is_number = self._settings[self._kind].get(self._setting) in (INT, LONG)
            return str(dice.choice([0, 1, 2**31 - 1, 2**63 - 1, dice.choice(NUMBERS)] if is_number else WORDS))
        if parent in _SETTINGS or name == "ConfigurationKeys":
            self._setting = dice.choice(list(self._settings[self._kind]))
            return self._setting
        known: Fields = {
            **{alias: self._member[own] for alias, own in _GROUP_FIELDS.items()},
            **self._producer,
            **self._session,
            "topicName": self._topic,
            "groupId": self._member["GroupId"],
            "transactionalId": self._producer["TransactionalId"],
            "TopicId": self.topics[self._topic],
            "Path": dice.choice(self._log_dirs),
            "ResourceType": self._kind,
            "ResourceName": {TOPIC: self._topic, BROKER: dice.choice(["", "1"]), GROUP: "g"}[self._kind],
        }
        if name in known or entity in known:
            return known[name if name in known else str(entity)]
        if kind in INTEGERS:
            return dice.choice([0, 1, 2])
        if kind in BINARY or kind == "uuid":
            return dice.randbytes(16)
        return {"string": "one", "float64": 1e6}.get(kind, dice.random() < 0.5)

    def _batch(self) -> bytes:
        """Its checksum is right, so that its header is believed."""
        dice = self.dice

        def number(kind: str, usual: int) -> int:
            return int(self._extreme(kind)) if self._strikes() else usual

        own = self._producer
        usual = dice.choice(
            [Sender(), Sender(dice.randrange(99), 0, 0), Sender(own["ProducerId"], own["ProducerEpoch"], 0)]
        )
        sender = Sender(number("int64", usual.id), number("int16", usual.epoch), number("int32", usual.sequence))
        values = [dice.choice([None, b"", b"value"]) for _ in range(dice.randint(1, 3))]
        return encode_batch(
            values,
            keys=[None if self._strikes() else dice.randbytes(1) for _ in values],
            timestamps=[number("int64", now_ms())] * len(values),
            sender=sender,
            codec=dice.choice(["none", "gzip", "zstd"]),
            flags=number("int16", TRANSACTIONAL * (usual.id == own["ProducerId"] >= 0)),
            leader_epoch=number("int32", -1),
            max_timestamp=self._extreme("int64") if self._strikes() else None,
        )

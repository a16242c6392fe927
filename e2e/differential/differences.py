"""Where Klamm differs from Apache Kafka on purpose. docs/compatibility.md gives the reason for each, under its name."""

import re
from dataclasses import dataclass

from differential.compare import Mismatch
from differential.side import HUNG_UP
from harness.schemas import Fields, error_codes

CLOSES = -999


@dataclass(frozen=True)
class Field:
    """Some fields of an answer differ."""

    name: str
    apis: str
    # Matches the start of a mismatch's text: its path, then " is " and Klamm's value.
    mismatch: str
    variant: str = ".*"
    first_version: int = 0


@dataclass(frozen=True)
class Outcome:
    """A request has another outcome, after which the case cannot go on."""

    name: str
    apis: str
    variant: str
    # The one error in Klamm's answer: 0 for none, or `CLOSES`.
    error: int


_ALTER = "(Incremental)?AlterConfigs"
_NOT_LEADER, _UNSUPPORTED_VERSION, _INVALID_REQUEST, _INVALID_RECORD = 6, 35, 42, 87

DIFFERENCES: list[Field | Outcome] = [
    Field("Fewer APIs", "ApiVersions", r"ApiKeys\[\d+\] is '\(absent\)'|ApiKeys\[(18|28|42)\].MaxVersion"),
    Field("Klamm's own APIs", "ApiVersions", r"ApiKeys\[\d{4,}\] is \{"),
    Field("Features", "ApiVersions", r"(Supported|Finalized)Features\[[^]]+\]( is|.MinVersion is)"),
    Outcome("Features", "UpdateFeatures", r"feature: \('group.version', 0\)", 95),
    Field("Repeated names", ".*", r".* again\] is", ".*(twice|\\[0, 0\\])"),
    Field("Repeated names", "DeleteTopics", "Responses", "topics: by each"),
    Outcome("Repeated names", "UpdateFeatures", "updates: twice", _INVALID_REQUEST),
    Outcome("Repeated names", "AlterClientQuotas", "entity: user twice", _INVALID_REQUEST),
    Field("Repeated names", "(Alter|Describe)ClientQuotas", r"Entries\[[^]]+\] is '\(absent\)'", "entries: twice"),
    Outcome("Repeated names", "DescribeQuorum", "topics: twice", 3),
    # Records
    Outcome("Malformed batches", "Produce", "records: (cut short|only a prefix)", 2),
    Outcome(
        "Malformed batches",
        "Produce",
        "records: (trailing bytes|offsets out of order|magic 3|unknown codec|not really gzip)|.*: negative epoch",
        _INVALID_RECORD,
    ),
    Field("Fields beside an error", "Produce", r".*\.LogStartOffset is -1,"),
    Field("Fields beside an error", "ListPartitionReassignments|DescribeUserScram.*", "Topics|Results", ".*stranger"),
    Field("Append time of a retry", "Produce", r".*\.LogAppendTimeMs is -1,", "second batch: repeated"),
    Outcome("zstd for old consumers", "Fetch", "place: zstd|topics: with others", 76),
    Outcome("Out-of-range options", "Fetch|ListOffsets", "(partition's )?limit: -1|isolation: 2", 0),
    Outcome("Out-of-range options", "Fetch|ListOffsets|OffsetForLeaderEpoch", "current epoch: -2", 0),
    Outcome("Out-of-range options", "IncrementalAlterConfigs", r"edit: \(9, .*", _INVALID_REQUEST),
    Outcome("Replica ids", "Fetch", "replica: 7", _NOT_LEADER),
    Outcome("Replica ids", "ListOffsets", "replica: debugging a follower", _NOT_LEADER),
    # Topics and settings
    Outcome("Creation on demand", "Metadata", "topics: created|topics: missing", 0),
    Field(
        "Source of a default",
        "CreateTopics|DescribeConfigs",
        r".*Configs\[min.insync.replicas\](.ConfigSource is 5| is '\(absent\)'|.Synonyms)",
    ),
    Field("Source of a default", "DescribeConfigs", r".*Configs\[retention.ms\].ConfigSource is 4"),
    Field("Source of a default", "DescribeConfigs", r".*Configs\[(retention|segment|segment.jitter|flush).ms\].Syn"),
    Outcome("Source of a default", "AlterConfigs", "cluster's: .*", 0),
    Outcome("Removed topic settings", f"CreateTopics|{_ALTER}", ".*message.format.version.*", 0),
    Outcome("Broker settings", _ALTER, ".*'s: .*(num.network.threads|no.such.setting).*", _INVALID_REQUEST),
    Outcome("Broker settings", _ALTER, "broker's: .*unclean.leader.election.enable.*", 40),
    Outcome("Broker settings", _ALTER, r"resource: \(4, '9'\)", 102),
    Field("Group settings", "DescribeConfigs", r"Results\[32,.*\].Configs\[.*\] is '\(absent\)'"),
    Outcome("Loggers and client metrics", f"DescribeConfigs|{_ALTER}", "resource: (loggers|client metrics)", 42),
    Field("Loggers and client metrics", "ListConfigResources", r"ConfigResources\[8,\d\] is '\(absent\)'"),
    Field("Elections for all partitions", "ElectLeaders", r".* is '\(absent\)'.*'PartitionResult': \[\]", ".*None"),
    Field("A dynamic quorum", "DescribeQuorum", r".*\.ReplicaDirectoryId is"),
    Outcome("A dynamic quorum", "AddRaftVoter", "", _INVALID_REQUEST),
    Outcome("A dynamic quorum", "RemoveRaftVoter", "", 127),
    # Security
    Outcome("Unknown codes in ACLs", "(Create|Describe|Delete)Acls", r"(acl|filter): \{'\w+': (0|1|2|99)\}", 42),
    Outcome("Unusable SCRAM credentials", "AlterUserScramCredentials", r"upsertion: \{'Salt\w*': b''\}", 93),
    Outcome("Both SCRAM mechanisms", "AlterUserScramCredentials", "upsertions: both mechanisms", 0),
    Outcome("Unknown SCRAM users", "SaslAuthenticate", "first message: unknown user", 0),
    Outcome("Logging in again", "SaslHandshake", "connection: 'stranger'", 0),
    # Groups and transactions
    Outcome("Share groups", "FindCoordinator", "type: 2", _UNSUPPORTED_VERSION),
    Field("Assignments during a rebalance", "DescribeGroups", r".*\.MemberAssignment is b'',", "(member: static)?"),
    Outcome("Group epochs", "ConsumerGroupHeartbeat", r"topics: \[\]", 0),
    Field("Negative rebalance timeout", "DescribeGroups", "Groups", "rebalance timeout: -1"),
    Outcome("A producer with the wrong epoch", "InitProducerId", "claims to be: its future self", 90),
    # The same refusal, in version 3, which has no PRODUCER_FENCED.
    Outcome("A producer with the wrong epoch", "InitProducerId", "claims to be: its future self", 47),
    Outcome("A producer with the wrong epoch", "DescribeTransactions", "claims to be: its former self", 0),
    Field("A commit after an abort", "EndTxn", "ErrorCode is 90, and Kafka has 48", first_version=5),
    Outcome("Markers sent to the wrong broker", "WriteTxnMarkers", r"partitions: \[1\]", _NOT_LEADER),
]


@dataclass(frozen=True)
class Verdict:
    unexplained: list[Mismatch]
    excuses: set[str]
    has_diverged: bool = False


def explain(api: str, version: int, variant: str, ours: Fields, mismatches: list[Mismatch]) -> Verdict:
    if not mismatches:
        return Verdict([], set())
    relevant = [it for it in DIFFERENCES if re.fullmatch(it.apis, api) and re.fullmatch(it.variant, variant)]
    fields = [it for it in relevant if isinstance(it, Field) and version >= it.first_version]
    excuses = {str(each): {it.name for it in fields if re.match(it.mismatch, str(each))} for each in mismatches}
    unexplained = [each for each in mismatches if not excuses[str(each)]]
    errors = {CLOSES} if ours is HUNG_UP else set(error_codes(ours)) or {0}
    for it in relevant:
        if unexplained and isinstance(it, Outcome) and errors == {it.error}:
            return Verdict([], {it.name}, has_diverged=True)
    return Verdict(unexplained, set().union(*excuses.values()))

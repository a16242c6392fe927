"""The settings of topics, brokers and groups."""

from differential.case import Case, generates
from differential.cases.props import METADATA_LOG, empty_topic, new_topic
from harness.configs import APPEND, BROKER, DELETE, SET, SUBTRACT, TOPIC
from harness.schemas import Fields

LOGGERS, CLIENT_METRICS, GROUP = 8, 16, 32

BAD_TOPIC_SETTINGS = [
    ("no.such.setting", "1"),
    ("retention.ms", "soon"),
    ("retention.ms", "-2"),
    ("retention.ms", None),
    ("segment.bytes", "1048575"),
    ("segment.bytes", "2147483648"),
    ("cleanup.policy", "shred"),
    ("compression.type", "GZIP"),
    ("compression.gzip.level", "0"),
    ("min.cleanable.dirty.ratio", "1.5"),
    ("min.insync.replicas", "0"),
    ("preallocate", "yes"),
    ("remote.storage.enable", "true"),
    ("leader.replication.throttled.replicas", "0-1"),
    ("message.format.version", "3.0"),
    ("cleanup.policy", "compact,,delete"),
    ("leader.replication.throttled.replicas", "+0:1"),
]
ODD_TOPIC_SETTINGS = [
    ("retention.ms", " 5 "),
    ("retention.bytes", "-7"),
    ("cleanup.policy", ""),
    ("cleanup.policy", "delete, compact"),
    ("cleanup.policy", "delete,delete"),
    ("preallocate", "TRUE"),
    ("leader.replication.throttled.replicas", "0:1,,1:2"),
    ("min.insync.replicas", "9"),
    ("follower.replication.throttled.replicas", "*"),
]
BROKER_SETTINGS = [
    ("leader.replication.throttled.rate", "1000"),
    ("log.cleaner.threads", "2"),
    ("log.cleaner.backoff.ms", "-1"),
    ("log.retention.ms", "1000"),
    ("log.retention.ms", "soon"),
    ("log.retention.hours", "1"),
    ("log.dirs", "/elsewhere"),
    ("min.insync.replicas", "2"),
    ("num.network.threads", "4"),
    ("unclean.leader.election.enable", "true"),
    ("no.such.setting", "1"),
]
GROUP_SETTINGS = [
    ("consumer.session.timeout.ms", "50000"),
    ("consumer.session.timeout.ms", "1"),
    ("no.such.setting", "1"),
]


def _odd_resource(case: Case, usual: tuple[int, str]) -> tuple[int, str]:
    odd = [(TOPIC, "no/name"), (TOPIC, ""), (TOPIC, METADATA_LOG), (BROKER, "9"), (BROKER, "x"), (GROUP, ""), (99, "x")]
    others = {"loggers": (LOGGERS, "1"), "client_metrics": (CLIENT_METRICS, case.name("metrics"))}
    return case.pick("resource", usual, *odd, missing_topic=(TOPIC, case.name("missing")), **others)


@generates("DescribeConfigs")
def describe_configs(case: Case) -> None:
    topic = (TOPIC, empty_topic(case).name)
    of_broker = ["node.id", "log.retention.hours", "log.cleaner.backoff.ms", "message.max.bytes", "num.partitions"]
    (kind, name), keys = case.pick(
        "subject",
        (_odd_resource(case, topic), case.pick("keys", None, [], ["flush.ms", "no.such.setting"])),
        broker=((BROKER, "1"), of_broker),
        other_broker=((BROKER, "2"), of_broker),
        all_brokers=((BROKER, ""), None),
        group=((GROUP, case.name("group")), None),
    )
    resources = [{"ResourceType": kind, "ResourceName": name, "ConfigurationKeys": keys}]
    resources = case.pick("resources", resources, [], twice=resources * 2)
    case.send(
        1,
        Resources=resources,
        IncludeSynonyms=case.maybe("with synonyms"),
        IncludeDocumentation=case.dice.random() < 0.5,
    )


@generates("AlterConfigs", "IncrementalAlterConfigs")
def alter_configs(case: Case) -> None:
    is_real = case.maybe("for real")
    topic = (TOPIC, (new_topic(case, settings={"segment.ms": 9000}) if is_real else empty_topic(case)).name)
    resource, setting = (
        topic,
        case.pick("topic's", ("flush.ms", str(case.dice.randrange(99))), *BAD_TOPIC_SETTINGS, *ODD_TOPIC_SETTINGS),
    )
    for what, other, settings in [
        ("broker's", (BROKER, "1"), BROKER_SETTINGS),
        ("cluster's", (BROKER, ""), BROKER_SETTINGS),
        ("group's", (GROUP, case.name("group")), GROUP_SETTINGS),
    ]:
        if chosen := case.pick(what, None, *settings):
            resource, setting = other, chosen
    edit: Fields = {"Name": setting[0], "Value": setting[1]}
    if case.api == "IncrementalAlterConfigs":
        operation, name, value = case.pick(
            "edit",
            (SET, *setting),
            (DELETE, "flush.ms", None),
            (DELETE, "no.such.setting", None),
            (APPEND, "cleanup.policy", "compact"),
            (APPEND, "cleanup.policy", "shred"),
            (SUBTRACT, "cleanup.policy", "compact"),
            (APPEND, "retention.ms", "1"),
            (9, "retention.ms", "1"),
        )
        edit = {"Name": name, "ConfigOperation": operation, "Value": value}
    kind, resource_name = _odd_resource(case, resource)
    resources = [
        {
            "ResourceType": kind,
            "ResourceName": resource_name,
            "Configs": case.pick("edits", [edit], [], twice=[edit] * 2),
        }
    ]
    # Kafka never answers the older API if it names a resource twice.
    faulty = resources[0] | {"Configs": [edit | {"Value": None}]}
    repeated = {"twice": resources * 2, "faulty_and_twice": [faulty, *resources]} if case.api != "AlterConfigs" else {}
    case.send(1, Resources=case.pick("resources", resources, [], **repeated), ValidateOnly=not is_real)
    shown = [{"ResourceType": TOPIC, "ResourceName": topic[1], "ConfigurationKeys": ["flush.ms", "segment.ms"]}]
    case.ask(case.any_node(), "DescribeConfigs", Resources=shown)


@generates("ListConfigResources")
def list_config_resources(case: Case) -> None:
    empty_topic(case)
    kinds = case.pick("types", [TOPIC], [], [BROKER], [LOGGERS], [CLIENT_METRICS], [GROUP], [99], [TOPIC, TOPIC])
    case.send(case.any_node(), ResourceTypes=kinds)

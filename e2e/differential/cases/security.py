"""SASL, ACLs, SCRAM credentials and quotas."""

from differential import scram
from differential.case import Case, PerSide, generates
from differential.side import PASSWORD, STRANGER, Line
from harness.schemas import Fields

ANY, LITERAL, PREFIXED, MATCH = 1, 3, 4, 2
TOPIC, GROUP, CLUSTER, TRANSACTIONAL_ID = 2, 3, 4, 5
DENY, ALLOW = 2, 3


@generates("SaslHandshake")
def sasl_handshake(case: Case) -> None:
    line = Line(case.any_node(), case.pick("connection", "sasl", "plain", "stranger"), number=1)
    case.send(line, Mechanism=case.pick("mechanism", scram.MECHANISM, "PLAIN", "scram-sha-256", ""))


@generates("SaslAuthenticate")
def sasl_authenticate(case: Case) -> None:
    line = Line(case.any_node(), case.pick("connection", "sasl", "plain", "stranger"), number=1)
    if line.kind == "sasl" and not case.maybe("without a handshake"):
        case.ask(line, "SaslHandshake", Mechanism=scram.MECHANISM)
    as_another = f"n,a=other,n={STRANGER},r=nonce".encode()
    first = case.pick(
        "first message",
        scram.first(STRANGER),
        b"",
        b"nonsense",
        unknown_user=scram.first("nobody"),
        as_another=as_another,
    )
    if case.send(line, AuthBytes=first)["ErrorCode"]:
        return
    password = case.pick("password", PASSWORD, "wrong")
    final = PerSide(lambda side, _: scram.final(STRANGER, password, side.last_answer["AuthBytes"]))
    if not case.send(line, AuthBytes=case.pick("final message", final, b"nonsense"))["ErrorCode"]:
        case.ask(line, "Metadata", Topics=[])


def _acl(case: Case) -> Fields:
    dice = case.dice
    return {
        "ResourceType": dice.choice([TOPIC, GROUP, TRANSACTIONAL_ID]),
        "ResourceName": case.name(dice.choice(["a", "ab", "b"])),
        "ResourcePatternType": dice.choice([LITERAL, PREFIXED]),
        "Principal": f"User:{case.name('user')}",
        "Host": "*",
        "Operation": dice.randrange(2, 13),
        "PermissionType": dice.choice([DENY, ALLOW]),
    }


def _filter(case: Case) -> Fields:
    anything = {"ResourceTypeFilter": ANY, "PatternTypeFilter": ANY, "Operation": ANY, "PermissionType": ANY}
    return {**anything, "ResourceNameFilter": None, "HostFilter": None, "PrincipalFilter": f"User:{case.name('user')}"}


@generates("CreateAcls")
def create_acls(case: Case) -> None:
    odd: list[Fields] = [{"ResourceType": it} for it in (0, ANY, CLUSTER, 6, 7, 99)]
    odd += [{"ResourcePatternType": it} for it in (0, ANY, MATCH)] + [{"Operation": it} for it in (0, ANY, 13, 99)]
    odd += [{"PermissionType": it} for it in (0, ANY)] + [{"Host": it} for it in ("", "127.0.0.1", "10.0.0.0/8")]
    odd += [{"Host": it} for it in ("10.0.0.0/33", "10.0.0/8", "10.0.0.0/", "name/8", "fd00::/8", "fd00::/129")]
    odd += [{"ResourceName": ""}, {"Principal": "untyped"}, {"ResourceType": CLUSTER, "ResourceName": "kafka-cluster"}]
    acls = [_acl(case) | case.pick("acl", {}, *odd), _acl(case)]
    case.send(case.any_node(), Creations=case.pick("acls", acls, [], twice=acls[:1] * 2))
    case.ask(case.any_node(), "DescribeAcls", **_filter(case))


@generates("DescribeAcls", "DeleteAcls")
def filter_acls(case: Case) -> None:
    acls = [_acl(case) for _ in range(8)]
    case.ask(1, "CreateAcls", Creations=acls)
    case.until(
        lambda answer: sum(len(it["Acls"]) for it in answer["Resources"]) == len({str(it) for it in acls}),
        1,
        "DescribeAcls",
        **_filter(case),
    )
    odd: list[Fields] = [{"ResourceTypeFilter": it} for it in (0, TOPIC, 99)] + [{"Operation": it} for it in (0, 2, 3)]
    odd += [{"PermissionType": it} for it in (0, DENY)] + [{"HostFilter": it} for it in ("*", "127.0.0.1")]
    odd += [{"PatternTypeFilter": it} for it in (0, LITERAL, PREFIXED, MATCH)]
    named = {
        f"name_with_pattern_{it}": {"ResourceNameFilter": case.name("ab"), "PatternTypeFilter": it}
        for it in range(1, 5)
    }
    chosen = _filter(case) | case.pick("filter", {}, *odd, **named)
    if case.api == "DescribeAcls":
        case.send(1, **chosen)
    else:
        case.send(1, Filters=case.pick("filters", [chosen], [], twice=[chosen] * 2))
        case.ask(case.any_node(), "DescribeAcls", **_filter(case))


@generates("AlterUserScramCredentials")
def alter_user_scram_credentials(case: Case) -> None:
    old, new = case.name("old"), case.name("new")
    case.ask(1, "AlterUserScramCredentials", Upsertions=[scram.credential(old, "first")])
    odd: list[Fields] = [{"Name": ""}, {"Mechanism": 0}, {"Mechanism": 9}, {"Salt": b""}, {"SaltedPassword": b""}]
    odd += [{"Iterations": it} for it in (-1, 4095, 16384, 16385)]
    sha512 = {"Mechanism": 2, "SaltedPassword": bytes(64)}
    upsertion = scram.credential(new, "second") | case.pick(
        "upsertion", {}, *odd, sha512=sha512, of_the_deleted={"Name": old}
    )
    deletion = {"Name": old, "Mechanism": 1} | case.pick(
        "deletion", {}, *odd[:3], {"Mechanism": 2}, unknown={"Name": case.name("missing")}
    )
    upsertions = case.pick(
        "upsertions", [upsertion], [], twice=[upsertion] * 2, both_mechanisms=[upsertion, upsertion | sha512]
    )
    case.send(
        case.any_node(), Deletions=case.pick("deletions", [deletion], [], twice=[deletion] * 2), Upsertions=upsertions
    )
    case.ask(case.any_node(), "DescribeUserScramCredentials", Users=[{"Name": old}, {"Name": new}])


@generates("DescribeUserScramCredentials")
def describe_user_scram_credentials(case: Case) -> None:
    known = [{"Name": STRANGER}]
    case.send(
        case.any_node(),
        Users=case.pick("users", known, None, [], [{"Name": ""}], [{"Name": "nobody"}], twice=known * 2),
    )


def _entity(**names: str | None) -> list[Fields]:
    return [{"EntityType": kind.replace("_", "-"), "EntityName": name} for kind, name in names.items()]


def _rate(case: Case) -> Fields:
    key = case.dice.choice(
        ["producer_byte_rate", "consumer_byte_rate", "request_percentage", "controller_mutation_rate"]
    )
    return {"Key": key, "Value": float(case.dice.randrange(1, 1 << 20))}


@generates("AlterClientQuotas")
def alter_client_quotas(case: Case) -> None:
    user, client = case.name("user"), case.name("client")
    entity = case.pick(
        "entity",
        _entity(user=user),
        [],
        both=_entity(user=user, client_id=client),
        default_client=_entity(user=user, client_id=None),
        unnamed=_entity(user=""),
        unknown_type=_entity(tenant=user),
        user_twice=_entity(user=user) * 2,
        user_and_address=_entity(user=user, ip="127.0.0.9"),
        address=_entity(ip="127.0.0.9"),
    )
    odd: list[Fields] = [
        {"Key": "none such"},
        {"Key": "connection_creation_rate"},
        {"Value": 0.0},
        {"Value": -1.0},
        {"Remove": True},
        {"Key": "none such", "Remove": True},
        {"Key": "connection_creation_rate", "Remove": True},
        {"Key": "producer_byte_rate", "Value": 1e19},
        {"Key": "request_percentage", "Value": 1e19},
    ]
    change = _rate(case) | case.pick("change", {}, *odd, fraction={"Key": "producer_byte_rate", "Value": 1.5})
    if case.maybe("too many connections"):
        entity, change = _entity(ip="127.0.0.9"), {"Key": "connection_creation_rate", "Value": 3e9}
    entries = [{"Entity": entity, "Ops": case.pick("changes", [change], [], twice=[change] * 2)}]
    case.send(
        case.any_node(), Entries=case.pick("entries", entries, [], twice=entries * 2), ValidateOnly=case.maybe("dry")
    )
    case.ask(case.any_node(), "DescribeClientQuotas", Components=[{"EntityType": "user", "Match": user}])


@generates("DescribeClientQuotas")
def describe_client_quotas(case: Case) -> None:
    user, client = case.name("user"), case.name("client")
    entities = [
        _entity(user=user),
        _entity(client_id=client),
        _entity(user=user, client_id=client),
        _entity(user=user, client_id=None),
    ]
    case.ask(1, "AlterClientQuotas", Entries=[{"Entity": entity, "Ops": [_rate(case)]} for entity in entities])
    exact, default, specified = range(3)

    def component(kind: str, match: int, name: str | None = None) -> Fields:
        return {"EntityType": kind, "MatchType": match, "Match": name}

    own = component("user", exact, user)
    components = case.pick(
        "components",
        [own],
        [],
        twice=[own] * 2,
        both=[own, component("client-id", exact, client)],
        default=[component("client-id", default)],
        specified=[component("client-id", specified)],
        exact_without_a_name=[component("user", exact)],
        default_with_a_name=[component("user", default, user)],
        unknown_match=[component("user", 9)],
        unknown_type=[component("tenant", specified)],
        no_type=[component("", specified)],
        with_an_address=[own, component("ip", specified)],
    )
    case.send(case.any_node(), Components=components, Strict=case.dice.random() < 0.5)

"""Klamm answers as Apache Kafka does, apart from the differences that docs/compatibility.md lists."""

import os
import re
from collections.abc import Iterator

import pytest

from differential import manual
from differential.case import Twins
from differential.cases import GENERATORS
from differential.differences import DIFFERENCES
from differential.run import LAYOUT, pair, run_api, side_of
from harness.apache import ApacheKafka
from harness.configs import BROKER, TOPIC, describe, try_to_alter
from harness.java import QUICK_START
from harness.klamm import Klamm

SEED = int(os.environ.get("KLAMM_DIFFERENTIAL_SEED", "1"))


@pytest.fixture(scope="module")
def twins(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Twins]:
    klamm, kafka = (
        Klamm(tmp_path_factory.mktemp("klamm"), LAYOUT),
        ApacheKafka(tmp_path_factory.mktemp("kafka"), LAYOUT),
    )
    sides = side_of(klamm), side_of(kafka)
    for node in kafka.brokers:
        node.jvm_flags = QUICK_START
    with klamm, kafka:
        yield pair(*sides)
        assert all(node.is_running for node in klamm.brokers), klamm.log_tails()


def test_every_advertised_api_has_a_generator(twins: Twins) -> None:
    assert twins.versions.keys() == GENERATORS.keys()


def test_the_manuals_table_of_apis_is_what_the_brokers_advertise(twins: Twins) -> None:
    table = manual.api_table(twins.klamm, twins.kafka)
    if os.environ.get("KLAMM_WRITE_DOCS"):
        manual.replace_api_table(table)
    assert manual.section("APIs").endswith(table), "run this test with KLAMM_WRITE_DOCS=1"


def test_the_manual_lists_the_differences_that_are_allowed_and_no_others() -> None:
    listed = re.findall(r"^\| \*\*(.+?)\*\* \|", manual.section("Differences"), re.MULTILINE)
    assert sorted(listed) == sorted({difference.name for difference in DIFFERENCES})


def test_each_of_kafkas_topic_settings_is_honoured_or_says_why_not(twins: Twins) -> None:
    ours, theirs = (describe(side.plain[1], TOPIC, "__consumer_offsets") for side in (twins.klamm, twins.kafka))
    assert ours.keys() == theirs.keys()
    honoured, others = manual.TOPICS.read_text().split("### Settings without effect")
    for name, config in ours.items():
        is_idle = config["Documentation"].startswith(("Has no effect: ", "Cannot be turned on: "))
        assert f"`{name}`" in (others if is_idle else honoured), name
        change = {name: theirs[name]["Value"]}
        assert not try_to_alter(twins.klamm.plain[1], TOPIC, "__consumer_offsets", change, dry=True)["ErrorCode"], name


def test_a_live_broker_setting_is_live_in_kafka_too_and_has_its_type(twins: Twins) -> None:
    ours, theirs = (describe(side.plain[1], BROKER, "1") for side in (twins.klamm, twins.kafka))
    live = {name: config["ConfigType"] for name, config in ours.items() if not config["ReadOnly"]}
    assert live == {name: it["ConfigType"] for name, it in theirs.items() if name in live and not it["ReadOnly"]}


@pytest.mark.parametrize("api", GENERATORS)
def test_answers_are_kafkas(twins: Twins, api: str) -> None:
    failures = run_api(twins, api, SEED, thorough=False)
    assert not failures, "\n".join(failures)


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_answers_are_kafkas_for_every_variant_at_every_version(twins: Twins) -> None:
    twins.excused.clear()
    failures = [failure for api in GENERATORS for failure in run_api(twins, api, SEED + 1, thorough=True)]
    assert not failures, "\n".join(failures)
    assert twins.excused == {difference.name for difference in DIFFERENCES}, "a listed difference no longer exists"

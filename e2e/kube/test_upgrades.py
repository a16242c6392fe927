"""Upgrades to `klamm-next`, a build with one more format level, and back, while a producer writes."""

import uuid
from collections.abc import Iterator
from functools import partial

import pytest

from kube.api import Object, conditions, is_ready
from kube.cluster import Kafka
from kube.rolls import edit, image_of, message_of, roll
from kube.sites import OwnSite


@pytest.fixture(scope="module")
def tag(pytestconfig: pytest.Config) -> str:
    return str(pytestconfig.getoption("--image-tag"))


@pytest.fixture(scope="module")
def own_site(tag: str) -> Iterator[OwnSite]:
    """An upgrade of the operator upgrades all its clusters, and the last one here cannot be undone."""
    site = OwnSite(f"upgrades-{uuid.uuid4().hex[:8]}", tag)
    yield site
    site.remove()


@pytest.fixture
def held(own_site: OwnSite) -> Kafka:
    kafka = own_site.quickstart()
    # As in a manifest that was written for Strimzi.
    edit(kafka, metadataVersion="4.1-IV1")
    kafka.settled()
    return kafka


def versions(kafka: Kafka) -> tuple[str, str, str]:
    status = kafka.settled()["status"]
    return status["image"], status["kafkaMetadataVersion"], status["supportedMetadataVersion"]


def test_image_is_upgraded_and_rolled_back_while_the_level_is_held(held: Kafka, name: str, tag: str) -> None:
    old, new = f"localhost/klamm:{tag}", f"localhost/klamm:{tag}-next"
    with held.under_load(name):
        assert {old, new} in roll(held, partial(edit, held, image=new)).images
        assert versions(held) == (new, "1", "2")
        assert {old, new} in roll(held, partial(edit, held, image=None)).images
        assert versions(held) == (old, "1", "1")


@pytest.mark.soak
def test_chart_is_upgraded_and_rolled_back_while_the_level_is_held(
    held: Kafka, name: str, tag: str, own_site: OwnSite
) -> None:
    with held.under_load(name):
        roll(held, partial(own_site.operator.helm, *own_site.operator.upgrade({"image.tag": f"{tag}-next"})))
        assert versions(held) == (f"localhost/klamm:{tag}-next", "1", "2")
        roll(held, partial(own_site.operator.helm, "rollback", "klamm"))
        assert versions(held) == (f"localhost/klamm:{tag}", "1", "1")


def test_level_is_finalized_once_all_nodes_run_the_new_chart_and_then_the_old_image_is_refused(
    held: Kafka, name: str, tag: str, own_site: OwnSite
) -> None:
    kafka, old, new = held, f"localhost/klamm:{tag}", f"localhost/klamm:{tag}-next"
    edit(kafka, metadataVersion=None)
    assert versions(kafka) == (old, "1", "1")

    def not_too_early(resource: Object, pods: dict[str, Object]) -> None:
        if resource["status"]["kafkaMetadataVersion"] != "1":
            assert [image_of(pod) for pod in pods.values() if is_ready(pod)] == [new] * 3

    with kafka.under_load(name):
        upgrade = partial(own_site.operator.helm, *own_site.operator.upgrade({"image.tag": f"{tag}-next"}))
        assert {old, new} in roll(kafka, upgrade, meanwhile=not_too_early).images
        assert versions(kafka) == (new, "2", "2")

        before = kafka.lives()
        edit(kafka, image=old, metadataVersion="1")
        stuck = kafka.namespace.settled("kafka", kafka.name, ready=False, reason="PodCannotStart")
        assert "has format level 2, and this version of Klamm reads up to level 1" in message_of(stuck)
        edit(kafka, image=None)
        warnings = {each["reason"]: each["message"] for each in conditions(kafka.settled(), "Warning")}
        assert "never lowered" in warnings["MetadataVersion"]
        assert len(before.items() & kafka.lives().items()) == 2

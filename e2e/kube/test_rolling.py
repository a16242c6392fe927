"""Changes to the spec while a producer writes. `under_load` fails on any write that is refused or lost."""

from functools import partial

import pytest

from harness import configs
from harness.wait import eventually, wait_for
from kube.api import Object, is_ready, name_of
from kube.cluster import Kafka
from kube.release import Release
from kube.rolls import annotate, claims, edit, is_led_as_preferred, message_of, roll, send, setting_of


def test_static_setting_rolls_every_pod_and_leadership_is_handed_back(kafka: Kafka, name: str) -> None:
    with kafka.under_load(name):
        seen = roll(kafka, partial(kafka.configure, {"group.max.size": 777}))
        # The controller's own round is minutes away.
        wait_for("the preferred leaders", lambda: is_led_as_preferred(kafka, name))

    assert "RollingUpdate" in seen.reasons
    assert [setting_of(kafka, node, "group.max.size") for node in range(3)] == ["777"] * 3
    restarts = " ".join(each["note"] for each in kafka.namespace.events(kafka.name) if each["reason"] == "PodRestart")
    assert all(pod in restarts for pod in kafka.pods()), restarts


def test_new_pod_labels_roll_the_pods_and_cost_no_volume(kafka: Kafka, name: str) -> None:
    """An operator that looks for its pods by the new labels finds none, and takes their volumes for leftovers."""
    before = claims(kafka)
    with kafka.under_load(name):
        roll(kafka, partial(edit, kafka, template={"pod": {"metadata": {"labels": {"team": "blue"}}}}))
    assert [pod["metadata"]["labels"]["team"] for pod in kafka.pods().values()] == ["blue"] * 3
    assert claims(kafka) == before


def test_new_resources_are_rolled_out_though_the_operator_is_killed_at_every_pod(
    kafka: Kafka, name: str, operator: Release
) -> None:
    interrupted: set[str] = set()

    def kill_operator(_: Object, pods: dict[str, Object]) -> None:
        down = kafka.lives().keys() - {name for name, pod in pods.items() if is_ready(pod)} - interrupted
        if down and operator.pods():
            leader = operator.leader()
            # The kubelet restarts a container at once only the first time.
            if interrupted:
                operator.namespace.delete("pod", name_of(leader), "--wait=false")
            else:
                send(leader, "SIGKILL")
            interrupted.update(down)

    requests = {"cpu": "11m", "memory": "33Mi"}
    with kafka.under_load(name):
        roll(kafka, partial(edit, kafka, resources={"requests": requests}), meanwhile=kill_operator)
    assert interrupted
    assert [pod["spec"]["containers"][0]["resources"]["requests"] for pod in kafka.pods().values()] == [requests] * 3


def test_live_setting_is_set_defended_and_removed_with_no_restart(kafka: Kafka, name: str) -> None:
    setting, before = "log.retention.ms", kafka.lives()

    def all_have(value: str) -> None:
        assert [setting_of(kafka, node, setting) for node in range(3)] == [value] * 3

    default = setting_of(kafka, 0, setting)
    with kafka.under_load(name):
        kafka.configure({setting: 123456789})
        kafka.settled()
        eventually(partial(all_have, "123456789"))

        for broker in ("", "1"):
            configs.alter(kafka.bootstrap, configs.BROKER, broker, {setting: 999999999})
        # Any change brings a pass, which otherwise comes once in each resync period.
        annotate(kafka, "kafka", kafka.name, "example.com/nudge", name)
        eventually(partial(all_have, "123456789"))

        kafka.configure({setting: "soon"})
        assert setting in message_of(kafka.namespace.settled("kafka", kafka.name, ready=False, reason="InvalidSpec"))
        all_have("123456789")

        kafka.configure({setting: None})
        kafka.settled()
        eventually(partial(all_have, default))
    assert kafka.lives() == before


@pytest.mark.parametrize(
    ("bad", "good", "cause"),
    [
        ({"config": {"num.partitions": "many"}}, {"config": {"num.partitions": None}}, "num.partitions"),
        ({"image": "localhost/klamm:no-such-tag"}, {"image": None}, "localhost/klamm:no-such-tag"),
        (
            {"template": {"pod": {"priorityClassName": "no-such-class"}}},
            {"template": {"pod": {"priorityClassName": None}}},
            "no-such-class",
        ),
    ],
    ids=["setting", "image", "template"],
)
def test_bad_change_stops_at_the_first_pod_says_why_and_heals(
    kafka: Kafka, name: str, bad: Object, good: Object, cause: str
) -> None:
    before = kafka.lives()
    with kafka.under_load(name):
        edit(kafka, **bad)
        try:
            stuck = kafka.namespace.settled("kafka", kafka.name, ready=False, reason="PodCannotStart")
            assert cause in message_of(stuck)
        finally:
            edit(kafka, **good)
        kafka.settled()
    assert len(before.items() & kafka.lives().items()) == 2

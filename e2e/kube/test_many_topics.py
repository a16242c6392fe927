"""More KafkaTopics than one request to the cluster is about."""

import json

from harness import clients
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Object, conditions, is_ready, name_of
from kube.cluster import Kafka

COUNT = 140


def test_topics_come_change_and_go_together_and_a_bad_one_fails_alone(kafka: Kafka, name: str) -> None:
    namespace, names = kafka.namespace, [f"{name}-{index:03}" for index in range(COUNT)]
    # The first has more partitions than a request may add, for which the cluster refuses the whole request.
    bad: dict[str, Object] = {names[0]: {"partitions": 20000}, names[1]: {"config": {"retention.ms": "long"}}}

    def apply(**spec: object) -> None:
        topics = [kafka.topic(each, **({"replicas": 1} | spec | bad.get(each, {}))) for each in names]
        for topic in topics:
            topic["metadata"]["labels"]["batch"] = name
        namespace.kubectl("apply", "--server-side", "--filename=-", stdin="\n".join(map(json.dumps, topics)))

    def check(partitions: int) -> None:
        found = clients.metadata(kafka.bootstrap).topics
        assert [len(found[each].partitions) for each in names if each in found] == [partitions] * (COUNT - len(bad))
        unready = [each for each in namespace.all("kafkatopic", f"batch={name}") if not is_ready(each)]
        reasons = {name_of(each): [it["reason"] for it in conditions(each, "Ready")] for each in unready}
        assert reasons == {each: ["KafkaError"] for each in bad}

    apply(partitions=1)
    eventually(lambda: check(1), PATIENCE)
    apply(partitions=2, config={"retention.ms": 5000})
    eventually(lambda: check(2), PATIENCE)
    wait_for("the setting", lambda: kafka.topic_config(names[-1]) == {"retention.ms": "5000"})

    namespace.kubectl("delete", namespace.qualified("kafkatopic"), f"--selector=batch={name}", "--wait=false")
    wait_for("the resources to go", lambda: not namespace.all("kafkatopic", f"batch={name}"), PATIENCE)
    wait_for("the topics to go", lambda: not set(names) & clients.metadata(kafka.bootstrap).topics.keys())

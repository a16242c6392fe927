"""The shipped alert rules, on series that promtool makes up. kube/test_monitoring.py runs them on real ones."""

import subprocess
from pathlib import Path

import yaml

from harness import monitoring

DAY = 86_400
LATELY = "0+0x50 1+0"
BUCKET = 'klamm_request_duration_seconds_bucket{api="Produce",le="%s"}'

# For each alert its series, each with values that must leave it silent and values that must raise it. `1+0` stays at 1,
# `0+5` rises by 5 a minute, and `_` is absent.
CASES = {
    "ClusterDown": [
        ('klamm_operator_unready_resources{kind="Kafka",resource_namespace="n",cluster="c"}', LATELY, LATELY),
        ('klamm_ready{namespace="n",strimzi_io_cluster="c"}', "1+0", "_"),
    ],
    "NodeDown": [('up{container="kafka",strimzi_io_cluster="c"}', "1+0", "0+0")],
    "NodeNotReady": [("klamm_ready", "1+0", "0+0")],
    "NoActiveController": [("kafka_controller_kafkacontroller_activecontrollercount", "1+0", "0+0")],
    "OfflinePartitions": [("kafka_controller_kafkacontroller_offlinepartitionscount", "0+0", "1+0")],
    "UnderMinIsrPartitions": [("kafka_server_replicamanager_underminisrpartitioncount", "0+0", "1+0")],
    "UnderReplicatedPartitions": [("kafka_server_replicamanager_underreplicatedpartitions", "0+0", "1+0")],
    "UncleanElection": [("kafka_controller_controllerstats_uncleanleaderelections_total", "3+0", "3+1")],
    "OfflineLogDirectory": [("kafka_log_logmanager_offlinelogdirectorycount", "0+0", "1+0")],
    "VolumeAlmostFull": [
        ("klamm_volume_size_bytes", "100+0", "100+0"),
        ("klamm_volume_available_bytes", "16+0", "14+0"),
    ],
    "SlowProduce": [(BUCKET % "1", "0+995", "0+980"), *((BUCKET % le, "0+1000", "0+1000") for le in ("2.5", "+Inf"))],
    "ConsumerLag": [("kafka_consumergroup_lag", "10000+0", "10001+0")],
    "OperatorDown": [("klamm_operator_leader", "1+0", "0+0")],
    "ResourcesNotReady": [("klamm_operator_unready_resources", "0+0", "1+0")],
    "AuthorityExpiring": [("strimzi_certificate_expiration_timestamp_ms", f"{15_000 * DAY}+0", f"{13_000 * DAY}+0")],
    "CertificateExpiring": [
        ("klamm_operator_certificate_expiration_timestamp_seconds", f"{8 * DAY}+0", f"{6 * DAY}+0")
    ],
}


def test_each_alert_fires_on_its_own_cause_and_none_without_one(tmp_path: Path) -> None:
    def case(raised: str | None) -> dict[str, object]:
        inputs = [
            {"series": series, "values": f"{bad if name == raised else good}x65"}
            for name, each in CASES.items()
            for series, good, bad in each
        ]
        firing = [{"labels": f'{{alertname="Klamm{raised}"}}', "value": 1}] if raised else []
        query = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "63m"}
        return {"interval": "1m", "input_series": inputs, "promql_expr_test": [query | {"exp_samples": firing}]}

    rules = monitoring.rule_file()
    assert [rule["alert"] for rule in monitoring.alerts_in(rules)] == [f"Klamm{name}" for name in CASES]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    cases = {"rule_files": ["rules.yaml"], "tests": [case(name) for name in [None, *CASES]]}
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump(cases))
    for arguments in (["check", "rules", "rules.yaml"], ["test", "rules", "cases.yaml"]):
        subprocess.run([monitoring.program("promtool"), *arguments], cwd=tmp_path, check=True)


def test_the_manual_lists_each_alert_with_its_delay() -> None:
    documented = {monitoring.code_in(name)[0]: delay.strip() for name, _, delay in monitoring.manual_rows("Alerts")}
    assert documented == {rule["alert"]: rule.get("for", "") for rule in monitoring.alerts_in(monitoring.rule_file())}

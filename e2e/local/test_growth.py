"""The growth benchmark: that its steps work on a small scale, and how it judges."""

from pathlib import Path

import pytest

from bench.growth import cgroup, connections, container, findings, partitions


def test_more_partitions_than_open_files_survive_every_step(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(partitions, "OPEN_FILE_LIMIT", 400)
    figures = partitions.measure(tmp_path, count=420, width=210, idle_seconds=0.1)
    assert 200 < figures["open_files"] < 250
    assert figures.keys() <= findings.LABELS.keys()


def test_a_crowd_of_connections_is_served_after_every_step(tmp_path: Path) -> None:
    assert connections.measure(tmp_path, count=50, idle_seconds=0.1).keys() <= findings.LABELS.keys()


@pytest.mark.soak
def test_brokers_in_128_mib_survive_the_first_load_and_a_slow_consumer(tmp_path: Path) -> None:
    figures = container.measure(tmp_path, mib=512)
    assert (figures["survived"], figures["kills"]) == (1, 0)


def test_each_cost_that_outgrows_the_load_is_a_miss() -> None:
    small = {"creation_s": 1.0, "failover_s": 1.0, "clean_stop_s": 1.0}

    def verdicts(**large: float) -> list[tuple[str, str]]:
        judged = findings.judge_growth({100: small, 1000: small | large})
        return [(it.finding.split('"')[1], str(it).split(". ")[-1]) for it in judged]

    assert verdicts(failover_s=10) == [("Failover, s", "Met.")]
    assert verdicts(creation_s=11, failover_s=16) == [
        ("Creation, s", "Within the noise of one run."),
        ("Failover, s", "MISSED."),
    ]


def test_a_recovery_that_follows_the_log_is_a_miss() -> None:
    good = {"tail_16_read_mib": 17.0, "tail_256_read_mib": 257.0, "clean_read_mib": 1.0}
    good |= {"tail_16_s": 0.1, "tail_256_s": 0.5, "clean_s": 0.1}

    def misses(**large: float) -> int:
        return sum(not it.is_met for it in findings.judge_recovery({1: good, 10: good | large}))

    assert (misses(), misses(clean_read_mib=10), misses(clean_s=1)) == (0, 1, 1)


def test_a_memory_group_goes_below_the_nearest_group_that_may_have_one(tmp_path: Path) -> None:
    for group, controllers in [("", "cpu memory"), ("user", "memory pids"), ("user/shell", ""), ("memory/job", "")]:
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        (tmp_path / group / "cgroup.subtree_control").write_text(controllers)
    assert cgroup.find_parent("0::/user/shell\n", tmp_path) == (cgroup.V2, tmp_path / "user")
    assert cgroup.find_parent("4:memory:/job\n0::/\n", tmp_path) == (cgroup.V1, tmp_path / "memory/job")
    with pytest.raises(OSError, match="memory controller"):
        cgroup.find_parent("0::/\n", tmp_path / "user/shell")

"""The arithmetic and the rules of the speed benchmark, without a broker."""

from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench import figures, floor, tables
from bench.chart import chart
from bench.client import problem_with
from bench.figures import Figures
from bench.loads import LOADS
from bench.page import fill
from bench.results import Results, Series
from bench.targets import TARGETS
from bench.turns import take_turns
from bench.warm_up import has_levelled_off
from harness import paths


def a_round(user: float = 1, compiler: float = 0, seconds: float = 2) -> Figures:
    """Half a GiB of 1 KiB records."""
    counts = ["requests", "batches", "batch_bytes", "peak_mib", "written_bytes", "dirty_limit_bytes", "elapsed_seconds"]
    times = [f"{kind}_{at}_ms" for kind in ("end_to_end", "produce", "send_delay") for at in ("p50", "p99", "p99.9")]
    return dict.fromkeys([*counts, *times, "cold_mib_per_second", "other_cores"], 1.0) | {
        "records": 2**19,
        "bytes": 2**29,
        "seconds": seconds,
        "broker_user_seconds": user + compiler,
        "broker_kernel_seconds": 0.5,
        "compiler_seconds": compiler,
        "client_user_seconds": 0.25,
        "client_kernel_seconds": 0.5,
    }


def everything() -> Results:
    series = Series([a_round()] * 5, [a_round(user=5.5, seconds=2.5)] * 5, [a_round()] * 3)
    least = {floor.key(mode, size): [1.0, 2.0, 6.0] for mode in floor.MODES for size in floor.BATCH_BYTES}
    return Results("A machine", dict.fromkeys([*LOADS, "sustained", "start"], series), least)


def line_of(table: str, start: str) -> str:
    return next(line for line in table.splitlines() if line.startswith(f"| {start} |"))


def test_the_compilers_time_is_not_held_against_kafka() -> None:
    assert figures.cpu_per_gib(a_round(user=1, compiler=0.5)) == 3
    assert figures.cpu_per_record(a_round(user=1, compiler=0.5)) == pytest.approx(2.861, abs=0.001)
    assert figures.compiler_share(a_round(user=1, compiler=0.5)) == 0.25


def test_a_target_is_judged_by_the_median_of_the_pairs_ratios() -> None:
    klamm, kafka = [0.5, 1.5, 2.5, 3.5, 4.5], [9.5, 3.5, 1.5, 7.5, 4.5]
    results = Results("", {"16k": Series([a_round(user) for user in klamm], [a_round(user) for user in kafka])})
    table = tables.targets(results)
    assert line_of(table, "CPU, 16 KiB batches, s/GiB").endswith(
        "| 6 (2-10) | 10 (4-20) | 0.5 (0.1-1.5) | at most 0.5 | met |"
    )
    assert line_of(table, "Throughput, 16 KiB batches, MiB/s").endswith("| 1 (1-1) | at least 1.5 | **missed** |")
    assert line_of(table, "CPU, lz4, s/GiB").endswith("| not measured |")


def test_a_verdict_says_when_the_method_was_cut_short() -> None:
    results = Results("", {"16k": Series([a_round()], [a_round(user=9)], [a_round(compiler=1)] * 3)})
    verdict = "| met, in only 1 of 5 rounds; Kafka had not levelled off |"
    assert line_of(tables.targets(results), "CPU, 16 KiB batches, s/GiB").endswith(verdict)


def test_user_kernel_and_client_time_stand_apart_beside_the_floor() -> None:
    assert line_of(tables.processor_time(everything()), "`64k`") == "| `64k` | s/GiB | 2 | 1 | 1.5 | 11 | 1 | 1.5 | 2 |"


@pytest.mark.parametrize(
    ("rounds", "levelled"),
    [
        ([(9, 4), (2, 0.1), (2, 0)], True),
        ([(2, 0), (2, 0)], False),
        ([(2, 0), (2, 0.2), (2, 0)], False),
        ([(9, 4), (3, 0), (2, 0)], False),
    ],
)
def test_kafka_is_warm_once_its_compiler_rests_and_its_cost_stops_falling(
    rounds: list[tuple[float, float]], levelled: bool
) -> None:
    assert has_levelled_off([a_round(user, compiler) for user, compiler in rounds]) == levelled


def test_turns_alternate_and_only_so_many_disturbed_rounds_are_run_again() -> None:
    order, series, saved = count(), Series(), []
    runners = {
        "klamm": lambda: {"order": next(order), "stolen_cores": 0.0},
        "kafka": lambda: {"order": next(order), "stolen_cores": 0.5},
    }
    take_turns(runners, series, 2, lambda: saved.append(len(series.kafka)), spares=2)
    orders = [[each["order"] for each in rounds] for rounds in (series.klamm, series.kafka, series.disturbed["kafka"])]
    assert orders == [[0, 5], [3, 4], [1, 2]]
    assert saved == [1, 2]


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("unbatched", {}, None),
        ("unbatched", {"connections": 199}, "the records did not go over 200 connections"),
        ("unbatched", {"requests": 500}, "records shared a request"),
        ("lz4", {}, "the batches were not sent with lz4"),
        ("lz4", {"compressed_batches": 1000}, None),
    ],
)
def test_a_round_counts_only_if_it_was_the_load_that_it_is_named_after(
    name: str, change: dict[str, int], problem: str | None
) -> None:
    traffic = {"connections": 200, "requests": 1000, "batches": 1000, "compressed_batches": 0, **change}
    report = {"records": 1000, "traffic": traffic, "faults": {"missing": 0}}
    assert problem_with(LOADS[name], report) == problem
    assert problem_with(LOADS[name], report | {"faults": {"missing": 1}})


def test_results_survive_their_file_and_another_format_is_refused(tmp_path: Path) -> None:
    path = tmp_path / "speed.json"
    everything().write(path)
    assert Results.read(path) == everything()
    path.write_text('{"version": 2}')
    with pytest.raises(ValueError, match="has the format 2"):
        Results.read(path)


def test_filling_the_page_replaces_only_its_tables() -> None:
    page = (paths.REPOSITORY / "docs/performance.md").read_text()
    empty, full = fill(page, Results("")), fill(page, everything())
    assert "not measured |" not in tables.targets(everything())
    assert tables.targets(everything()) in full
    assert fill(full, Results("")) == empty
    with pytest.raises(ValueError, match="lacks a marker of the table targets"):
        fill(page.replace("<!-- end -->", "", 1), everything())


def test_the_chart_has_a_bar_for_each_target_that_grows_with_the_advantage() -> None:
    rectangles = ElementTree.fromstring(chart(everything())).findall("{*}rect")[1:]
    bars = {target.label: bar.attrib for target, bar in zip(TARGETS, rectangles, strict=True)}
    fourfold, level = bars["CPU, lz4"], bars["End-to-end p99"]
    assert (fourfold["class"], level["class"]) == ("met", "missed")
    assert float(fourfold["width"]) > float(bars["Throughput, unbatched"]["width"]) > float(level["width"]) == 0

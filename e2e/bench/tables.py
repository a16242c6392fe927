"""The results of a speed benchmark as Markdown."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from statistics import median

from bench import figures, floor
from bench.figures import Figures
from bench.loads import LOADS, PACED
from bench.report import figure, spread
from bench.results import Results, Series
from bench.targets import FEWEST_REPEATS, TARGETS
from bench.warm_up import has_levelled_off

_GIB = 2**30


def targets(results: Results) -> str:
    rows = []
    for target in TARGETS:
        label, aim = f"{target.label}, {target.unit}", f"{target.bound.value} {target.ratio:g}"
        if not (row := target.row(results)):
            rows.append([label, "", "", "", aim, "not measured"])
            continue
        verdict = "met" if target.is_met(row) else "**missed**"
        if len(row.klamm) < FEWEST_REPEATS:
            verdict += f", in only {len(row.klamm)} of {FEWEST_REPEATS} rounds"
        if (warm_up := results.series[target.series].warm_up) and not has_levelled_off(warm_up):
            verdict += "; Kafka had not levelled off"
        rows.append([label, spread(row.klamm), spread(row.kafka), spread(row.ratios), aim, verdict])
    table = _table(["Measure", "Klamm", "Kafka", "Klamm / Kafka", "Target", "Result"], rows)
    return f"{results.machine}.\n\n{table}"


def processor_time(results: Results) -> str:
    rows = []
    for name, series in _measured(results, LOADS):
        load = LOADS[name]
        scale, unit = (figures.per_record, "µs/record") if load.connections else (figures.per_gib, "s/GiB")
        parts: list[Callable[[Figures], float]] = [
            figures.broker_user_seconds,
            itemgetter("broker_kernel_seconds"),
            figures.client_seconds,
        ]
        cells = [
            figure(median(scale(each, part(each)) for each in rounds))
            for rounds in (series.klamm, series.kafka)
            for part in parts
        ]
        least = None if load.connections else results.floor.get(floor.key("append", load.batch_bytes))
        rows.append([f"`{name}`", unit, *cells, figure(median(least)) if least else ""])
    head = [f"{peer}: {part}" for peer in ("Klamm", "Kafka") for part in ("user", "kernel", "client")]
    return _table(["Load", "Unit", *head, "io-floor"], rows)


def traffic(results: Results) -> str:
    columns: dict[str, Callable[[Figures], float]] = {
        "Records/s": figures.records_per_second,
        "Bytes in a batch": itemgetter("batch_bytes"),
        "Batches in a request": lambda each: each["batches"] / each["requests"],
        "Peak memory, MiB": itemgetter("peak_mib"),
        "Cores busy otherwise": lambda each: round(each["other_cores"], 2),
    }
    rows = [
        [f"`{name}`", *(_both(series, column) for column in columns.values())]
        for name, series in _measured(results, LOADS)
    ]
    return _table(["Klamm / Kafka", *columns], rows)


def io_floor(results: Results) -> str:
    rows = [
        [label, *(spread(results.floor[floor.key(mode, size)]) for size in floor.BATCH_BYTES)]
        for mode, label in floor.MODES.items()
        if results.floor
    ]
    return _table(["Three relays, s/GiB", *(f"{size >> 10} KiB batches" for size in floor.BATCH_BYTES)], rows)


def latency(results: Results) -> str:
    keys = ["end_to_end_p50_ms", "end_to_end_p99_ms", "end_to_end_p99.9_ms", "produce_p99_ms", "send_delay_p99_ms"]
    rows = []
    for name, series in _measured(results, [load.name for load in PACED]):
        cold = _both(series, itemgetter("cold_mib_per_second")) if LOADS[name].beside_cold_reader else ""
        again = " / ".join(str(len(series.disturbed.get(peer, []))) for peer in ("klamm", "kafka"))
        rows.append([f"`{name}`", *(_both(series, itemgetter(key)) for key in keys), cold, again])
    head = ["p50", "p99", "p99.9", "Acknowledged, p99", "Sent late, p99", "Cold reader, MiB/s", "Rounds run again"]
    return _table(["Klamm / Kafka, ms", *head], rows)


def sustained(results: Results) -> str:
    columns: dict[str, Callable[[Figures], float]] = {
        "Stored, GiB": lambda each: 3 * each["bytes"] / _GIB,
        "Dirty limit, GiB": lambda each: each["dirty_limit_bytes"] / _GIB,
        "Reached the disk, GiB": lambda each: each["written_bytes"] / _GIB,
        "MiB/s": figures.mib_per_second,
        "CPU, s/GiB": figures.cpu_per_gib,
        "End-to-end p99, ms": itemgetter("end_to_end_p99_ms"),
    }
    rows = [
        [peer, *(figure(column(rounds[0])) for column in columns.values())]
        for _, series in _measured(results, ["sustained"])
        for peer, rounds in (("Klamm", series.klamm), ("Kafka", series.kafka))
    ]
    return _table(["Broker", *columns], rows)


def warm_ups(results: Results) -> str:
    rows = []
    for name, series in _measured(results, LOADS):
        if rounds := series.warm_up:
            stages = [rounds[:1], rounds[-1:], series.kafka]
            costs = (figure(median(map(figures.cpu_per_record, stage))) for stage in stages)
            shares = (f"{median(map(figures.compiler_share, stage)):.0%}" for stage in stages)
            verdict = "yes" if has_levelled_off(rounds) else "**no**"
            seconds = f"{rounds[-1]['elapsed_seconds']:.0f}"
            rows.append([f"`{name}`", seconds, " → ".join(costs), " → ".join(shares), verdict])
    return _table(["Load", "Warm-up, s", "CPU, µs/record", "The compiler's share", "Levelled off"], rows)


# By the names of their markers in the page.
TABLES: dict[str, Callable[[Results], str]] = {
    "targets": targets,
    "processor-time": processor_time,
    "io-floor": io_floor,
    "traffic": traffic,
    "latency": latency,
    "sustained": sustained,
    "warm-ups": warm_ups,
}


def _measured(results: Results, names: Iterable[str]) -> list[tuple[str, Series]]:
    return [(name, series) for name in names if (series := results.series.get(name)) and series.klamm]


def _both(series: Series, column: Callable[[Figures], float]) -> str:
    return " / ".join(figure(median(map(column, rounds))) for rounds in (series.klamm, series.kafka))


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    top, *body = (f"| {' | '.join(cells)} |" for cells in [head, *rows])
    return "\n".join([top, "|---" * len(head) + "|", *body])

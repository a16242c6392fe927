"""What Klamm aims at, as ratios to Apache Kafka, and whether a run met them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from operator import itemgetter
from statistics import median

from bench.figures import Figures, cpu_per_gib, cpu_per_record, mib_per_second, records_per_second
from bench.report import Row
from bench.results import Results

FEWEST_REPEATS = 5


class Bound(Enum):
    AT_MOST = "at most"
    AT_LEAST = "at least"


@dataclass(frozen=True)
class Target:
    label: str
    unit: str
    series: str
    figure: Callable[[Figures], float]
    bound: Bound
    ratio: float

    def row(self, results: Results) -> Row | None:
        series = results.series.get(self.series)
        if not series or not series.klamm:
            return None
        return Row(self.label, list(map(self.figure, series.klamm)), list(map(self.figure, series.kafka)))

    def is_met(self, row: Row) -> bool:
        ratio = median(row.ratios)
        return ratio <= self.ratio if self.bound is Bound.AT_MOST else ratio >= self.ratio

    def advantage(self, ratio: float) -> float:
        """How many times better than Kafka a ratio is."""
        return 1 / ratio if self.bound is Bound.AT_MOST else ratio


_MOST, _LEAST = Bound.AT_MOST, Bound.AT_LEAST
_P99, _P999 = itemgetter("end_to_end_p99_ms"), itemgetter("end_to_end_p99.9_ms")

TARGETS = [
    Target("CPU, 16 KiB batches", "s/GiB", "16k", cpu_per_gib, _MOST, 0.5),
    Target("CPU, 64 KiB batches", "s/GiB", "64k", cpu_per_gib, _MOST, 0.7),
    Target("CPU, lz4", "s/GiB", "lz4", cpu_per_gib, _MOST, 0.7),
    Target("CPU, 16 KiB batches, TLS", "s/GiB", "16k-tls", cpu_per_gib, _MOST, 0.5),
    Target("CPU, 64 KiB batches, TLS", "s/GiB", "64k-tls", cpu_per_gib, _MOST, 0.5),
    Target("CPU, lz4, TLS", "s/GiB", "lz4-tls", cpu_per_gib, _MOST, 0.5),
    Target("CPU, unbatched", "µs/record", "unbatched", cpu_per_record, _MOST, 0.33),
    Target("CPU, keyed over 1,000 partitions", "µs/record", "keyed", cpu_per_record, _MOST, 0.33),
    Target("Throughput, 16 KiB batches", "MiB/s", "16k", mib_per_second, _LEAST, 1.5),
    Target("Throughput, unbatched", "records/s", "unbatched", records_per_second, _LEAST, 1.5),
    Target("End-to-end p99", "ms", "latency", _P99, _MOST, 0.5),
    Target("End-to-end p99.9", "ms", "latency", _P999, _MOST, 0.5),
    Target("End-to-end p99 beside a cold reader", "ms", "cold", _P99, _MOST, 0.5),
    Target("Throughput, flush.messages=1", "MiB/s", "flush", mib_per_second, _LEAST, 3),
    Target("Peak resident memory", "MiB", "16k", itemgetter("peak_mib"), _MOST, 0.05),
    Target("Start to first acknowledged write", "s", "start", itemgetter("seconds"), _MOST, 0.1),
]

"""Turns the figures into Markdown tables, and judges them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bench.growth.meters import Figures
from bench.growth.partitions import OPEN_FILE_LIMIT
from bench.growth.recovery import TAILS_MIB
from bench.report import figure
from harness.small import LIMIT_MIB

# A cost that follows the load exactly measures above it in every second run. One that follows its square would be
# ten times above it.
NOISE = 1.5
MOST_IDLE_PERCENT = 2
MOST_RESIDENT_MIB = 150
# Besides its tail, a start reads the metadata, the checkpoint and an index.
MOST_EXTRA_READ_MIB = 4
# Readiness is asked for every 20 ms, and a start with a short tail takes little more.
START_NOISE_SECONDS = 0.1
# Only the smaller load's segments can all stay open, so these are judged under a limit in proportion to the load.
UNLIKE = ("consumption_s", "consumption_cpu_s")

_STEPS = {
    "creation": "Creation",
    "consumption": "Reading every partition",
    "crowded_consumption": "Reading, with open files in proportion",
    "delivery": "One record to every connection",
    "failover": "Failover",
    "unclean_start": "Start after `kill -9`",
    "clean_stop": "Clean stop",
    "clean_start": "Start after a clean stop",
}
_RECOVERIES = {f"tail_{tail}": f"`kill -9` with a tail of {tail} MiB" for tail in TAILS_MIB} | {"clean": "Clean stop"}
LABELS = {
    **{f"{step}_s": f"{label}, s" for step, label in _STEPS.items()},
    **{f"{step}_cpu_s": f"{label}, CPU s" for step, label in _STEPS.items()},
    **{f"{case}_s": f"{label}: start, s" for case, label in _RECOVERIES.items()},
    **{f"{case}_read_mib": f"{label}: read, MiB" for case, label in _RECOVERIES.items()},
    "idle_percent": "Idle, % of a core",
    "resident_mib": "Idle, MiB",
    "open_files": "Open files",
    "consumer_idle_percent": "Idle with a consumer, % of a core",
    "consumer_resident_mib": "Idle with a consumer, MiB",
    "final_idle_percent": "Idle after the restarts, % of a core",
    "final_resident_mib": "Idle after the restarts, MiB",
    "peak_resident_mib": "Peak, MiB",
}

# A part's figures at a smaller and a larger load.
Series = Mapping[int, Figures]


@dataclass(frozen=True)
class Verdict:
    finding: str
    is_met: bool
    # It is over its target, but by too little for one run to tell.
    is_close: bool = False

    def __str__(self) -> str:
        outcome = "Met" if self.is_met else "Within the noise of one run" if self.is_close else "MISSED"
        return f"- {self.finding}. {outcome}."


def table(title: str, series: Series) -> str:
    (few, small), (many, large) = series.items()
    rows = [
        f"| {LABELS[name]} | {figure(small[name])} | {figure(large[name])} | {large[name] / small[name]:.1f} |"
        for name in small
    ]
    return "\n".join([f"\n| {title} | {few:,} | {many:,} | Ratio |", "|---|---|---|---|", *rows, ""])


def judge_growth(series: Series) -> Iterator[Verdict]:
    (few, small), (many, large) = series.items()
    ratios, most = {name: large[name] / small[name] for name in small if name not in UNLIKE}, many / few
    steepest = max(ratios, key=lambda name: ratios[name])
    for name in [name for name, ratio in ratios.items() if ratio > most] or [steepest]:
        finding = f'"{LABELS[name]}" grew {ratios[name]:.1f} times under {most:.0f} times the load'
        yield Verdict(finding, is_met=ratios[name] <= most, is_close=most < ratios[name] <= NOISE * most)


def judge_partitions(series: Series) -> Iterator[Verdict]:
    yield from judge_growth(series)
    large = series[max(series)]
    percent = max(large[f"{when}idle_percent"] for when in ("", "consumer_", "final_"))
    mib = max(large[f"{when}resident_mib"] for when in ("", "consumer_", "final_"))
    broker = f"A broker with {max(series):,} partitions and at most {OPEN_FILE_LIMIT:,} open files idles"
    yield Verdict(f"{broker} at {percent:.2f}% of a core, of {MOST_IDLE_PERCENT}% allowed", percent < MOST_IDLE_PERCENT)
    yield Verdict(f"{broker} in {mib:.0f} MiB, of {MOST_RESIDENT_MIB} allowed", mib < MOST_RESIDENT_MIB)


def judge_recovery(series: Series) -> Iterator[Verdict]:
    tails = {f"tail_{tail}": tail for tail in TAILS_MIB} | {"clean": 0}
    extra = max(figures[f"{case}_read_mib"] - tail for figures in series.values() for case, tail in tails.items())
    finding = f"A start read at most {extra:.1f} MiB besides its unsynced tail, of {MOST_EXTRA_READ_MIB} allowed"
    yield Verdict(finding, extra <= MOST_EXTRA_READ_MIB)
    (few, small), (many, large) = series.items()
    for case, label in _RECOVERIES.items():
        short, long = small[f"{case}_s"], large[f"{case}_s"]
        finding = f"{label}: a start took {short:.2f} s with {few} GiB of log, and {long:.2f} s with {many}"
        yield Verdict(finding, long <= NOISE * short + START_NOISE_SECONDS)


def judge_container(series: Series) -> Iterator[Verdict]:
    [figures] = series.values()
    if figures["survived"] and not figures["kills"]:
        yield Verdict(
            f"Brokers with {LIMIT_MIB} MiB each took {figures['written_mib']:,.0f} MiB at "
            f"{figures['mib_per_second']:.0f} MiB/s while a slow consumer read {figures['slowly_read_mib']:.0f} MiB; "
            f"the largest was {figures['peak_resident_mib']:.0f} MiB resident at its peak",
            is_met=True,
        )
    else:
        finding = f"The load failed on brokers with {LIMIT_MIB} MiB each, and the kernel killed {figures['kills']:.0f}"
        yield Verdict(finding, is_met=False)

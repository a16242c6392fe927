"""What a round measured, and the arithmetic on it."""

Figures = dict[str, float]


def broker_seconds(figures: Figures) -> float:
    """Without the JIT compiler's, which a Kafka that has run for days no longer spends."""
    return broker_user_seconds(figures) + figures["broker_kernel_seconds"]


def broker_user_seconds(figures: Figures) -> float:
    return max(figures["broker_user_seconds"] - figures["compiler_seconds"], 0)


def client_seconds(figures: Figures) -> float:
    return figures["client_user_seconds"] + figures["client_kernel_seconds"]


def compiler_share(figures: Figures) -> float:
    compiler = figures["compiler_seconds"]
    return compiler and compiler / (broker_seconds(figures) + compiler)


def per_gib(figures: Figures, seconds: float) -> float:
    return seconds / figures["bytes"] * 2**30


def per_record(figures: Figures, seconds: float) -> float:
    """In microseconds."""
    return seconds / figures["records"] * 1e6


def cpu_per_gib(figures: Figures) -> float:
    return per_gib(figures, broker_seconds(figures))


def cpu_per_record(figures: Figures) -> float:
    return per_record(figures, broker_seconds(figures))


def mib_per_second(figures: Figures) -> float:
    return figures["bytes"] / 2**20 / figures["seconds"]


def records_per_second(figures: Figures) -> float:
    return figures["records"] / figures["seconds"]


def summary(figures: Figures) -> str:
    """One line, for whoever watches a run."""
    user, kernel, client = (
        per_record(figures, seconds)
        for seconds in (broker_user_seconds(figures), figures["broker_kernel_seconds"], client_seconds(figures))
    )
    latency = "/".join(f"{figures[f'end_to_end_{share}_ms']:.1f}" for share in ("p50", "p99", "p99.9"))
    parts = [
        f"{records_per_second(figures):,.0f} rec/s, {mib_per_second(figures):.1f} MiB/s",
        f"brokers {cpu_per_gib(figures):.2f} s/GiB, {user:.2f}+{kernel:.2f} us/rec (user+kernel)",
        f"client {client:.2f} us/rec",
        f"p50/99/99.9 {latency} ms, sent late p99 {figures['send_delay_p99_ms']:.1f}",
        f"batch {figures['batch_bytes']:,.0f} B, {figures['batches'] / figures['requests']:.1f} a request",
        f"{figures['peak_mib']:.0f} MiB",
        f"JIT {compiler_share(figures):.0%}",
        f"other {figures['other_cores']:.2f} cores, stolen {figures['stolen_cores']:.3f}",
    ]
    return "; ".join(parts)

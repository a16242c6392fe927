"""The loads of the speed benchmark. Both brokers get each one alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

MIB = 2**20


@dataclass(frozen=True, kw_only=True)
class Load:
    name: str
    record_bytes: int = 1024
    batch_bytes: int = 16 << 10
    codec: str = "none"
    # With any, each is a producer of its own that sends one record in each request.
    connections: int = 0
    keyed: bool = False
    partitions: int = 12
    configs: Mapping[str, object] = field(default_factory=dict)
    tls: bool = False
    # Records a second. With none, they are sent as fast as they are acknowledged.
    rate: float | None = None
    beside_cold_reader: bool = False
    seconds: float = 3
    # A round ends sooner at this size. Three copies of it stay under the 2 GiB of dirty pages at which a machine with
    # 24 GiB starts to write them out.
    most_bytes: int = 512 * MIB

    def flags(self) -> list[str]:
        """For `load bench`."""
        flags = {
            "partitions": self.partitions,
            "record-size": self.record_bytes,
            "batch-size": self.batch_bytes,
            "codec": self.codec,
            "connections": self.connections,
            "keyed": self.keyed,
            "rate": self.rate or 0,
            "duration": f"{self.seconds}s",
            "records": self.most_bytes // self.record_bytes,
        }
        configs = {"min.insync.replicas": 2, **self.configs}
        return [f"-{name}={value}" for name, value in flags.items()] + [
            f"-config={name}={value}" for name, value in configs.items()
        ]

    def over_tls(self) -> "Load":
        return replace(self, name=f"{self.name}-tls", tls=True)


FIRST = Load(name="16k")
_BULK = [FIRST, Load(name="64k", batch_bytes=64 << 10), Load(name="lz4", batch_bytes=64 << 10, codec="lz4")]
# The first load at half of Kafka's highest rate, which the caller has to find out and put in.
PACED = [Load(name="latency", seconds=4), Load(name="cold", seconds=4, beside_cold_reader=True)]

# In the order of a run.
LOADS = {
    load.name: load
    for load in [
        *_BULK,
        Load(name="flush", configs={"flush.messages": 1}),
        *PACED,
        Load(name="unbatched", record_bytes=100, connections=200),
        Load(name="keyed", record_bytes=100, connections=200, keyed=True, partitions=1000),
        *(load.over_tls() for load in _BULK),
    ]
}

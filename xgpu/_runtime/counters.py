"""Running totals of what every device of the process has done. Ledgers report differences."""

from dataclasses import dataclass


@dataclass(slots=True)
class Counters:
    dispatches: int = 0
    host_calls: int = 0
    compiles: int = 0
    bytes_uploaded: int = 0
    bytes_downloaded: int = 0


totals = Counters()

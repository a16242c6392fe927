"""How the benchmarks print what they measured."""

import pytest

from bench.report import print_table


def test_the_ratio_of_unpaired_rounds_is_that_of_their_medians_and_keeps_its_digits(
    capsys: pytest.CaptureFixture[str],
) -> None:
    print_table("Gap, ms", {"kill": ([20, 30, 45], [10_000, 12_000, 9_000])})
    assert capsys.readouterr().out.splitlines()[-1] == "| kill | 30 (20-45) | 10,000 (9,000-12,000) | 0.003 |"

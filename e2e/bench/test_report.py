"""How the benchmarks print what they measured."""

import pytest

from bench.report import Row, print_table


def test_a_small_ratio_keeps_its_digits(capsys: pytest.CaptureFixture[str]) -> None:
    print_table("Gap, ms", [Row("kill", klamm=[20, 30, 45], kafka=[10_000, 10_000, 10_000])])
    assert capsys.readouterr().out.splitlines()[-1] == "| kill | 30 | 10,000 | 0.003 (0.002-0.0045) |"

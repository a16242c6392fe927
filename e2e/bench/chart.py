"""The targets as an SVG chart: how many times better than Apache Kafka each figure is."""

import math
from statistics import median
from xml.sax.saxutils import escape

from bench.results import Results
from bench.targets import TARGETS

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 860, 270, 730, 84, 26

# It brings its own background, since a page may be dark while the system is light.
_STYLE = """
svg { font: 13px system-ui, sans-serif }
.paper { fill: #fff } text { fill: #1f2328 } .faint { fill: #59636e } .grid { stroke: #d1d9e0 } .ink { stroke: #1f2328 }
.met { fill: #54aeff } .missed { fill: #fb8f44 }
@media (prefers-color-scheme: dark) {
  .paper { fill: #0d1117 } text { fill: #f0f6fc } .faint { fill: #9198a1 } .grid { stroke: #3d444d }
  .ink { stroke: #f0f6fc } .met { fill: #1f6feb } .missed { fill: #bd561d }
}
"""


def chart(results: Results) -> str:
    rows = [(target, row) for target in TARGETS if (row := target.row(results))]
    shown = [1.0, 2.0, *(target.advantage(ratio) for target, row in rows for ratio in [target.ratio, *row.ratios])]
    least, most = math.floor(math.log2(min(shown))), math.ceil(math.log2(max(shown)))
    bottom = _TOP + _ROW * len(rows)

    def x(advantage: float) -> float:
        return round(_LEFT + (math.log2(advantage) - least) / (most - least) * (_RIGHT - _LEFT), 1)

    title = "How many times better than Apache Kafka"
    parts = [
        f"<title>{title}</title><style>{_STYLE}</style>",
        '<rect class="paper" width="100%" height="100%" rx="6"/>',
        f'<text x="16" y="28" font-size="16" font-weight="600">{title}</text>',
        _text(16, 48, "Bar: the median. Line: the range. Upright mark: the target. The scale is logarithmic.", "faint"),
    ]
    for step in (2.0**power for power in range(least, most + 1)):
        parts.append(_line(x(step), _TOP - 4, x(step), bottom, "ink" if step == 1 else "grid"))
        parts.append(_text(x(step), _TOP - 10, "Kafka" if step == 1 else f"{step:g}", "faint", "middle"))
    for index, (target, row) in enumerate(rows):
        y = _TOP + _ROW * index + _ROW // 2
        advantage, verdict = target.advantage(median(row.ratios)), "met" if target.is_met(row) else "missed"
        start, end = sorted([x(1), x(advantage)])
        ends, aim = [x(target.advantage(ratio)) for ratio in row.ratios], x(target.advantage(target.ratio))
        parts += [
            _text(_LEFT - 12, y + 4, target.label, anchor="end"),
            f'<rect class="{verdict}" x="{start}" y="{y - 7}" width="{end - start:.1f}" height="14"/>',
            _line(min(ends), y, max(ends), y, "ink"),
            _line(aim, y - 10, aim, y + 10, "ink", 3),
            _text(_RIGHT + 16, y + 4, f"{advantage:.1f}, {verdict}"),
        ]
    size = f'width="{_WIDTH}" height="{bottom + 16}" viewBox="0 0 {_WIDTH} {bottom + 16}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size}>', *parts, "</svg>\n"])


def _text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    return f'<text class="{style}" x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, style: str, width: int = 1) -> str:
    return f'<line class="{style}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke-width="{width}"/>'

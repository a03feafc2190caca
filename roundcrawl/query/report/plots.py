"""Plots as inline SVG. Colours come from the style sheet, by the number of the series."""

import math
from collections.abc import Callable, Mapping, Sequence

from roundcrawl.query.report.markup import Html, empty_note, tag

Series = Mapping[str, Sequence[float]]

_WIDTH, _HEIGHT = 520, 190
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 512, 8, 168
_MOST_LABELS = 10


def column_chart(labels: Sequence[object], series: Series) -> Html:
    """Draw a stacked column chart, with one column for each label."""
    if not labels:
        return empty_note("Nothing yet.")
    step = (_RIGHT - _LEFT) / len(labels)
    width = min(0.7 * step, 44)
    y, frame = _frame(labels, max(map(sum, zip(*series.values(), strict=True))))
    shapes = []
    for at, label in enumerate(labels):
        below = 0.0
        for number, (name, values) in enumerate(series.items()):
            top, bottom = y(below + values[at]), y(below)
            place = {"x": _x(at, labels) - width / 2, "y": top, "width": width, "height": bottom - top}
            shapes.append(_shape("rect", f"{label}, {name}: {_short(values[at])}", number, place))
            below += values[at]
    return _figure([*frame, *shapes], list(series))


def line_chart(labels: Sequence[object], series: Series) -> Html:
    if not labels:
        return empty_note("Nothing yet.")
    y, frame = _frame(labels, max(map(max, series.values())))
    shapes = []
    for number, (name, values) in enumerate(series.items()):
        points = " ".join(f"{_x(at, labels):.1f},{y(value):.1f}" for at, value in enumerate(values))
        shapes.append(tag("polyline", points=points, class_=f"series-{number}"))
        shapes += [
            _shape(
                "circle",
                f"{labels[at]}, {name}: {_short(value)}",
                number,
                {"cx": _x(at, labels), "cy": y(value), "r": 3},
            )
            for at, value in enumerate(values)
        ]
    return _figure([*frame, *shapes], list(series))


def _frame(labels: Sequence[object], highest: float) -> tuple[Callable[[float], float], list[Html]]:
    """Return a function from value to y coordinate, and the grid, whose step is 1, 2 or 5 times a power of ten."""
    rough = max(highest / 4, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    steps = max(math.ceil(highest / step), 1)

    def y(value: float) -> float:
        return float(_BOTTOM - (_BOTTOM - _TOP) * value / (steps * step))

    frame = []
    for value in range(0, steps * step + 1, step):
        frame.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=round(y(value)), y2=round(y(value))))
        frame.append(tag("text", _short(value), x=_LEFT - 8, y=round(y(value)) + 4, text_anchor="end"))
    for at in range(0, len(labels), math.ceil(len(labels) / _MOST_LABELS)):
        frame.append(tag("text", labels[at], x=round(_x(at, labels)), y=_BOTTOM + 17, text_anchor="middle"))
    return y, frame


def _x(at: int, labels: Sequence[object]) -> float:
    return _LEFT + (at + 0.5) * (_RIGHT - _LEFT) / len(labels)


def _shape(shape: str, hover: str, number: int, place: Mapping[str, float]) -> Html:
    rounded = {name: f"{value:.1f}" for name, value in place.items()}
    return tag(shape, tag("title", hover), class_=f"series-{number}", **rounded)


def _figure(shapes: Sequence[Html], names: Sequence[str]) -> Html:
    keys = [tag("span", tag("i", class_=f"series-{number}"), name) for number, name in enumerate(names)]
    plot = tag("svg", *shapes, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img")
    return tag("figure", plot, tag("figcaption", *keys) if len(keys) > 1 else None)


def _short(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{round(value, 1):g}"

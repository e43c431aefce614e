"""The census on small arrays: what it reports, and that a wrong result fails it."""

import json
import math
from pathlib import Path
from typing import Any

import bkma
import pytest

from .__main__ import main
from .families import FAMILIES

SMALL = ["cpu", "--bytes", "65536"]
Output = pytest.CaptureFixture[str]


def take_census(capsys: Output, *options: str) -> Any:
    main([*SMALL, *options])
    return json.loads(capsys.readouterr().out)


def calls_of(census: Any) -> list[Any]:
    return [row | {"score": None} for row in census["rows"]]


def test_every_family_is_right_and_has_a_summary(capsys: Output) -> None:
    census = take_census(capsys, "--draws", "24")
    scores = sorted(row["score"] for row in census["rows"])
    assert (census["wrong"], len(scores)) == (0, 24)
    assert list(census["families"]) == [family.name for family in FAMILIES]
    assert census["worst"] == scores[0]
    assert scores[2] <= census["tenth"] <= scores[3]
    assert scores[11] <= census["median"] <= scores[12]


def test_a_draw_depends_only_on_the_seed_and_its_number(capsys: Output) -> None:
    among_all = calls_of(take_census(capsys, "--draws", "14"))[3 :: len(FAMILIES)]
    only_splines = ["--draws", "14", "--only", "spline"]
    assert calls_of(take_census(capsys, *only_splines)) == among_all
    assert calls_of(take_census(capsys, *only_splines, "--seed", "2")) != among_all


def test_the_draws_can_keep_to_the_first_families(capsys: Output) -> None:
    rows = take_census(capsys, "--draws", "3", "--families", "2")["rows"]
    assert [row["family"] for row in rows] == ["correlate", "depthwise", "correlate"]
    with pytest.raises(SystemExit, match="from 1 to"):
        main([*SMALL, "--families", "0"])


@pytest.mark.parametrize("error", [1, math.nan])
def test_one_wrong_point_fails_the_census(
    capsys: Output, monkeypatch: pytest.MonkeyPatch, error: float
) -> None:
    right_cumsum = bkma.cumsum

    def wrong_cumsum(x: Any, axis: int, out: Any) -> None:
        right_cumsum(x, axis, out=out)
        out[-1, -1, -1] += error

    monkeypatch.setattr(bkma, "cumsum", wrong_cumsum)
    with pytest.raises(SystemExit, match="Wrong results: 1 of 8"):
        main([*SMALL, "--draws", "8"])
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert [row["family"] for row in rows if not row["right"]] == ["cumsum"]


def test_an_unknown_family_is_refused() -> None:
    with pytest.raises(SystemExit, match="correlate, depthwise"):
        main([*SMALL, "--only", "fourier"])


def test_the_chart_gives_the_median(capsys: Output, tmp_path: Path) -> None:
    census, file, chart = take_census(capsys, "--draws", "3"), tmp_path / "a", tmp_path / "a.svg"
    file.write_text(json.dumps(census), encoding="utf-8")
    main(["chart", str(file), "-o", str(chart)])
    assert f"median {census['median']:.2f}" in chart.read_text(encoding="utf-8")

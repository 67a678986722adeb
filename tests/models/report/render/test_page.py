import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from hypothesis import given

from tempoloom.models.errors import BadOption
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.parts import Chart
from tempoloom.models.report.properties.drawing import draw
from tempoloom.models.report.render import charts
from tempoloom.models.report.report import Report
from tempoloom.models.report.wording import show
from tests.models.report.logs import chatter, figures_of, report_on, small_logs, view_of, with_columns

MARKUP = '<script>alert("$x^2$")</script> {{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report():
    def named(log):
        kind = np.random.default_rng(0).choice([MARKUP, "plain"], len(log))
        log = with_columns(log, **{"<b>kind": kind, '"><img src=x>': np.arange(len(log)) % 97 / 2})
        return replace(log, ids=pl.Series([f"secret{node}x" for node in range(log.node_count)]))

    return report_on(named(chatter()), named(chatter(seed=1)), same_ids=True)


def test_the_page_needs_no_other_file_and_its_links_lead_somewhere(report):
    page = Page(report.html())
    ids = [value for name, value in page.attributes if name == "id"]
    links = {value for name, value in page.attributes if name in ("href", "src")} - {"data:,"}
    assert len(ids) == len(set(ids))
    assert links <= {f"#{name}" for name in ids}
    assert not re.search(r"url\(|@import|https?:", report.html())


def test_the_page_shows_every_figure_and_how_to_read_it(report):
    text = Page(report.html()).text
    for figure in (*figures_of(report).values(), *report.copying.figures.values()):
        assert figure.title in text
        assert (figure.note or figure.reading) in text


def test_users_text_stays_text(report):
    page = Page(report.html())
    assert MARKUP in page.text
    assert "<b>kind" in page.text
    assert not {"script", "img"} & set(page.tags)
    framed = Page(report._repr_html_())
    assert framed.tags == ["iframe"]
    assert dict(framed.attributes)["srcdoc"] == report.html()


def test_no_real_id_is_in_the_report(report):
    assert "secret" not in report.html() + report.model_dump_json()


def test_a_report_is_saved_by_its_ending(report, tmp_path):
    report.save(tmp_path / "r.HTML")
    report.save(tmp_path / "r.json")
    assert (tmp_path / "r.HTML").read_text("utf-8") == report.html()
    assert Report.model_validate_json((tmp_path / "r.json").read_bytes()) == report
    with pytest.raises(BadOption, match=r"r\.pdf"):
        report.save(tmp_path / "r.pdf")
    assert len(list(tmp_path.iterdir())) == 2


def test_rendering_loads_no_heavy_library(report):
    script = (
        "import sys; from tempoloom.models.report.report import Report;"
        "Report.model_validate_json(sys.stdin.buffer.read()).html();"
        "print(*{'torch', 'numba', 'matplotlib', 'scipy'} & set(sys.modules), end='')"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=report.model_dump_json().encode())
        == b""
    )


@given(small_logs())
def test_a_drawing_shows_no_small_group_and_no_single_tie(log):
    graph = view_of(log).graph
    drawing = draw(graph)
    assert sum(len(group.degrees) for group in drawing.groups) == graph.node_count
    assert len(drawing.groups) == 1 or all(len(group.degrees) >= 5 for group in drawing.groups)
    assert all(share * len(graph) > 3 for _, _, share in drawing.bands)


def test_a_drawing_shows_planted_communities():
    rng = np.random.default_rng(0)
    source = rng.integers(90, size=3000)
    target = np.where(rng.random(3000) < 0.95, source // 30 * 30, 0) + rng.integers(30, size=3000)
    drawing = draw(view_of(EdgeLog.of(source, target, range(3000))).graph)
    assert [len(group.degrees) for group in drawing.groups] == [30, 30, 30]
    assert len(drawing.bands) == 2  # only the first community is tied to the others
    for disc in charts.discs(drawing):
        assert max(abs(disc.x), abs(disc.y)) + disc.radius <= 200


def test_curves_lie_where_their_axes_say():
    chart = Chart(
        kind="curves", x=[1, 10, 100], log_x=True, real=[0, 5, 10], synthetic=[10, None, 0], shuffle=[]
    )
    plot = charts.plot(chart)
    assert plot.paths == {
        "real": "M46.0 142.0 175.0 75.0 304.0 8.0h0",
        "synthetic": "M46.0 8.0h0M304.0 142.0h0",
        "shuffle": "",
    }
    assert {(46, "1"), (175, "10"), (304, "100")} <= set(plot.x.ticks)
    assert (plot.y.ticks[0], plot.y.ticks[-1]) == ((142, "0"), (8, "10"))


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (1234567, "number", "1,234,567"),
        (23_400_000, "number", "23.4M"),
        (-0.1234, "number", "−0.123"),
        (0.9996, "share", "99.9%"),
        (0.5, "share", "50%"),
        (1, "share", "100%"),
        (0.00042, "share", "0.04%"),
        (5400, "seconds", "1.5 h"),
        (0.02, "seconds", "20 ms"),
    ],
)
def test_numbers_read_well(value, unit, text):
    assert show(value, unit) == text

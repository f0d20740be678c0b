from lanefix.report.charts import bar_chart, line_chart
from lanefix.report.page import render_study
from lanefix.report.parts import Row, Table


def test_a_study_shows_its_findings_table_and_charts_offline(open_page, tmp_path):
    charts = [line_chart("Lines", [0, 1], {"up": [1, 2], "down": [2, 1]}), bar_chart("Bars", {"a": 1, "b": 2.5}, "m")]
    table = Table(["method", "rmse_m"], [Row(["a", "1.00"])])
    (tmp_path / "study.html").write_bytes(render_study("Title", "lanefix study x", ["a < b"], table, charts))
    study = open_page(tmp_path / "study.html", None)
    assert (study.text("h1"), study.text("li"), study.text("tbody tr")) == ("Title", "a < b", "a\t1.00")
    assert study.text(".simulated").startswith("Simulated.")
    assert study.page.locator(".key").all_inner_texts() == ["up", "down"]
    assert study.page.evaluate("Bokeh.documents[0].roots().map(plot => plot.inner_height > 200)") == [True, True]

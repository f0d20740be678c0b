// One chart beside the map: its scale, its cursor and the value under it.

class TimeChart {
  /** `onPoint` is told the time under the pointer, or null. */
  constructor(figure, plot, onPoint) {
    this.plot = plot;
    this.reading = plot.renderers.find(({name}) => name === "reading");
    this.output = figure.querySelector("output");
    // An element and not a Bokeh annotation, which would have the chart repainted at every move.
    this.cursor = Object.assign(document.createElement("div"), {className: "cursor", hidden: true});
    figure.querySelector(".canvas").append(this.cursor);
    plot.on_event("mousemove", ({x}) => onPoint(x));
    plot.on_event("mouseleave", () => onPoint(null));
  }

  /** Scales the chart to the times in view, so that one tunnel does not flatten a whole day. */
  rescale() {
    const {start, end} = this.plot.x_range;
    const series = this.plot.renderers.filter(({glyph}) => glyph.y?.field);
    const columns = series.map(({data_source, glyph}) => during(data_source.data, glyph.y.field, start, end));
    const [least, greatest] = extent([0, 0.01], ...columns);
    this.plot.y_range.setv({start: least - 0.02 * greatest, end: greatest + 0.06 * (greatest - least)});
  }

  point(time) {
    const {start, end} = this.plot.x_range, {data} = this.reading.data_source, column = this.reading.glyph.y.field;
    const covered = time !== null && time >= data.time[0] && time <= data.time.at(-1);
    const value = covered ? data[column][rowAt(data, time)] : NaN;
    this.output.textContent = Number.isNaN(value) ? "" : value.toFixed(this.output.dataset.decimals);
    this.cursor.hidden = time === null || time < start || time > end;
    if (!this.cursor.hidden) this.cursor.style.left = `${Bokeh.index.get_one(this.plot).frame.x_scale.compute(time)}px`;
  }
}

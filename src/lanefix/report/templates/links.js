// Which of the chosen vehicle's links the map draws. Rows of one `moment` were measured in the same second.

const MOMENTS_AT_REST = 8, LINK_REACH_MS = 1000;

class LinkView {
  constructor(drawings, times) {
    const names = ["links", "shown links", "shown discounted links"];
    [this.all, ...this.shown] = names.map(name => drawings.get_model_by_name(name));
    this.times = times;
  }

  /** Draws the links measured at `time`, and says how many they are. With null, draws a few moments of those in view. */
  point(time) {
    if (!this.all) return null;
    const {data} = this.all, moments = new Set(time === null ? this.spreadOut() : this.near(time));
    const rows = [...data.moment.keys()].filter(row => moments.has(data.moment[row]));
    const [, discounted] = this.shown.map((source, flag) => {
      const own = rows.filter(row => data.discounted[row] === flag);
      source.data = Object.fromEntries(Object.keys(source.data).map(end => [end, own.map(row => data[end][row])]));
      return own.length;
    });
    if (!rows.length) return null;
    return `${rows.length} ${rows.length === 1 ? "link" : "links"}${discounted ? `, ${discounted} discounted` : ""}`;
  }

  near(time) {
    const {data} = this.all, row = rowAt(data, time);
    return Math.abs(data.time[row] - time) <= LINK_REACH_MS ? [data.moment[row]] : [];
  }

  spreadOut() {
    const {time, moment} = this.all.data, {start, end} = this.times;
    const inView = [...new Set([...moment].filter((_, row) => time[row] >= start && time[row] <= end))];
    const stride = Math.ceil(inView.length / MOMENTS_AT_REST);
    return inView.filter((_, place) => place % stride === 0);
  }
}

// The map's view, tiles, scale bar, ellipses and pointer. Its x and y are Web Mercator.

// A fitted view spans at least this many of the longest ellipse radius, within limits that suit robots and cars.
const RADII_IN_VIEW = 50, NARROWEST_ROBOT_VIEW_M = 8, NARROWEST_CAR_VIEW_M = 60;
const SCALE_BAR_PX = 120, ELLIPSE_SPACING_PX = 26, POINTER_REACH_PX = 16;
const CLOSE_BY_M_PER_PX = 1.2;  // From here a lane is three pixels wide.

const unitsPerMetre = y => Math.cosh(y / EARTH_RADIUS_M);

function latLon(x, y) {
  const lon = ((x / EARTH_RADIUS_M) * 180) / Math.PI;
  return [(Math.atan(Math.sinh(y / EARTH_RADIUS_M)) * 180) / Math.PI, ((lon + 540) % 360) - 180];
}

class MapView {
  /** `onPoint` is told the time of the track's row under the pointer, or null. */
  constructor(drawings, track, onPoint) {
    Object.assign(this, {track, plot: drawings.get_model_by_name("map"), switchedOff: new Set()});
    this.ellipses = drawings.get_model_by_name("ellipses");
    this.pointer = drawings.get_model_by_name("pointer");
    const paved = drawings.get_model_by_name("paved");
    if (paved) paved.data = {x: parted(paved.data.x[0]), y: parted(paved.data.y[0])};
    const {x_range, y_range, properties} = this.plot;
    const viewChanged = onNextFrame(() => {
      this.drawScaleBar();
      this.spaceEllipses();
      this.chooseDetail();
    });
    for (const range of [x_range, y_range]) range.change.connect(viewChanged);
    for (const side of [properties.inner_width, properties.inner_height]) {
      side.change.connect(onNextFrame(() => this.zoom(1)));
    }
    this.plot.on_event("mousemove", ({x, y}) => onPoint(this.timeNear(x, y)));
    this.plot.on_event("mouseleave", () => onPoint(null));
  }

  get centre() {
    return [this.plot.x_range, this.plot.y_range].map(({start, end}) => (start + end) / 2);
  }

  get unitsPerPixel() {
    return this.plot.x_range.span / this.plot.inner_width;
  }

  get metresPerPixel() {
    return this.unitsPerPixel / unitsPerMetre(this.centre[1]);
  }

  /** The one place that sets the view, so both axes always have one scale. */
  look([x, y], unitsPerPixel) {
    const [across, up] = [this.plot.inner_width, this.plot.inner_height].map(pixels => (pixels * unitsPerPixel) / 2);
    this.plot.x_range.setv({start: x - across, end: x + across});
    this.plot.y_range.setv({start: y - up, end: y + up});
  }

  zoom(factor) {
    this.look(this.centre, this.unitsPerPixel / factor);
  }

  fit([west, east], [south, north]) {
    const centre = [(west + east) / 2, (south + north) / 2];
    const wanted_m = RADII_IN_VIEW * extent(this.track.data.major_m)[1];
    const least = Math.min(Math.max(wanted_m, NARROWEST_ROBOT_VIEW_M), NARROWEST_CAR_VIEW_M) * unitsPerMetre(centre[1]);
    const {inner_width, inner_height} = this.plot;
    this.look(centre, 1.2 * Math.max((east - west) / inner_width, Math.max(north - south, least) / inner_height));
  }

  fitTimes(start, end) {
    this.fit(...["x", "y"].map(axis => extent(during(this.track.data, axis, start, end))));
  }

  showLayer(renderers, visible) {
    for (const renderer of renderers) this.switchedOff[visible ? "delete" : "add"](renderer);
    this.chooseDetail();
  }

  /** Shows what is switched on, unless its tag keeps it for another scale. */
  chooseDetail() {
    const unsuited = this.metresPerPixel <= CLOSE_BY_M_PER_PX ? "from afar" : "close by";
    for (const renderer of this.plot.renderers) {
      renderer.visible = !this.switchedOff.has(renderer) && !renderer.tags.includes(unsuited);
    }
  }

  /** The layer does not exist until it is first asked for, so it can fetch nothing before then. */
  showTiles(visible) {
    if (!this.tiles) {
      const tile_source = new Bokeh.Models.WMTSTileSource({url: `${TILE_SERVER}/{Z}/{X}/{Y}.png`, max_zoom: 19});
      this.tiles = new Bokeh.Models.TileRenderer({tile_source, alpha: 0.55});
      this.plot.renderers = [this.tiles, ...this.plot.renderers];
    }
    this.showLayer([this.tiles], visible);
  }

  /** Marks a row of the track with its ellipse, or nothing if `row` is -1. */
  point(row) {
    this.pointer.data = this.shapes(row < 0 ? [] : [row]);
  }

  timeNear(x, y) {
    const data = this.track.data, apart = row => Math.hypot(data.x[row] - x, data.y[row] - y);
    const row = nearestRow(data.x.length, apart);
    return apart(row) <= POINTER_REACH_PX * this.unitsPerPixel ? data.time[row] : null;
  }

  shapes(rows) {
    const {x, y, major_m, minor_m, angle_rad} = this.track.data, pick = column => rows.map(row => column[row]);
    const diameters = radii => rows.map(row => 2 * radii[row] * unitsPerMetre(y[row]));
    return {x: pick(x), y: pick(y), width: diameters(major_m), height: diameters(minor_m), angle: pick(angle_rad)};
  }

  /** Ellipses apart from each other, and only once on a road driven twice: all of them would be a smear. */
  spaceEllipses() {
    const {x, y, major_m} = this.track.data, {x_range, y_range} = this.plot;
    const spacing = ELLIPSE_SPACING_PX * this.unitsPerPixel, taken = new Set(), rows = [];
    for (let row = 0; row < x.length; row++) {
      const radius = major_m[row] * unitsPerMetre(y[row]), room = Math.max(spacing, 1.5 * radius), last = rows.at(-1);
      const within = (value, {start, end}) => value > start - radius && value < end + radius;
      if (!within(x[row], x_range) || !within(y[row], y_range)) continue;
      if (Math.hypot(x[row] - x[last], y[row] - y[last]) < room) continue;
      const cell = `${Math.round((2 * x[row]) / spacing)} ${Math.round((2 * y[row]) / spacing)}`;
      if (!taken.has(cell)) rows.push(row);
      taken.add(cell);
    }
    this.ellipses.data = this.shapes(rows);
  }

  drawScaleBar() {
    const {metresPerPixel} = this, longest = SCALE_BAR_PX * metresPerPixel;
    const decade = 10 ** Math.floor(Math.log10(longest));
    const metres = decade * ([5, 2].find(step => step * decade <= longest) ?? 1);
    const bar = document.getElementById("scale");
    bar.style.width = `${metres / metresPerPixel}px`;
    bar.textContent = metres >= 1000 ? `${metres / 1000} km` : `${Number(metres.toPrecision(1))} m`;
  }
}

// Joins the plots to each other and to the controls.

const SHORTEST_WINDOW_MS = 2000;

const [track, times, fleet] = ["track", "times", "fleet"].map(name => drawings.get_model_by_name(name));
const map = new MapView(drawings, track, point), links = new LinkView(drawings, times);
const charts = [...document.querySelectorAll(".timeline figure")].map(figure => {
  const plot = drawings.get_model_by_id(figure.querySelector("[data-plot]").dataset.plot);
  plot.on_event("doubletap", () => showTimes());
  plot.on_event("selectiongeometry", ({final, geometry}) => final && showTimes([geometry.x0, geometry.x1]));
  return new TimeChart(figure, plot, point);
});
const selector = byId("vehicle"), hint = byId("readout").textContent;
const everyVehicle = new Map(
  [...drawings.all_models].filter(({tags}) => tags.includes("of one vehicle")).map(source => [source, source.data]),
);
let pointedAt = null;

/** Shows one moment everywhere, or none if `time` is null. */
function point(time) {
  pointedAt = time;
  const {data} = track, row = time === null ? -1 : rowAt(data, time);
  map.point(row);
  for (const chart of charts) chart.point(data.time[row] ?? null);
  const linked = links.point(data.time[row] ?? null);
  byId("readout").textContent = row < 0 ? hint : [describe(data, row), linked].filter(Boolean).join(" · ");
}

function describe({time, x, y, status, major_m, minor_m, lane, lane_probability}, row) {
  const clock = new Date(time[row]).toISOString().replace("T", " ").slice(0, -3);
  const place = latLon(x[row], y[row]).map(degrees => degrees.toFixed(6)).join(", ");
  const radii = [major_m, minor_m].map(radius => radius[row].toFixed(major_m[row] < 1 ? 2 : 1)).join(" × ");
  const facts = [clock, place, `±${radii} m`, status[row]];
  if (lane?.[row] > 0) facts.push(`lane ${lane[row]} (${Math.round(100 * lane_probability[row])}%)`);
  return facts.join(" · ");
}

/** Shows a vehicle, by its place in the selector, and perhaps only a span of its time. */
function show(vehicle, span) {
  selector.selectedIndex = vehicle;
  for (const [source, data] of everyVehicle) source.data = rowsOf(data, vehicle);
  showTimes(span);
}

function showTimes(span) {
  const [start, end] = span ?? extent(track.data.time);
  const margin = Math.max(SHORTEST_WINDOW_MS - (end - start), 0) / 2;
  times.setv({start: start - margin, end: end + margin});
  followTimes();
  point(null);
}

function followTimes() {
  for (const chart of charts) chart.rescale();
  map.fitTimes(times.start, times.end);
  map.spaceEllipses();
  links.point(pointedAt);
}

function showRow({target}) {
  const row = target.closest("tr[data-vehicle]");
  if (!row) return;
  const {vehicle, start, end} = row.dataset;
  show(Number(vehicle), start && [Number(start), Number(end)]);
  byId("explorer").scrollIntoView({block: "nearest"});
}

times.change.connect(onNextFrame(followTimes));
fleet?.selected.properties.indices.change.connect(() => {
  const name = fleet.data.name[fleet.selected.indices[0]];
  const vehicle = [...selector.options].findIndex(({value}) => value === name);
  if (vehicle >= 0 && vehicle !== selector.selectedIndex) show(vehicle);
});
selector.onchange = byId("whole-drive").onclick = () => show(selector.selectedIndex);
byId("whole-fleet").onclick = () => map.fit(extent(everyVehicle.get(track).x), extent(everyVehicle.get(track).y));
byId("zoom-in").onclick = () => map.zoom(2);
byId("zoom-out").onclick = () => map.zoom(1 / 2);
byId("tiles").onchange = ({target}) => {
  map.showTiles(target.checked);
  byId("credit").hidden = !target.checked && !("always" in byId("credit").dataset);
};
for (const box of document.querySelectorAll("[data-renderers]")) {
  const renderers = box.dataset.renderers.split(" ").map(id => drawings.get_model_by_id(id));
  box.onchange = () => map.showLayer(renderers, box.checked);
}
document.addEventListener("click", showRow);
document.addEventListener("keydown", event => event.key === "Enter" && showRow(event));

show(0);

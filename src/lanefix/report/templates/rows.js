// Helpers for Bokeh's tables, which map each column's name to an array.

/** The rows of one vehicle, which lie together. */
function rowsOf(data, vehicle) {
  const first = Math.max(data.vehicle.indexOf(vehicle), 0), end = data.vehicle.lastIndexOf(vehicle) + 1;
  return Object.fromEntries(Object.entries(data).map(([name, column]) => [name, column.slice(first, end)]));
}

/** The runs of numbers between the NaNs in `column`. */
function parted(column) {
  const gaps = [...column.keys()].filter(row => Number.isNaN(column[row]));
  return [...gaps, column.length].map((end, run) => column.slice(run ? gaps[run - 1] + 1 : 0, end));
}

/** The row with the least finite `distance`, or -1. The empty rows between trips give NaN. */
function nearestRow(count, distance) {
  let nearest = -1, least = Infinity;
  for (let row = 0; row < count; row++) {
    const apart = distance(row);
    if (apart < least) [nearest, least] = [row, apart];
  }
  return nearest;
}

/** The row nearest to `time`. A trip's last row wins over the empty one after it, which has the same time. */
function rowAt(data, time) {
  return nearestRow(data.time.length, row => Math.abs(data.time[row] - time));
}

/** The values in `column` from the last row at or before `start` to the first at or after `end`. */
function during(data, column, start, end) {
  const first = Math.max(data.time.findLastIndex(time => time <= start), 0);
  const last = data.time.findIndex(time => time >= end);
  return data[column].slice(first, last < 0 ? undefined : last + 1);
}

/** The least and the greatest number in any of `columns`. */
function extent(...columns) {
  let least = Infinity, greatest = -Infinity;
  for (const column of columns) {
    for (const value of column) {
      if (value < least) least = value;
      if (value > greatest) greatest = value;
    }
  }
  return [least, greatest];
}

/** Calls `action` once a frame at most, however often the result is called. */
function onNextFrame(action) {
  let frame;
  return () => {
    frame ??= requestAnimationFrame(() => {
      frame = undefined;
      action();
    });
  };
}

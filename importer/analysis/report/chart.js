// Values over the time of the trace, in equal buckets.

// Round steps from 0 to `end`, about `count` of them.
function ticks(end, count) {
  const magnitude = 10 ** Math.floor(Math.log10(end / count));
  const step = [1, 2, 5, 10].map(factor => factor * magnitude).find(size => size >= end / count);
  return step > 0 ? Array.from({length: Math.floor(end / step + 1e-9) + 1}, (_, index) => index * step) : [0];
}

// `buckets` holds {low, high} for each, or null before the first value.
function chart(buckets, {duration, format, floor, ceiling, levels, tickCount}) {
  const height = value => 100 * (ceiling - value) / (ceiling - floor);
  const first = buckets.findIndex(Boolean), known = buckets.slice(first);
  const steps = edge => known.flatMap((bucket, at) => [0, 1].map(side => `${first + at + side},${height(bucket[edge])}`));
  const top = steps('high').join(' ');
  const cursor = svg('rect', {class: 'cursor', width: 0, height: 100});

  function point(event) {
    const box = plot.getBoundingClientRect();
    const at = Math.min(Math.floor((event.clientX - box.left) / box.width * buckets.length), buckets.length - 1);
    const {low, high} = buckets[at] ?? {};
    fill(cursor, {x: at, width: 1}, []);
    tooltip.show(event, low === undefined ? 'No value yet' : low === high ? format(low) : `${format(low)} to ${format(high)}`,
      `at ${formatNs(at * duration / buckets.length)}`);
  }

  function leave() {
    cursor.setAttribute('width', 0);
    tooltip.hide();
  }

  const plot = svg('svg', {viewBox: `0 0 ${buckets.length} 100`, preserveAspectRatio: 'none', role: 'img',
    pointermove: point, pointerleave: leave},
  levels.map(level => svg('line', {class: 'grid', x2: buckets.length, y1: height(level), y2: height(level)})),
  svg('polygon', {class: 'area', points: `${first},100 ${top} ${buckets.length},100`}),
  svg('polygon', {class: 'range', points: `${top} ${steps('low').reverse().join(' ')}`}),
  svg('polyline', {class: 'line', points: top}),
  cursor);
  return html('div', {class: 'chart'}, plot,
    levels.map(level => html('span', {class: 'level', style: `top: ${height(level)}%`}, format(level))),
    ticks(duration, tickCount).map(time =>
      html('span', {class: 'tick', style: `left: ${100 * time / duration}%`}, formatNs(time))));
}

function loadChart(rows, duration) {
  const ceiling = 1.05 * Math.max(...rows.map(row => row.busy_cpus));
  return chart(rows.map(row => ({low: row.busy_cpus, high: row.busy_cpus})),
    {duration, format: value => `${formatNumber(value)} CPU${value === 1 ? '' : 's'}`, floor: 0, ceiling,
      levels: ticks(ceiling, 5), tickCount: 10});
}

// A counter keeps its value through the buckets in which it is not set.
function counterChart(points, bucketCount, duration, format) {
  const byBucket = new Map(points.map(point => [point.bucket, point]));
  let held = null;
  const buckets = Array.from({length: bucketCount}, (_, at) => {
    const point = byBucket.get(at), values = [held, point?.low, point?.high].filter(Number.isFinite);
    held = point?.last ?? held;
    return values.length ? {low: Math.min(...values), high: Math.max(...values)} : null;
  });
  const known = buckets.filter(Boolean);
  const floor = Math.min(...known.map(bucket => bucket.low)), ceiling = Math.max(...known.map(bucket => bucket.high));
  return floor < ceiling && chart(buckets, {duration, format, floor, ceiling, levels: [floor, ceiling], tickCount: 4});
}

// The page's sections. Each gives its cards, and one with no data gives none and is left out.

const data = JSON.parse(document.getElementById('data').textContent);
const duration = data.end_ts - data.start_ts;

// `source` is the command whose rows the card shows.
function card(title, source, ...content) {
  return html('div', {class: 'card'},
    html('div', {class: 'heading'}, html('h3', {}, title), source && html('code', {}, source)), ...content);
}

function queryCard(title, query, options, rows = data[query]) {
  return rows?.length > 0 && card(title, `tr2sql query DB ${query}`, table(rows, options));
}

const sinceStart = ts => formatNs(ts - data.start_ts);
const fileName = path => path.split('/').at(-1);

function overview() {
  const isCount = ({value}) => /^\d+$/.test(value);
  const facts = data.overview.filter(({item}) => !/^(start_ts|end_ts|duration|queries on .*)$/.test(item));
  const tile = (label, value) => html('div', {class: 'tile'}, html('span', {}, label), html('strong', {}, value));
  const loss = queryCard('Data was lost', 'data_loss');
  if (loss) loss.classList.add('warning');
  return [
    html('div', {class: 'tiles'}, duration > 0 && tile('duration', formatNs(duration)),
      facts.filter(isCount).map(({item, value}) => tile(item.replace('cpus', 'CPUs'), formatCount(Number(value))))),
    card('Recording', 'tr2sql query DB overview', html('dl', {},
      facts.filter(fact => !isCount(fact)).flatMap(({item, value}) => [html('dt', {}, item), html('dd', {}, value)]),
      !loss && [html('dt', {}, 'data loss'), html('dd', {}, 'none reported')])),
    loss,
  ];
}

function changes() {
  if (!data.changes) return [];
  const weightOf = event => formatterForUnit(data.profiles.find(profile => profile.event === event)?.unit);
  const amount = (value, {name, metric}) => (metric === 'weight' ? weightOf(name) : formatterForColumn(metric))(value);
  const change = value => html('span', {class: value > 0 ? 'up' : 'down'}, withSign(value, formatPercent));
  const options = {formats: {base: amount, new: amount, change_pct: change, regression_pct: change,
    metric: headingForColumn}, omit: ['kind']};
  const cards = Object.entries({profile: 'Whole profile', function: 'Functions', slice: 'Slices', thread: 'Threads'})
    .map(([kind, title]) => [title, data.changes.filter(row => row.kind === kind)])
    .filter(([, rows]) => rows.length)
    .map(([title, rows]) => card(title, 'tr2sql diff BASE DB', table(rows, options)));
  return cards.length ? cards : [card(`Nothing changed since ${data.base}`)];
}

function profileCards(profile) {
  const weight = formatterForUnit(profile.unit);
  const graph = new FlameGraph(profile.flame, profile.base_flame, weight);
  function highlight(name) {
    graph.find(name, label => label === name);
    graph.element.scrollIntoView({block: 'nearest', behavior: 'smooth'});
  }
  const formats = {self: weight, total: weight, weight, file: fileName};
  return [
    card(`${graph.isDifferential ? 'Differential flame graph' : 'Flame graph'} of ${profile.event}`,
      'tr2sql query DB flame_graph', graph.element),
    queryCard('Top functions', 'top_functions', {bar: 'self_pct', formats, click: {function: highlight}},
      profile.top_functions),
    profile.top_threads?.some(row => row.tid !== null) &&
      queryCard('Top threads', 'top_threads', {bar: 'weight_pct', formats}, profile.top_threads),
  ].filter(Boolean);
}

function profiles() {
  if (!data.profiles.length) return [];
  const shown = html('div', {class: 'cards'});
  const events = choices(data.profiles.map(profile => profile.event),
    index => shown.replaceChildren(...profileCards(data.profiles[index])));
  return [
    data.profiles.length > 1 && events,
    data.events_left_out > 0 && html('p', {class: 'note'}, `${data.events_left_out} further events are left out.`),
    shown,
    queryCard('Files without symbols', 'missing_symbols', {bar: 'self_pct', omit: ['self', 'total']},
      data.missing_symbols.filter(row => row.self > 0)),
    queryCard('Waits off the CPU', 'off_cpu', {bar: 'total_ms'}),
    queryCard('Live heap', 'heap', {bar: 'self_bytes', formats: {file: fileName}}),
  ];
}

function slices() {
  const statesAreKnown = data.slice_states.some(row => row.unknown_ms < row.total_ms);
  return [
    queryCard('Time by name', 'slice_stats', {bar: 'total_ms'}),
    statesAreKnown && queryCard('Working or waiting', 'slice_states', {bar: 'total_ms'}),
    queryCard('App launches', 'startup', {bar: 'dur_ms', formats: {ts: sinceStart}}),
  ];
}

function cpu() {
  return [
    data.cpu_load?.some(row => row.busy_cpus > 0) &&
      card('Load over time', 'tr2sql query DB cpu_load', loadChart(data.cpu_load, duration)),
    queryCard('CPU time by thread', 'cpu_time', {bar: 'cpu_ms'}),
    queryCard('Thread states', 'thread_states', {bar: 'runnable_ms'}),
  ];
}

function counters() {
  const formatOf = row => row.name?.startsWith('mem.') && !row.unit ? formatBytes : formatterForUnit(row.unit);
  const figures = (data.counter_series ?? []).flatMap(({track_id: track, points}) => {
    const row = data.counter_stats.find(stats => stats.track_id === track);
    const drawn = row && counterChart(points, data.buckets, duration, formatOf(row));
    if (!drawn) return [];
    const owner = [row.thread ?? row.process, row.tid ?? row.pid, row.cpu !== null && `CPU ${row.cpu}`]
      .filter(Boolean).join(' ');
    return html('figure', {}, html('figcaption', {title: row.name}, row.name, html('span', {}, owner)), drawn);
  });
  const value = (number, row) => formatOf(row)(number);
  return [
    figures.length > 0 && card('Most often set', null, html('div', {class: 'figures'}, figures)),
    // The values of cpuidle are codes, which have no range.
    queryCard('Ranges', 'counter_stats', {omit: ['track_id'], formats: {min: value, max: value, mean: value, last: value}},
      data.counter_stats.filter(row => row.name !== 'cpuidle')),
    queryCard('Memory by process', 'memory', {bar: 'peak_rss_bytes'}),
  ];
}

function frames() {
  return [
    queryCard('Late frames', 'late_frames', {bar: 'overrun_ms', omit: ['id'], formats: {ts: sinceStart}}),
    queryCard('Frames by jank type', 'jank', {bar: 'frames'}),
  ];
}

function switchTheme() {
  const {style} = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}

const SECTIONS = {Overview: overview, Profile: profiles, Changes: changes, Slices: slices, CPU: cpu, Counters: counters,
  Frames: frames};

for (const [title, build] of Object.entries(SECTIONS)) {
  const cards = build().filter(Boolean), id = title.toLowerCase();
  if (!cards.length) continue;
  document.querySelector('main').append(html('section', {id, class: 'cards'}, html('h2', {}, title), cards));
  document.querySelector('nav').append(html('a', {href: `#${id}`}, title));
}
document.title = `${data.title} · tr2sql report`;
document.querySelector('h1').append(data.title, data.base ? html('span', {}, ` against ${data.base}`) : '');
document.querySelector('footer').append(`Made by tr2sql ${data.version}. Tables hold the first rows of each query.`);
document.getElementById('theme').addEventListener('click', switchTheme);

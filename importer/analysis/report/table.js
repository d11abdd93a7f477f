// A table of a query's rows that sorts, filters and unfolds.

const ROWS_AT_FIRST = 10;
const UNCUT_LETTERS = 18; // Text this short is never cut to make room for longer text.

function compareValues(a, b) {
  if (a === null || b === null) return (a !== null) - (b !== null);
  return a < b ? -1 : a > b ? 1 : 0;
}

// The options:
//   bar      the column whose values are also drawn
//   omit     columns to leave out, beside those that hold no value
//   formats  for some columns, a function of a value and its row that gives text or an element
//   click    for some columns, a function of the value, which makes it a button
function table(rows, {bar, omit = [], formats = {}, click = {}} = {}) {
  const columns = Object.keys(rows[0]).filter(name => !omit.includes(name) && rows.some(row => row[name] !== null));
  const numeric = new Set(columns.filter(name => rows.some(row => typeof row[name] === 'number')));
  const longest = Math.max(...rows.map(row => row[bar] ?? 0));
  const view = {order: null, falling: false, filter: '', unfolded: false};

  function cell(row, name) {
    const value = row[name];
    if (value === null) return html('td', {class: numeric.has(name) ? 'number' : 'text'});
    const shown = formats[name]?.(value, row) ?? (typeof value === 'number' ? formatterForColumn(name)(value) : value);
    if (!numeric.has(name)) {
      const content = html(click[name] ? 'button' : 'span', {click: click[name] && (() => click[name](value))}, shown);
      const style = `--least: ${Math.min(String(value).length, UNCUT_LETTERS)}ch`;
      return html('td', {class: `text ${name}`, title: value}, html('div', {style}, content));
    }
    const meter = name === bar && longest > 0 &&
      html('span', {class: 'meter'}, html('span', {style: `width: ${100 * Math.max(value, 0) / longest}%`}));
    return html('td', {class: 'number', title: value}, meter, html('span', {class: meter && 'metered'}, shown));
  }

  function sortBy(name) {
    view.falling = view.order === name ? !view.falling : numeric.has(name);
    view.order = name;
    draw();
  }

  const headings = columns.map(name => html('th', {class: numeric.has(name) ? 'number' : 'text', scope: 'col'},
    html('button', {type: 'button', click: () => sortBy(name)}, headingForColumn(name))));
  const body = html('tbody');
  const more = html('button', {type: 'button', class: 'more', click: () => {
    view.unfolded = !view.unfolded;
    draw();
  }});
  const filter = html('input', {type: 'search', placeholder: 'Filter', 'aria-label': 'Filter rows', input: () => {
    view.filter = filter.value.toLowerCase();
    draw();
  }});

  function draw() {
    const kept = rows.filter(row => columns.some(name => String(row[name] ?? '').toLowerCase().includes(view.filter)));
    if (view.order) kept.sort((a, b) => compareValues(a[view.order], b[view.order]) * (view.falling ? -1 : 1));
    const shown = view.unfolded ? kept : kept.slice(0, ROWS_AT_FIRST);
    body.replaceChildren(...shown.map(row => html('tr', {}, columns.map(name => cell(row, name)))));
    headings.forEach((heading, at) =>
      heading.ariaSort = columns[at] !== view.order ? null : view.falling ? 'descending' : 'ascending');
    more.hidden = kept.length <= ROWS_AT_FIRST;
    more.textContent = view.unfolded ? 'Show fewer' : `Show ${kept.length - ROWS_AT_FIRST} more`;
  }

  draw();
  return html('div', {class: 'table'},
    html('div', {class: 'scroller'}, html('table', {}, html('thead', {}, html('tr', {}, headings)), body)),
    rows.length > ROWS_AT_FIRST && html('div', {class: 'tools'}, more, filter));
}

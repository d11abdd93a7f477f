// Numbers as people read them.

const TIME_UNITS = [['s', 1e9], ['ms', 1e6], ['µs', 1e3], ['ns', 1]];
const SIZE_UNITS = [['TiB', 2 ** 40], ['GiB', 2 ** 30], ['MiB', 2 ** 20], ['KiB', 2 ** 10], ['B', 1]];
const COUNT_UNITS = [['T', 1e12], ['G', 1e9], ['M', 1e6], ['k', 1e3], ['', 1]];

const threeDigits = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const wholeNumber = new Intl.NumberFormat('en', {maximumFractionDigits: 0});

function formatNumber(value) {
  return (Math.abs(value) >= 100 ? wholeNumber : threeDigits).format(value);
}

function formatScaled(value, units) {
  if (value === 0) return '0';
  const [name, size] = units.find(([, least]) => Math.abs(value) >= least) ?? units.at(-1);
  return `${formatNumber(value / size)} ${name}`.trim();
}

const formatNs = value => formatScaled(value, TIME_UNITS);
const formatMs = value => formatNs(value * 1e6);
const formatBytes = value => formatScaled(value, SIZE_UNITS);
const formatCount = value => Math.abs(value) < 1e6 ? formatNumber(value) : formatScaled(value, COUNT_UNITS);
const formatPercent = value => `${value.toFixed(Math.abs(value) < 0.995 && value ? 2 : 1)}%`;
const withSign = (value, format) => (value < 0 ? '−' : '+') + format(Math.abs(value));

const UNIT_FORMATS = new Map([
  ['ns', formatNs], ['nanoseconds', formatNs], ['microseconds', value => formatNs(value * 1e3)],
  ['ms', formatMs], ['milliseconds', formatMs], ['bytes', formatBytes],
  ['kHz', value => `${formatNumber(value / 1e6)} GHz`],
]);

function formatterForUnit(unit) {
  return UNIT_FORMATS.get(unit) ?? formatCount;
}

// Canned queries say by a column's name what it holds.
function formatterForColumn(name) {
  if (name.endsWith('_ms')) return formatMs;
  if (name.endsWith('_pct')) return formatPercent;
  if (name.endsWith('_bytes')) return formatBytes;
  return ['id', 'idx', 'pid', 'tid', 'cpu'].includes(name) ? String : formatNumber;
}

function headingForColumn(name) {
  return name.replace(/_(ms|bytes)$/, '').replace(/_pct$/, ' %').replaceAll('_', ' ');
}

// TOSCA's constraints. They pass a value that is not known yet, which is null.
const rank = v => v.$comparer ? [v.major, v.minor, v.fix, v.qualifier === '', v.qualifier.toLowerCase(), v.build] : [v.$number ?? v];

function order(a, b) {
  const [x, y] = [rank(a), rank(b)];
  const i = x.findIndex((part, i) => part < y[i] || part > y[i]);
  return i < 0 ? 0 : x[i] < y[i] ? -1 : 1;
}

function same(a, b) {
  if (a === null || b === null || typeof a !== 'object' || a.$string !== undefined)
    return a === b || a !== null && b !== null && typeof a === typeof b && order(a, b) === 0;
  return size(a) === size(b) && Object.keys(a).every(key => same(a[key], b[key] ?? null));
}

const size = value => typeof value === 'string' ? Array.from(value).length : Object.keys(value).length;

const checks = {
  equal: same,
  valid_values: (value, ...allowed) => allowed.some(one => same(value, one)),
  greater_than: (value, bound) => order(value, bound) > 0,
  greater_or_equal: (value, bound) => order(value, bound) >= 0,
  less_than: (value, bound) => order(value, bound) < 0,
  less_or_equal: (value, bound) => order(value, bound) <= 0,
  in_range: (value, low, high) => order(value.lower ?? value, low) >= 0 && (high === 'UNBOUNDED' || order(value.upper ?? value, high) <= 0),
  length: (value, n) => size(value) === n,
  min_length: (value, n) => size(value) >= n,
  max_length: (value, n) => size(value) <= n,
  pattern: (value, pattern) => new RegExp(`^(?:${pattern})$`).test(value.$string ?? value),
  // These two need parsers, and were checked when the Clout was written.
  schema: () => true,
  _format: () => true
};

for (const [name, check] of Object.entries(checks))
  exports[name] = (...values) => values.includes(null) || check(...values);

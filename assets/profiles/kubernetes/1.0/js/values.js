// Reads and writes plain data by dotted paths.

const isMap = value => value !== null && typeof value === 'object' && !Array.isArray(value);

exports.isMap = isMap;

exports.isInteger = value => Number.isInteger(value) || typeof value === 'bigint';

exports.isEmpty = map => !isMap(map) || Object.keys(map).length === 0;

// Gives what is inside a map whose only key is one of the wrappers, and any other value as it is.
exports.unwrap = function(value, wrappers) {
  const keys = isMap(value) ? Object.keys(value) : [];
  return keys.length === 1 && wrappers.includes(keys[0]) ? value[keys[0]] : value;
};

exports.get = function(root, path) {
  let value = root;
  for (let keys = path.split('.'), i = 0; i < keys.length && value !== undefined; i++)
    value = isMap(value) ? value[keys[i]] : undefined;
  return value === null ? undefined : value;
};

// The maps on the way are copied, not changed, because other objects may share them. Setting undefined deletes.
exports.set = function(root, path, value) {
  const keys = path.split('.');
  const last = keys.pop();
  let map = root;
  for (let i = 0; i < keys.length; i++)
    map = map[keys[i]] = { ...map[keys[i]] };
  if (value === undefined)
    delete map[last];
  else
    map[last] = value;
};

const { isMap, unwrap } = require('kubernetes.lib.values');

const wrappers = ['string', 'integer', 'float', 'boolean', 'list', 'map'];

function convert(wrapped) {
  const value = unwrap(wrapped, wrappers);
  if (Array.isArray(value))
    return value.map(convert);
  if (isMap(value))
    return Object.fromEntries(Object.keys(value).map(key => [key, convert(value[key])]));
  return value;
}

exports.convert = convert;

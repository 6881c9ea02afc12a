const { isInteger, unwrap } = require('kubernetes.lib.values');

exports.convert = function(wrapped) {
  const value = unwrap(wrapped, ['integer', 'string']);
  if (isInteger(value) || typeof value === 'string')
    return value;
  throw new Error('an integer or a string is needed here');
};

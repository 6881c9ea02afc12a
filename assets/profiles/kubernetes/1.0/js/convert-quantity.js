const { unwrap } = require('kubernetes.lib.values');

const quantity = /^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;

exports.convert = function(wrapped) {
  const value = unwrap(wrapped, ['string', 'integer', 'float']);
  if (typeof value === 'string' ? quantity.test(value) : Number.isFinite(value) || typeof value === 'bigint')
    return value;
  throw new Error('a quantity is a number with an optional suffix, such as 1, 0.5, 500m or 64Mi');
};

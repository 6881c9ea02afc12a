const { isMap, unwrap } = require('kubernetes.lib.values');
const percent = require('tosca.converter.percent');

exports.convert = function(wrapped) {
  let amount = unwrap(wrapped, ['count', 'factor']);
  if (isMap(wrapped) && wrapped.factor >= 0 && wrapped.factor <= 1)
    amount = percent.convert(amount);
  if (typeof amount === 'string' ? /^\d+%$/.test(amount) : Number.isInteger(amount) && amount >= 0)
    return amount;
  throw new Error('an amount is a count such as 1, or a percentage such as 25%');
};

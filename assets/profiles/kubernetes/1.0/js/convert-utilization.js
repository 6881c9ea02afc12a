exports.convert = function(value) {
  if (Number.isInteger(value) && value > 0)
    return value;
  if (typeof value === 'number' && value > 0 && value < 1)
    return Math.round(value * 100);
  throw new Error('a utilization is a whole percentage such as 80, or a fraction such as 0.8');
};

const { unwrap } = require('kubernetes.lib.values');

exports.convert = function(wrapped) {
  const port = unwrap(wrapped, ['port', 'name']);
  if (typeof port === 'string' || Number.isInteger(port) && port >= 1 && port <= 65535)
    return port;
  throw new Error('a port is a number from 1 to 65535, or a name such as http');
};

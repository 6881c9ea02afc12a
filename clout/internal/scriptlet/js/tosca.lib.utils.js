// Finds one's way around a TOSCA Clout.

// Says whether a vertex or an edge comes from TOSCA, and is of a kind such as NodeTemplate, Policy or Relationship.
function isTosca(entity, kind) {
  const mark = entity?.metadata?.puccini;
  return mark !== undefined && mark !== null && (kind === undefined || mark.kind === kind);
}

const targets = (vertex, kind) => vertex.edgesOut.filter(edge => isTosca(edge, kind)).map(edge => edge.target);

exports.isTosca = isTosca;

exports.isNodeTemplate = (vertex, typeName) =>
  isTosca(vertex, 'NodeTemplate') && (typeName === undefined || typeName in vertex.properties.types);

// Gives the properties of a group's members.
exports.getGroupMembers = vertex => targets(vertex, 'Member').map(member => member.properties);

// Gives the properties of the node templates that a policy targets, directly or through groups.
exports.getPolicyTargets = vertex => [...new Set([
  ...targets(vertex, 'NodeTemplateTarget').map(node => node.properties),
  ...targets(vertex, 'GroupTarget').flatMap(exports.getGroupMembers)
])];

// Gives the vertex of the node that a node is hosted on.
exports.getHost = function(vertex) {
  const hosts = types => Object.keys(types || {}).some(name => name === 'tosca::HostedOn' || types[name].metadata?.role === 'host');
  const edge = vertex.edgesOut.find(edge => isTosca(edge, 'Relationship') && hosts(edge.properties.types));
  if (!edge)
    throw new Error(`node "${vertex.properties.name}" is not hosted on another`);
  return edge.target;
};

// Gives what get_property or get_attribute would, for a custom function. The kind is "property" or "attribute".
exports.getNestedValue = function(kind, _, args) {
  if (clout.evaluate)
    return clout.evaluate('get_' + kind, Array.from(args));
  return require('calaf.lib.functions')['get_' + kind].apply(this, args);
};

// Gives the vertex that SELF, SOURCE, TARGET, HOST or a node's name means, with the "this" of a custom function.
exports.getModelableEntity = function(name) {
  const found = name === 'HOST' ? exports.getHost(this.site) : { SELF: this.site, SOURCE: this.source, TARGET: this.target }[name] ??
    Object.values(clout.vertexes).find(vertex => vertex.properties.name === name);
  if (!found)
    throw new Error(`"${name}" names nothing here`);
  return found;
};

// Arguments are always strings, so one is read by the type of the output.
function readAs(type, name, value) {
  if (typeof value !== 'string')
    return value;
  if (type === 'boolean' && (value === 'true' || value === 'false'))
    return value === 'true';
  if (type === 'integer' && /^[+-]?\d+$/.test(value))
    return Number.isSafeInteger(Number(value)) ? Number(value) : BigInt(value);
  if (type === 'float' && value.trim() !== '' && !Number.isNaN(Number(value)))
    return Number(value);
  if (['boolean', 'integer', 'float'].includes(type))
    throw new Error(`output "${name}" is of type ${type}, and cannot be "${value}"`);
  return value;
}

// Sets an output, and says whether there is one of that name.
exports.setOutputValue = function(name, value) {
  const outputs = clout.properties.tosca?.outputs;
  if (!outputs || !Object.hasOwn(outputs, name))
    return false;
  const old = outputs[name];
  const notated = ['$primitive', '$list', '$map', '$functionCall', '$meta'].some(key => old?.[key] !== undefined);
  if (notated)
    outputs[name] = { $primitive: readAs(old.$meta?.type, name, value), $meta: old.$meta };
  else
    outputs[name] = readAs({ boolean: 'boolean', number: 'float' }[typeof old], name, value);
  return true;
};

exports.addHistory = function(description) {
  clout.metadata.history = [...clout.metadata.history || [], { description }];
};

// Gives a value in a form that < and > can compare. A scalar with a unit is its number.
exports.getComparable = value => value?.$number ?? value?.$string ?? value;

exports.compare = function(a, b) {
  const [x, y] = [a, b].map(exports.getComparable);
  return x < y ? -1 : x > y ? 1 : 0;
};

exports.getLength = value => value?.$string?.length ?? value.length ?? Object.keys(value).length;

exports.deepEqual = (a, b) => util.deepEquals(a, b);

exports.isPrimitive = value => value !== Object(value);

// TOSCA's functions. A value that is not known yet is null, and so is all that is made from it.
const { isTosca, isNodeTemplate, getHost, getModelableEntity } = require('tosca.lib.utils');

const text = value => value.$string ?? String(value);
const unknown = values => values.some(value => value === null || value === undefined);
const walk = (value, path) => path.reduce((whole, step) => whole?.[step], clout.coerce(value ?? null)) ?? null;
const nodes = () => Object.values(clout.vertexes).filter(vertex => isNodeTemplate(vertex));

const find = (place, name) => getModelableEntity.call(place, name);

// Gives undefined if nothing has the name that the path starts with.
function look(vertex, sections, path) {
  const within = (entity, [name, ...rest]) => {
    const values = sections.map(section => entity?.[section]).find(values => values && name in values);
    return values && walk(values[name], rest);
  };
  let found = within(vertex.properties.capabilities?.[path[0]], path.slice(1));
  if (found === undefined)
    found = within(vertex.properties, path);
  if (found !== undefined || !vertex.edgesOut)
    return found;
  const indexed = typeof path[1] === 'number';
  const rest = path.slice(indexed ? 2 : 1);
  const edge = Array.from(vertex.edgesOut).filter(e => isTosca(e, 'Relationship') && e.properties.name === path[0])[indexed ? path[1] : 0];
  return edge && (within(edge.properties, rest) ?? within(edge.target.properties.capabilities[edge.properties.capability], rest) ??
    look(edge.target, sections, rest));
}

const getter = sections => function(name, ...path) {
  for (let vertex = find(this, name); vertex; vertex = getHost(vertex)) {
    const found = look(vertex, sections, path);
    if (found !== undefined || name !== 'HOST')
      return found ?? null;
  }
  return null;
};

exports.get_property = getter(['properties']);
exports.get_attribute = getter(['attributes', 'properties']);
exports.get_input = (name, ...path) => walk(clout.properties.tosca.inputs[name], path);
exports.get_operation_output = () => null;
exports.concat = (...parts) => unknown(parts) ? null : parts.map(text).join('');
exports.join = (list, delimiter = '') => !list || unknown([...list, delimiter]) ? null : Array.from(list, text).join(delimiter);

exports.token = (value, separators, index) => unknown([value, separators, index]) ? null :
  Array.from(separators).reduce((parts, separator) => parts.flatMap(part => part.split(separator)), [text(value)])[index] ?? null;

exports.get_artifact = function(name, artifactName, location) {
  const artifact = find(this, name).properties.artifacts[artifactName];
  if (location && location !== 'LOCAL_FILE')
    return location;
  return '$artifact' in artifact ? artifact.$artifact : artifact.sourcePath;
};

exports.get_nodes_of_type = function(type) {
  const short = name => name.replace(/^tosca\.nodes\.|^.*:/, '');
  return nodes().filter(node => Object.keys(node.properties.types).some(name => short(name) === short(type)))
    .map(node => node.properties.name).sort();
};

exports.$get_target_name = function() {
  return this.target.properties.name;
};

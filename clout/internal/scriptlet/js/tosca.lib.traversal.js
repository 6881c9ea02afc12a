// Visits and evaluates the values in the Clout.
const { isTosca } = require('tosca.lib.utils');

// Replaces the notation of every value ($primitive, $list, $map) by plain data.
// A written Clout carries this file, and Puccini, which has no coerceAll, takes two passes over the values.
exports.coerce = function() {
  if (clout.coerceAll)
    return clout.coerceAll();
  exports.traverseValues(at => clout.newCoercible(at.value, at.site, at.source, at.target));
  exports.traverseValues(at => clout.coerce(at.value));
};

// Replaces each value in a map by what traverser gives for {path, value, site, source, target}.
exports.traverseObjectValues = function(traverser, path, values, site, source, target) {
  for (const name of Object.keys(values || {}))
    values[name] = traverser({ path: [...path, name], value: values[name], site, source, target });
};

function traverseEntity(traverser, path, entity, ...place) {
  for (const section of ['properties', 'attributes', 'inputs', 'outputs'])
    exports.traverseObjectValues(traverser, [...path, section], entity[section], ...place);
  for (const section of ['capabilities', 'artifacts', 'interfaces', 'operations', 'notifications'])
    for (const [name, part] of Object.entries(entity[section] || {}))
      traverseEntity(traverser, [...path, section, name], part, ...place);
}

// Does the same for every value of the topology. The Clout may be given first, or left out.
exports.traverseValues = function(...args) {
  const traverser = args.pop();
  const root = args[0] || clout;
  traverseEntity(traverser, [], root.properties.tosca || {});
  const sections = { NodeTemplate: 'nodeTemplates', Group: 'groups', Policy: 'policies' };
  for (const vertex of Object.values(root.vertexes)) {
    const kind = Object.keys(sections).find(kind => isTosca(vertex, kind));
    if (!kind)
      continue;
    const path = [sections[kind], vertex.properties.name];
    traverseEntity(traverser, path, vertex.properties, vertex);
    for (const edge of vertex.edgesOut.filter(edge => isTosca(edge, 'Relationship')))
      traverseEntity(traverser, [...path, 'relationships', edge.properties.name], edge.properties, edge, vertex, edge.target);
  }
};

exports.hasQuirk = (...args) => (clout.properties.tosca?.metadata?.['puccini.quirks'] || '').split(',').includes(args.pop());

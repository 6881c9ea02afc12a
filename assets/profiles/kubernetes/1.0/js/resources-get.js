// Prints the Kubernetes objects of the whole topology, after the plugins have had their say.
const traversal = require('tosca.lib.traversal');
const utils = require('tosca.lib.utils');
const objects = require('kubernetes.lib.objects');

// Lists the types of an entity, its own first.
function ancestry(entity) {
  const types = entity.types || {};
  const names = Object.keys(types);
  const parents = names.map(name => types[name].parent);
  const list = [];
  for (let name = names.find(name => !parents.includes(name)); types[name]; name = types[name].parent)
    list.push({ name, metadata: types[name].metadata || {} });
  return list;
}

const nodeVertexes = () => Object.keys(clout.vertexes).filter(id => utils.isNodeTemplate(clout.vertexes[id]));

// Coercion drops the metadata of values, so this comes before it.
function ignoredProperties() {
  const ignored = [];
  for (const id of nodeVertexes()) {
    const capabilities = clout.vertexes[id].properties.capabilities;
    for (const capability of Object.keys(capabilities)) {
      const properties = capabilities[capability].properties;
      for (const property of Object.keys(properties)) {
        const metadata = properties[property]?.$meta?.metadata ?? {};
        if ((metadata['puccini.data-type:turandot.ignore'] ?? metadata['turandot.ignore']) === 'true')
          ignored.push({ id, capability, property });
      }
    }
  }
  return ignored;
}

function groupNamespace(vertex) {
  for (const edge of vertex.edgesIn) {
    const group = edge.source.properties;
    if (utils.isTosca(edge, 'Member') && ancestry(group).some(type => type.metadata['turandot.shared'] === 'namespace'))
      return group.properties.namespace;
  }
  return undefined;
}

function describe(id) {
  const vertex = clout.vertexes[id];
  const node = vertex.properties;
  return {
    id,
    name: node.name,
    metadata: Object.assign({}, ...ancestry(node).reverse().map(type => type.metadata), node.metadata),
    namespace: groupNamespace(vertex) || env.arguments.namespace,
    capabilities: Object.keys(node.capabilities).sort().map(name => {
      const capability = node.capabilities[name];
      return { name, types: ancestry(capability), properties: capability.properties, pending: capability.$pending };
    })
  };
}

clout.callAll('kubernetes.plugins.resources.pre-get', 'plugin');

const ignored = ignoredProperties();
traversal.coerce();
for (const { id, capability, property } of ignored)
  delete clout.vertexes[id].properties.capabilities[capability].properties[property];

const resources = [];
for (const node of nodeVertexes().map(describe).sort((a, b) => a.name < b.name ? -1 : 1))
  for (const capability of node.capabilities)
    if (!capability.pending)
      resources.push(...objects.ofCapability(node, capability.name));

// Objects share maps, such as their labels, and a plugin that changes one must not change the others.
const copies = util.deepCopy(resources);
clout.callAll('kubernetes.plugins.resources.get', 'plugin', copies);
transcribe.output(copies);

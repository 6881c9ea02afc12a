// Turns the capabilities of a node into Kubernetes objects.
//
// A node is {id, name, metadata, namespace, capabilities}. A capability is {name, types, properties}, with its own
// type first. A type is {name, metadata}, and its metadata holds the rules that this file follows.
const { get, set, isEmpty } = require('kubernetes.lib.values');
const selectors = require('kubernetes.lib.selectors');

const isShared = capability => capability.types.some(type => type.metadata['turandot.shared'] === 'metadata');

function sharedMetadata(node) {
  const found = node.capabilities.filter(isShared);
  if (found.length > 1)
    throw new Error(`node "${node.name}" may have one Metadata capability, but has "${found[0].name}" and "${found[1].name}"`);
  return found.length === 1 ? found[0].properties : {};
}

function objectName(node, capability, shared) {
  let postfix = capability.properties.metadataNamePostfix;
  if (postfix === undefined || postfix === null)
    postfix = node.metadata['turandot.generateNames'] === 'false' ? '' : capability.name;
  const name = shared.name || node.name;
  return postfix === '' ? name : name + '-' + postfix;
}

function objectMetadata(node, capability, shared) {
  const own = capability.properties.metadata || {};
  const metadata = Object.assign({}, shared, own);
  delete metadata.generateName;
  metadata.name = own.name || objectName(node, capability, shared);
  metadata.namespace = metadata.namespace || node.namespace;
  metadata.annotations = Object.assign({}, shared.annotations, own.annotations);
  metadata.labels = Object.assign({}, shared.labels, own.labels);
  if (isEmpty(metadata.labels))
    delete metadata.labels;
  return metadata;
}

// Calls apply with the two paths of each "from->to" rule under a key, in the order of the rules' names.
function eachRule(rules, key, apply) {
  Object.keys(rules).filter(name => name === key || name.startsWith(key + '.')).sort().forEach(name => {
    const paths = rules[name].split('->').map(path => path.trim());
    if (paths.length !== 2 || paths.includes(''))
      throw new Error(`${name} must look like "from->to", not "${rules[name]}"`);
    apply(paths[0], paths[1]);
  });
}

function rearrange(object, rules) {
  eachRule(rules, 'turandot.move', (from, to) => {
    const value = get(object, from);
    if (value !== undefined) {
      set(object, from, undefined);
      set(object, to, value);
    }
  });
  eachRule(rules, 'turandot.copy', (from, to) => {
    const value = get(object, from);
    if (value !== undefined && get(object, to) === undefined)
      set(object, to, value);
  });
  const json = rules['turandot.json'];
  const value = json && get(object, json);
  if (value !== undefined && typeof value !== 'string')
    set(object, json, JSON.stringify(value));
}

function makeObject(node, capability, type, shared) {
  const rules = type.metadata;
  const object = Object.assign({}, capability.properties);
  delete object.metadataNamePostfix;
  let clusterScoped = rules['turandot.scope'] === 'Cluster';
  if (rules['turandot.object']) {
    clusterScoped = object.clusterScoped;
    delete object.clusterScoped;
    delete object.fields;
    for (const [name, value] of Object.entries(capability.properties.fields || {})) {
      if (name === 'metadata' || Object.hasOwn(object, name))
        throw new Error(`capability "${capability.name}" must give "${name}" as a property, and not in its fields`);
      object[name] = value;
    }
  } else {
    object.apiVersion = rules['turandot.apiVersion'];
    object.kind = rules['turandot.kind'] || type.name.split('::').pop();
  }
  object.metadata = objectMetadata(node, capability, shared);
  if (clusterScoped || !object.metadata.namespace)
    delete object.metadata.namespace;

  rearrange(object, rules);
  selectors.link(object, rules, node, shared);

  // These come last, so that no rule can copy them into a pod template.
  object.metadata = {
    ...object.metadata,
    annotations: {
      ...object.metadata.annotations,
      'clout.puccini.cloud/vertex': node.id,
      'clout.puccini.cloud/capability': capability.name
    }
  };
  return object;
}

// Gives the objects of one capability: one for each type in its ancestry that asks for one.
exports.ofCapability = function(node, name) {
  const capability = node.capabilities.find(capability => capability.name === name);
  return capability.types
    .filter(type => type.metadata['turandot.apiVersion'] || type.metadata['turandot.object'])
    .map(type => makeObject(node, capability, type, sharedMetadata(node)));
};

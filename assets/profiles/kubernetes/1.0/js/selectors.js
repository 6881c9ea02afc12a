// Ties a node's workloads and Services to its pods, by labels.
//
// Only what the template says goes into a pod's metadata, so an edit elsewhere restarts no pod.
const { get, set, isEmpty } = require('kubernetes.lib.values');

const fallbackLabel = 'turandot.puccini.cloud/workload';

// A label's value holds at most 63 of a few characters. A hash keeps the values of other names distinct.
function labelValue(name) {
  if (/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/.test(name))
    return name;
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++)
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193) >>> 0;
  return name.replace(/[^A-Za-z0-9]/g, '').slice(0, 55) + hash.toString(16);
}

// A LabelSelector counts as written when it has only matchExpressions.
const writtenSelector = (object, rules) => get(object, rules['turandot.selector'].replace('.matchLabels', ''));

function someKind(node, test) {
  return node.capabilities.some(capability => capability.types.some(type => test(type.metadata, capability)));
}

function wantsSelector(rules, capability) {
  return rules['turandot.selector'] && !rules['turandot.pods'] &&
    writtenSelector(capability.properties, rules) === undefined &&
    get(capability.properties, 'spec.type') !== 'ExternalName';
}

function linkService(object, rules, labels, node, fallback) {
  const path = rules['turandot.selector'];
  if (!wantsSelector(rules, { properties: object })) {
    if (isEmpty(get(object, path)))
      set(object, path, undefined);
  } else if (labels || someKind(node, other => other['turandot.pods'])) {
    set(object, path, labels || fallback());
  }
}

function linkWorkload(object, rules, labels, node, fallback, shared) {
  const pods = rules['turandot.pods'];
  const selects = rules['turandot.selector'] && writtenSelector(object, rules) === undefined;
  if (!labels && (selects || someKind(node, wantsSelector)))
    labels = fallback();

  const own = get(object, pods) || {};
  const written = rules['turandot.selector'] && get(object, rules['turandot.selector']);
  const podLabels = Object.assign({}, labels, written, own.labels);
  const annotations = Object.assign({}, shared.annotations, own.annotations);
  if (!isEmpty(podLabels))
    set(object, pods + '.labels', podLabels);
  if (!isEmpty(annotations))
    set(object, pods + '.annotations', annotations);
  if (selects) {
    const selector = {};
    Object.keys(labels).forEach(key => selector[key] = podLabels[key]);
    set(object, rules['turandot.selector'], selector);
  }
}

// rules is the metadata of the object's type, and shared the properties of the node's Metadata.
exports.link = function(object, rules, node, shared) {
  const labels = isEmpty(shared.labels) ? undefined : shared.labels;
  const fallback = () => ({ [fallbackLabel]: labelValue(shared.name || node.name) });
  if (rules['turandot.pods'])
    linkWorkload(object, rules, labels, node, fallback, shared);
  else if (rules['turandot.selector'])
    linkService(object, rules, labels, node, fallback);
};

// What the page says in words about Services, templates and nodes.
import {el} from './dom.js';

const states = ['Failed', 'Rejected', 'Accepted', 'Achieved'];
const stateClass = state => states.includes(state) ? state : '';

const section = (title, items, build) => items?.length > 0 && [el('h3', title), build(items)];
const list = row => items => el('ul', items.map(item => el('li', row(item))));
const values = items => el('dl', items.map(({name, text}) => [el('dt', name), el('dd', text)]));
const dotted = (state, ...words) => el(`span.dot.${stateClass(state)}`, words);
const shortDigest = digest => digest?.slice(0, 'sha256:'.length + 12);

export const pill = (state, words) => words && el(`span.pill.${stateClass(state)}`, words);

function time(text) {
  const date = new Date(text);
  const today = date.toDateString() === new Date().toDateString();
  const element = el('time', today ? date.toLocaleTimeString() : date.toLocaleString([], {dateStyle: 'medium', timeStyle: 'short'}));
  element.dateTime = text;
  return element;
}

// grouped puts values under the path that they share.
function grouped(items) {
  const groups = new Map([['', []]]);
  for (const {name, text} of items) {
    const cut = name.lastIndexOf('.');
    const path = name.slice(0, Math.max(cut, 0));
    groups.set(path, [...groups.get(path) ?? [], {name: name.slice(cut + 1), text}]);
  }
  return [...groups].map(([path, members]) => members.length > 0 && [path && el('h4', path), values(members)]);
}

const events = list(event => [
  time(event.time), dotted(event.warning ? 'Failed' : '', event.reason), el('small', `${event.object}: ${event.message}`),
]);

export function serviceLink(service, current) {
  const key = `${service.namespace}/${service.name}`;
  const link = el('a', el(`b.dot.${stateClass(service.state)}`, service.name), el('small', `${service.reason} · ${service.namespace}`));
  link.href = `#${key}`;
  link.title = service.name;
  if (key === current) link.setAttribute('aria-current', 'page');
  return el('li', link);
}

export function tally(nodes) {
  return [
    el('span', nodes.length === 1 ? '1 node' : `${nodes.length} nodes`),
    states.map(state => {
      const count = nodes.filter(node => node.state === state).length;
      return count > 0 && dotted(state, `${count} ${state}`);
    }),
  ];
}

export function problem({file, line, column, message, source, warning}) {
  const place = [file, line, column].filter(Boolean).join(':');
  const caret = column > 0 ? `\n${[...source ?? ''].slice(0, column - 1).join('').replace(/[^\t]/gu, ' ')}^` : '';
  return el(warning ? 'div.Accepted' : 'div.Failed', place && el('b', place), message, source && el('pre', source + caret));
}

export function overview({view, detail}) {
  const facts = [['Mode', view.mode], ['Source', view.source?.replace(`:${view.digest}`, '')], ['Digest', shortDigest(view.digest)]]
    .filter(([, text]) => text).map(([name, text]) => ({name, text}));
  return [
    section(view.namespace ? 'Service' : 'Template', facts, values),
    section('Inputs', view.inputs, values),
    section('Outputs', view.outputs, values),
    section('History', view.history, list(revision => [
      time(revision.time), `Revision ${revision.revision}`, el('small', shortDigest(revision.digest)),
    ])),
    section('Events', detail?.events, events),
  ];
}

export function nodeDetails({node, detail}) {
  return [
    el('h2', node.name),
    el('small', [node.type, `on ${node.site}`].filter(Boolean).join(' · ')),
    (node.state || node.message) && el('p.message', pill(node.state, node.state), node.message),
    section('Waits for', detail?.waitsFor, list(what => dotted('Accepted', what))),
    section('Objects', detail?.objects ?? node.objects, list(object => [
      dotted(object.state, el('span.soft', `${object.kind} `), object.name),
      (object.message || object.pending) && el('small', object.message || 'Pending'),
    ])),
    section('Events', detail?.events, events),
    section('Attributes', detail?.attributes, grouped),
    section('Not shown', detail?.notes, list(note => el('small', note))),
  ];
}

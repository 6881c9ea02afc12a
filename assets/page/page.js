// The page's state, and the loops that keep it current.
import {Canvas, legendEntry} from './canvas.js';
import {byId, el, fill} from './dom.js';
import {nodeDetails, overview, pill, problem, serviceLink, tally} from './panels.js';

const state = {index: null, service: '', view: null, serviceDetail: null, selected: '', nodeDetail: null};
const canvas = new Canvas(select);
const failures = new Map();

// follow asks for a URL again and again, more slowly if the answers are slow, and not at all while the tab is hidden.
// It returns a function that drops the question in flight and asks at once.
function follow(url, period, receive) {
  let timer, flight;
  async function ask() {
    clearTimeout(timer);
    flight?.abort();
    const {signal} = flight = new AbortController();
    const started = performance.now();
    failures.set(url, await load(url(), signal, receive));
    if (signal.aborted) return;
    const failure = [...failures.values()].find(Boolean);
    byId('offline').hidden = !failure;
    fill(byId('offline'), failure ?? '', words => words);
    if (!document.hidden) timer = setTimeout(ask, Math.min(10000, Math.max(period, 2 * (performance.now() - started))));
  }
  document.addEventListener('visibilitychange', () => document.hidden || ask());
  return ask;
}

// load returns what went wrong, if anything.
async function load(address, signal, receive) {
  if (!address) return '';
  let answer;
  try {
    const response = await fetch(address, {signal});
    if (!response.ok) return await response.text();
    answer = await response.json();
  } catch {
    return signal.aborted ? '' : 'Calaf does not answer, so this is the last that was seen. The page goes on when it is back.';
  }
  receive(answer);
  render();
  return '';
}

const viewURL = (path, more) => (state.index?.preview || state.service) && `api/${path}?${new URLSearchParams({service: state.service, ...more})}`;

const askIndex = follow(() => 'api/index', 2000, index => {
  const first = !state.index;
  state.index = index;
  const top = index.services?.find(service => !service.substitute) ?? index.services?.[0];
  if (!location.hash && top) history.replaceState(null, '', `#${top.namespace}/${top.name}`);
  if (first || location.hash.slice(1) !== state.service) navigate();
  if (!index.preview && !state.service) canvas.say('There are no Services yet. Deploy one with “calaf service deploy”, and it appears here.');
});
const askView = follow(() => viewURL('view'), 700, view => {
  state.view = view;
  if (view.svg) canvas.show(view.svg, view.stale);
  else canvas.say(view.empty);
});
const askService = follow(() => state.service && viewURL('detail'), 3000, detail => { state.serviceDetail = detail; });
const askNode = follow(() => state.selected && viewURL('detail', {node: state.selected}), 2000, detail => { state.nodeDetail = detail; });

function navigate() {
  Object.assign(state, {service: location.hash.slice(1), view: null, serviceDetail: null});
  byId('find').value = '';
  canvas.say('Loading…');
  select('');
  askView();
  askService();
}

function select(id) {
  Object.assign(state, {selected: id, nodeDetail: null});
  askNode();
  render();
  if (id) document.querySelector('aside').scrollTop = 0;
}

// matches gives the IDs of the nodes that the search finds, the closest first, or null if there is no search.
function matches() {
  const wanted = byId('find').value.trim().toLowerCase();
  if (!wanted) return null;
  const text = node => [node.name, node.type, node.site, node.state, ...(node.objects ?? []).map(object => object.name)].join('\n').toLowerCase();
  const exact = node => node.name.toLowerCase() === wanted;
  return new Set((state.view?.nodes ?? []).filter(node => text(node).includes(wanted)).sort((a, b) => exact(b) - exact(a)).map(node => node.id));
}

function render() {
  const index = state.index ?? {}, view = state.view ?? {}, nodes = view.nodes ?? [];
  document.body.classList.toggle('preview', Boolean(index.preview));
  document.title = view.name ? `${view.name} · Calaf` : 'Calaf';
  fill(byId('place'), index.place ?? '', words => words);
  renderServices(index.services ?? []);

  fill(byId('name'), view.name ?? '', words => words);
  fill(byId('standing'), [view.state, view.reason, view.message], () => [pill(view.state, view.reason), view.message]);
  fill(byId('notes'), [view.problems, view.notes], () => [view.problems?.map(problem), view.notes?.map(note => el('p', note))]);
  fill(byId('tally'), nodes.map(node => node.state), () => nodes.length > 0 && tally(nodes));
  fill(byId('legend'), view.legend ?? [], entries => entries.map(legendEntry));
  fill(byId('overview'), {view: {...view, svg: '', nodes: null}, detail: state.serviceDetail}, overview);

  const node = nodes.find(node => node.id === state.selected);
  byId('node').hidden = !node;
  if (node) fill(byId('node-body'), {node, detail: state.nodeDetail}, nodeDetails);
  canvas.mark(node?.id ?? '', matches());
}

function renderServices(services) {
  const wanted = byId('filter').value.trim().toLowerCase();
  const listed = services.filter(service => `${service.namespace}/${service.name} ${service.reason}`.toLowerCase().includes(wanted));
  const list = byId('services');
  const focused = list.contains(document.activeElement) && document.activeElement.hash;
  fill(list, [listed, state.service], () => listed.map(service => serviceLink(service, state.service)));
  if (focused) [...list.querySelectorAll('a')].find(link => link.hash === focused)?.focus({preventScroll: true});
}

function closeNode() {
  if (byId('node').contains(document.activeElement)) byId('canvas').querySelector('[aria-pressed="true"]')?.focus();
  select('');
}

const shortcuts = {
  '/': () => { byId('find').focus(); byId('find').select(); },
  '+': () => canvas.zoom(1.25),
  '=': () => canvas.zoom(1.25),
  '-': () => canvas.zoom(0.8),
  '0': () => canvas.fit(0),
  'Escape': closeNode,
};
document.addEventListener('keydown', event => {
  if (event.target.matches('input') || event.ctrlKey || event.metaKey || event.altKey || !shortcuts[event.key]) return;
  event.preventDefault();
  shortcuts[event.key]();
});
byId('find').addEventListener('keydown', event => {
  const found = [...matches() ?? []];
  if (event.key !== 'Enter' || found.length === 0) return;
  event.preventDefault();
  select(found[(found.indexOf(state.selected) + 1) % found.length]);
  canvas.reveal(state.selected);
});
byId('find').addEventListener('input', render);
byId('filter').addEventListener('input', render);
byId('larger').addEventListener('click', shortcuts['+']);
byId('smaller').addEventListener('click', shortcuts['-']);
byId('fit').addEventListener('click', shortcuts['0']);
byId('close').addEventListener('click', closeNode);
window.addEventListener('hashchange', navigate);
askIndex();

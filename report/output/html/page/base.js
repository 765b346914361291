/* What every part needs: the data, elements, and amounts as text. Names only ever become text. */
'use strict';

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

const COLORS = {
	blue: '#4c86e8', orange: '#f0953a', teal: '#2fb5a3', red: '#e5564f', purple: '#9d72e0',
	yellow: '#e6c23c', green: '#62b550', pink: '#e879b6', sky: '#6cc3ea', brown: '#b07d56',
	olive: '#a5b53c', indigo: '#6466c9',
};
const PALETTE = Object.values(COLORS);
const GREY = '#8b93a1';
const SLATE = '#a9b8d0';
const TIME_UNITS = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs'], [1, 'ns']];

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const sum = numbers => numbers.reduce((total, each) => total + each, 0);

/* element('td.text', 'a name', child): a tag with classes, and its children. */
function element(kind, ...children) {
	const [tag, ...classes] = kind.split('.');
	const node = document.createElement(tag);

	node.classList.add(...classes);
	node.append(...children);
	return node;
}

function button(text, onclick) {
	return Object.assign(element('button', text), { onclick });
}

function swatch(color, text) {
	const patch = element('i.swatch');

	patch.style.background = color;
	return element('span', patch, text);
}

function formatCount(count) {
	return count.toLocaleString('en-US');
}

function formatNumber(number) {
	return Math.abs(number) < 100 ? String(Number(number.toPrecision(3))) : number.toFixed(0);
}

function formatShare(share) {
	return `${(100 * share).toFixed(1)}%`;
}

function counted(count, noun) {
	return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

function unitOf(ns) {
	return TIME_UNITS.find(([size]) => ns >= size) || [1, 'ns'];
}

function formatLength(ns) {
	const [size, unit] = unitOf(ns);

	return ns ? `${formatNumber(ns / size)} ${unit}` : '0';
}

/* With the digits that tell moments @step apart, in the unit that suits @largest. */
function formatMoment(ns, step = 1, largest = ns) {
	const [size, unit] = unitOf(largest);
	const digits = clamp(Math.ceil(Math.log10(size / step) - 1e-9), 0, Math.log10(size));

	return `${(ns / size).toFixed(digits)} ${unit}`;
}

/* A table's rows as objects, by the keys of its columns. */
function recordsOf(key) {
	const table = data.tables.find(each => each.key === key);

	return table.rows.map(row =>
		Object.fromEntries(table.columns.map((column, i) => [column.key, row[i]])));
}

function showTooltip(event, lines) {
	const tip = byId('tooltip');
	const room = document.documentElement;

	tip.hidden = !lines;
	if (!lines)
		return;
	tip.replaceChildren(...lines.map(line => line instanceof Node ? line : element('div', line)));
	tip.style.left = '0';
	tip.style.left = `${clamp(event.clientX + 14, 0, room.clientWidth - tip.offsetWidth - 8)}px`;
	tip.style.top = `${event.clientY + tip.offsetHeight + 24 < room.clientHeight
		? event.clientY + 18 : event.clientY - tip.offsetHeight - 10}px`;
}

/* @linesAt is given the pointer's event, and may yield nothing. */
function addTooltip(node, linesAt) {
	node.addEventListener('pointermove', event => showTooltip(event, linesAt(event)));
	node.addEventListener('pointerleave', event => showTooltip(event, null));
}

/* The rows, the views with their pieces, and the arrows, as piece.c and arrows.c encode them. */

const SURE_DIGITS = 14; /* of a number that was summed up in a double */
const OWNER_TYPE = 6400101; /* of the view that says whose a CPU is */
const RAMP = data.ramp.map(cssColor);

class Reader {
	constructor(base64) {
		this.bytes = atob(base64);
		this.at = 0;
	}

	get done() {
		return this.at >= this.bytes.length;
	}

	/* The lowest bit of the next number, which a double would lose if the number is large. */
	get odd() {
		return this.bytes.charCodeAt(this.at) & 1;
	}

	number(dropped = 0) {
		let byte = this.bytes.charCodeAt(this.at++);
		let number = (byte & 127) >> dropped;

		for (let scale = 128 >> dropped; byte & 128; scale *= 128) {
			byte = this.bytes.charCodeAt(this.at++);
			number += (byte & 127) * scale;
		}
		return number;
	}

	signed() {
		return this.odd ? -this.number(1) - 1 : this.number(1);
	}

	list(read) {
		return Array.from({ length: this.number() }, read);
	}

	mix() {
		return {
			changes: this.number(), low: this.signed(), high: this.signed(),
			shares: this.list(() => ({ value: this.signed(), ns: this.number(), count: this.number() })),
		};
	}

	/* A piece lasts until the next begins. One of several changes has `merged`, and their mean as its value. */
	series() {
		let begin = 0;
		const pieces = this.list(() => {
			const odd = this.odd;

			begin += this.number(1);
			return { begin, end: data.duration, value: this.signed(), merged: odd ? this.mix() : null };
		});

		for (let i = 1; i < pieces.length; i++)
			pieces[i - 1].end = pieces[i].begin;
		return pieces;
	}

	arrows() {
		const all = [];

		while (!this.done) {
			const begin = this.number();

			all.push({ begin, end: begin + this.number(), from: this.number(), to: this.number(), tag: this.number() });
		}
		return all;
	}
}

class View {
	constructor({ pieces, labels, ...description }) {
		Object.assign(this, description);
		this.labels = new Map(labels.map(([value, rgb, text]) => [value, { color: cssColor(rgb), text }]));
		this.rows = new Map();
		this.low = this.high = 0;
		for (const reader = new Reader(pieces); !reader.done;)
			this.rows.set(reader.number(), reader.series());
		for (const series of this.rows.values()) {
			for (const { value, merged } of series) {
				this.low = Math.min(this.low, merged ? merged.low : value);
				this.high = Math.max(this.high, merged ? merged.high : value);
			}
		}
	}

	series(row) {
		return this.rows.get(row) || [];
	}

	/* Where an amount lies between the least and the most, from 0 to 1. */
	level(value) {
		return (value - this.low) / (this.high - this.low || 1);
	}

	color(value) {
		const label = this.labels.get(value);

		if (this.quantity)
			return RAMP[1 + Math.round((RAMP.length - 3) * this.level(value))];
		return label ? label.color : PALETTE[Math.abs(value) % PALETTE.length];
	}

	text(value) {
		if (this.labels.has(value))
			return this.labels.get(value).text;
		if (this.named)
			return `Value ${value}, whose name is left out`;
		if (!Number.isSafeInteger(value))
			return `≈ ${(value / 10 ** this.decimals).toPrecision(SURE_DIGITS)}`;
		return (value / 10 ** this.decimals).toFixed(this.decimals);
	}
}

/* The index of the last piece that begins by @time, or -1. */
function indexAt(series, time) {
	let low = 0, high = series.length;

	while (low < high) {
		const middle = (low + high) >> 1;

		if (series[middle].begin <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low - 1;
}

const states = new View({ type: 0, title: 'State', ...data.states });
const views = [states, ...data.views.map(view => new View(view))];
const arrows = new Reader(data.arrows).arrows();
const rows = data.rows.map(([application, name]) =>
	({ application, name, shortName: application ? name : name.replace(/ \([^(]*\)$/, '') }));

/* What the timeline can mark: the slowest instances, and an example of each finding that has one. */
const slowest = recordsOf('slowest').map((slow, i) => ({
	...slow,
	row: data.slowRows[i],
	key: String(slow.instance),
	title: `#${slow.instance} ${slow.name}`,
	caption: `#${slow.instance} ${slow.name} on ${slow.thread} took ${formatLength(slow.duration_ns)}, ` +
		`against a median of ${formatLength(slow.median_ns)}${slow.cause_text ? `: ${slow.cause_text}` : ''}`,
}));
const examples = recordsOf('findings').map((finding, i) => finding.duration_ns && (
	slowest.find(slow => finding.kind === 'slow_instance' && slow.begin_ns === finding.begin_ns &&
		slow.duration_ns === finding.duration_ns) || {
		...finding,
		row: data.exampleRows[i],
		key: `finding${i + 1}`,
		caption: `An example: ${formatLength(finding.duration_ns)} on ${finding.thread}`,
	}));

/* For the tables' names. Of two views with one name, the first is the more telling. */
const rowsByName = new Map(rows.flatMap((row, i) => [[row.name, i], [row.shortName, i]]));
const byName = some => new Map(some.reverse().flatMap(view =>
	[...view.labels].filter(([value]) => value).map(([value, { text }]) => [text, { view, value }])));
const valuesByName = byName(views.slice(1).filter(view => view.type !== OWNER_TYPE));
const ownersByName = byName(views.filter(view => view.type === OWNER_TYPE));

/* The views and their pieces, as html_digest.c encodes them. */

const GOLDEN_ANGLE = 137.5;
const SURE_DIGITS = 14; /* of a number that was summed up in a double */
const STATE_COLORS = {
	Running: COLORS.blue, Runnable: COLORS.yellow, Blocked: SLATE, Uninterruptible: COLORS.purple,
	Unknown: GREY,
};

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

	/* A piece lasts until the next begins. One of several changes has `merged`. */
	series() {
		let begin = 0;
		const pieces = Array.from({ length: this.number() }, () => {
			const odd = this.odd;

			begin += this.number(1);
			return { begin, end: data.duration, value: this.signed(), merged: odd ? {
				changes: this.number(), held: this.number(), busy: this.number(),
				low: this.signed(), high: this.signed(),
			} : null };
		});

		for (let i = 1; i < pieces.length; i++)
			pieces[i - 1].end = pieces[i].begin;
		return pieces;
	}
}

class View {
	constructor({ pieces, labels, ...description }) {
		Object.assign(this, description);
		this.labels = new Map(labels.map(([value, color, text]) => [value, { color, text }]));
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

	/* Where an amount lies between the least and the most, from 0 to 1. */
	level(value) {
		return (value - this.low) / (this.high - this.low || 1);
	}

	color(value) {
		const label = this.labels.get(value);

		if (this.quantity)
			return `hsl(${Math.round(215 - 190 * this.level(value))} 68% 54%)`;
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

/* Colours are dealt in turn, and then paler, so that a view's first values look like no others. */
function colored(labels) {
	let dealt = 0;

	return labels.map(([value, rgb, text]) => {
		if (rgb)
			return [value, `#${rgb.toString(16).padStart(6, '0')}`, text];
		if (!value || /^unknown$/i.test(text))
			return [value, GREY, text];
		return [value, PALETTE[dealt++] || `hsl(${Math.round(dealt * GOLDEN_ANGLE) % 360} 45% 72%)`, text];
	});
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

const states = new View({
	type: 0, title: 'State', pieces: data.states.pieces,
	labels: data.states.labels.map((text, value) => [value, STATE_COLORS[text] || 'transparent', text]),
});
const views = [states, ...data.views.map(view => new View({ ...view, labels: colored(view.labels) }))];
const slowest = recordsOf('slowest').map((slow, i) => ({ ...slow, row: data.slowRows[i] }));

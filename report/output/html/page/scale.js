/* Between times and places on a canvas, and the two rulers above the panels. */

const TICK_ROOM = 100; /* pixels */
const SCROLLBAR_ROOM = 12;

class Scale {
	constructor(from, to, canvasWidth) {
		this.from = from;
		this.to = to;
		this.left = Math.round(Math.min(180, canvasWidth / 4));
		this.width = Math.max(canvasWidth - this.left - SCROLLBAR_ROOM, 1);
		this.right = this.left + this.width;
		this.perPixel = (to - from) / this.width;
	}

	/* The place of a time, which may be out of sight. */
	at(time) {
		return this.left + (time - this.from) / this.perPixel;
	}

	within(time) {
		return this.at(clamp(time, this.from, this.to));
	}

	shows(time) {
		return time !== null && time >= this.from && time <= this.to;
	}

	timeAt(x) {
		return this.from + (x - this.left) * this.perPixel;
	}

	/* The times from which and up to which a pixel reaches, with @reach more on each side. */
	pixelAt(x, reach = 0) {
		return [this.timeAt(Math.floor(x) - reach), this.timeAt(Math.floor(x) + 1 + reach)];
	}

	box(one, other, top, height) {
		const [left, right] = [Math.min(one, other), Math.max(one, other)].map(time => this.within(time));

		return [left, top, Math.max(right - left, 2), height];
	}
}

function drawOverview(whole, inSight) {
	const { pen, height, theme } = surfaceOf(byId('overview'));
	let begin = 0;

	pen.fillStyle = theme('faint');
	pen.fillText(shortened(pen, 'Whole trace', whole.left - 10), 0, height / 2);
	fill(pen, theme('lane'), whole.box(0, data.duration, 0, height));
	for (const [end, grain] of data.grains) {
		if (grain)
			fill(pen, hatching, [whole.within(begin), 0, (end - begin) / whole.perPixel, height]);
		begin = end;
	}
	fill(pen, theme('accent'), whole.box(inSight.from, inSight.to, 0, height), 0.2);
	for (const slow of slowest.slice(0, 20))
		fill(pen, COLORS.red, whole.box(slow.begin_ns, slow.begin_ns + slow.duration_ns, height - 7, 4), 0.7);
	pen.strokeStyle = theme('accent');
	pen.strokeRect(...whole.box(inSight.from, inSight.to, 0.5, height - 1));
}

function drawAxis(scale) {
	const { pen, width, height, theme } = surfaceOf(byId('axis'));
	const least = Math.max(TICK_ROOM * scale.perPixel, 1);
	const step = [1, 2, 5, 10].map(digit => digit * 10 ** Math.floor(Math.log10(least))).find(each => each >= least);

	for (let time = Math.ceil(scale.from / step) * step; time <= scale.to; time += step) {
		const [x, text] = [Math.floor(scale.within(time)), formatMoment(time, step, scale.to)];

		fill(pen, theme('faint'), [x, height - 14, 1, 14], 0.6);
		if (x + pen.measureText(text).width + 5 < width)
			pen.fillText(text, x + 5, height - 9);
	}
}

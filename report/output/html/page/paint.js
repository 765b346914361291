/* Painting one row of one view. */

const FONT = '11px Inter, system-ui, sans-serif';
const FAINTEST = 0.3; /* so that the briefest value still shows */
const SHADES = 10;
const HATCH_STEP = 6;

/* A canvas, cleared, that is drawn on in CSS pixels and in the page's colours. */
function surfaceOf(canvas) {
	const style = getComputedStyle(canvas);
	const pen = canvas.getContext('2d');
	const [width, height] = [canvas.clientWidth, canvas.clientHeight];

	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.font = FONT;
	pen.textBaseline = 'middle';
	return { pen, width, height, theme: name => style.getPropertyValue(`--${name}`) };
}

function fill(pen, color, box, alpha = 1) {
	pen.globalAlpha = alpha;
	pen.fillStyle = color;
	pen.fillRect(...box);
	pen.globalAlpha = 1;
}

const hatching = (() => {
	const tile = Object.assign(element('canvas'), { width: HATCH_STEP, height: HATCH_STEP });
	const pen = tile.getContext('2d');

	for (let i = 0; i < HATCH_STEP; i++) {
		fill(pen, '#000', [i, HATCH_STEP - 1 - i, 1, 1], 0.35);
		fill(pen, '#fff', [(i + 1) % HATCH_STEP, HATCH_STEP - 1 - i, 1, 1], 0.35);
	}
	return pen.createPattern(tile, 'repeat');
})();

/* The middle gives way, since names that begin alike tend to end in a number. */
function shortened(pen, text, room) {
	let result = text;

	for (let keep = Math.min(text.length, room / 4) >> 1; pen.measureText(result).width > room; keep--) {
		if (keep < 2)
			return '';
		result = `${text.slice(0, keep)}…${text.slice(-keep)}`;
	}
	return result;
}

/* Paints series on a scale, and notes what it met: time or count by value, and any merging. */
class Painter {
	constructor(pen, scale, view) {
		Object.assign(this, { pen, scale, view, seen: new Map(), votes: new Map(), merged: false });
	}

	row(row, top, height) {
		const series = this.view.rows.get(row) || [];
		const first = Math.max(indexAt(series, this.scale.from - 1), 0);
		const last = indexAt(series, this.scale.to);

		Object.assign(this, { top, height, pixel: null, bars: [], overlays: [] });
		for (let i = first; i <= last; i++) {
			this.merged = this.merged || Boolean(series[i].merged);
			if (this.view.points)
				this.point(series[i]);
			else if (series[i].value)
				this.stretch(series[i]);
		}
		this.flush();
		this.paint();
	}

	note(value, amount) {
		if (!this.view.quantity)
			this.seen.set(value, (this.seen.get(value) || 0) + amount);
	}

	/* Neighbours that look alike are painted as one, since painting is what takes the time. */
	bar(value, x, width, opacity) {
		const alpha = Math.round(opacity * SHADES) / SHADES;
		const last = this.bars[this.bars.length - 1];

		if (last && last.value === value && last.alpha === alpha && last.x + last.width === x)
			last.width += width;
		else
			this.bars.push({ value, x, width, alpha });
	}

	hatch(x, width) {
		if (width > HATCH_STEP)
			this.overlays.push(() => fill(this.pen, hatching, [x, this.top, width, this.height]));
	}

	/* The top of a bar and its height. An amount's reaches up or down from where 0 is. */
	extent(value) {
		const { view, top, height } = this;

		if (!view.quantity)
			return [top, height];

		const [upper, lower] = [Math.max(value, 0), Math.min(value, 0)]
			.map(end => Math.round((height - 2) * view.level(end)));

		return [top + height - 2 - upper, 2 + upper - lower];
	}

	paint() {
		for (const { value, x, width, alpha } of this.bars) {
			const [y, tall] = this.extent(value);

			fill(this.pen, this.view.color(value), [x, y, width, tall], alpha);
		}
		this.overlays.forEach(overlay => overlay());
	}

	/* All that is narrower than a pixel votes for that pixel's colour. */
	vote(x, value, weight, cover) {
		if (this.pixel && this.pixel.x !== x)
			this.flush();

		const votes = (this.votes.get(value) || 0) + weight;

		this.pixel = this.pixel || { x, cover: 0, value, most: 0 };
		this.pixel.cover += cover;
		this.votes.set(value, votes);
		if (votes > this.pixel.most)
			Object.assign(this.pixel, { value, most: votes });
	}

	flush() {
		if (!this.pixel)
			return;
		this.bar(this.pixel.value, this.pixel.x, this.view.points ? 2 : 1,
			clamp(this.pixel.cover, FAINTEST, 1));
		this.pixel = null;
		this.votes.clear();
	}

	/* A share of the way from @left to @right, cut at the edges of pixels. */
	spread(value, left, right, share) {
		const [first, last] = [Math.floor(left), Math.floor(right)];
		const part = (x, width) => width > 0 && this.vote(x, value, width * share, width * share);

		part(first, Math.min(right, first + 1) - left);
		if (last > first + 1)
			this.bar(value, first + 1, last - first - 1, Math.max(share, FAINTEST));
		if (last > first)
			part(last, right - last);
	}

	stretch({ begin, end, value, merged }) {
		const [left, right] = [this.scale.within(begin), this.scale.within(end)];
		const share = merged ? merged.busy / (end - begin || 1) : 1;

		if (right <= left)
			return;
		this.note(value, (right - left) * share);
		this.spread(value, left, right, share);
		if (merged)
			this.hatch(left, right - left);
		else if (right - left > 36 && this.height > 12 && !this.view.quantity)
			this.overlays.push(() => this.caption(value, left, right - left));
	}

	caption(value, x, width) {
		const text = this.view.text(value);

		if (this.view.color(value) === 'transparent' || this.pen.measureText(text).width > width - 8)
			return;
		this.pen.fillStyle = '#0b1020';
		this.pen.fillText(text, x + 5, this.top + this.height / 2 + 0.5);
	}

	point({ begin, end, value, merged }) {
		const left = this.scale.within(begin);
		const width = merged ? this.scale.within(end) - left : 0;

		if (begin < this.scale.from && !width)
			return;
		this.note(value, merged ? merged.changes : 1);
		if (width > 2) {
			this.bar(value, left, width, 0.6);
			this.hatch(left, width);
		} else {
			this.vote(Math.floor(left), value, 1, 1);
		}
	}
}

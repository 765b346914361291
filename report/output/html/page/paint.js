/* Painting the rows of one view. */

const FONT = '11px Inter, system-ui, sans-serif';
const FAINT = 0.3;
const DIMMED = 0.15;
const SHADES = 10;
const HATCH_STEP = 6;
const CAPTION_WIDTH = 36;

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
		fill(pen, '#000', [i, HATCH_STEP - 1 - i, 1, 1], 0.2);
		fill(pen, '#fff', [(i + 1) % HATCH_STEP, HATCH_STEP - 1 - i, 1, 1], 0.2);
	}
	return pen.createPattern(tile, 'repeat');
})();

/* Black or white, whichever is legible on a colour. */
function inkOn(color) {
	const [red, green, blue] = [1, 3, 5].map(at => parseInt(color.slice(at, at + 2), 16));

	return 0.3 * red + 0.59 * green + 0.11 * blue < 120 ? '#fff' : '#0b1020';
}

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

/*
 * Paints a view's rows on a scale. A pixel's column is stacked from all that is in its time, each
 * value as tall as its share. Rectangles are gathered by colour, since painting takes the time.
 */
class Painter {
	/* If @picked is a value, it alone has its full colour, and fills each pixel that it is in. */
	constructor(pen, scale, view, picked = null) {
		Object.assign(this, { pen, scale, view, picked, paths: new Map(), overlays: [], merged: false });
	}

	row(row, top, height) {
		const { scale, view } = this;

		Object.assign(this, { top, height });
		for (let x = scale.left, width; x < scale.right; x += width) {
			const tally = new Tally(view).add(row, ...scale.pixelAt(x));

			width = Math.max(Math.floor(scale.within(tally.alikeUntil)) - x, 1);
			this.merged = this.merged || tally.isMerged;
			if (view.quantity)
				this.amount(tally, x, width);
			else
				this.stack(tally, x, width);
			this.decorate(tally, x, width);
		}
	}

	rectangle(color, opacity, x, y, width, height) {
		const key = `${color} ${opacity}`;

		if (!this.paths.has(key))
			this.paths.set(key, { color, opacity, path: new Path2D() });
		this.paths.get(key).path.rect(x, y, this.view.points ? Math.max(width, 2) : width, height);
	}

	stack(tally, x, width) {
		const { top, height, picked } = this;
		const shown = tally.shown();

		if (!shown.length)
			return;
		if (shown.some(({ value }) => value === picked)) {
			this.rectangle(this.view.color(picked), 1, x, top, width, height);
			return;
		}

		const opacity = picked === null ? 1 : DIMMED;
		let filled = 0, share = 0;

		for (const { color, amount } of [...shown].sort((a, b) => a.value - b.value)) {
			const reach = Math.round(height * (share += amount / tally.total));

			this.rectangle(color, opacity, x, top + height - reach, width, reach - filled);
			filled = reach;
		}
		/* So that the briefest value still shows. */
		this.rectangle(shown[0].color, opacity * FAINT, x, top, width, height - filled);
	}

	/* The top of an amount's bar and its height. It reaches up or down from where 0 is. */
	extent(value) {
		const { view, top, height } = this;
		const [upper, lower] = [Math.max(value, 0), Math.min(value, 0)]
			.map(end => Math.round((height - 2) * view.level(end)));

		return [top + height - 2 - upper, 2 + upper - lower];
	}

	amount(tally, x, width) {
		const { view } = this;
		const bar = (value, opacity) => {
			const [y, tall] = this.extent(value);

			this.rectangle(view.color(value), opacity, x, y, width, tall);
		};

		if (view.points ? !tally.total : !tally.busy)
			return;
		if (tally.low !== tally.high)
			[tally.low, tally.high].filter(Boolean).forEach(value => bar(value, FAINT));
		if (view.points)
			bar(Math.abs(tally.low) > tally.high ? tally.low : tally.high, 1);
		else
			bar(tally.mean, Math.max(Math.round(SHADES * tally.busy / tally.total) / SHADES, FAINT));
	}

	decorate(tally, x, width) {
		const { pen, top, height, view } = this;

		if (tally.isMerged && width > HATCH_STEP)
			this.overlays.push(() => fill(pen, hatching, [x, top, width, height]));
		else if (tally.longest && width > CAPTION_WIDTH && height > 12 && !view.quantity && !view.points)
			this.overlays.push(() => this.caption(tally.longest.value, x, top + height / 2, width));
	}

	caption(value, x, y, width) {
		const text = this.view.text(value);
		const isDimmed = this.picked !== null && value !== this.picked;

		if (isDimmed || this.pen.measureText(text).width > width - 8)
			return;
		this.pen.fillStyle = inkOn(this.view.color(value));
		this.pen.fillText(text, x + 5, y + 0.5);
	}

	finish() {
		for (const { color, opacity, path } of this.paths.values()) {
			this.pen.globalAlpha = opacity;
			this.pen.fillStyle = color;
			this.pen.fill(path);
		}
		this.pen.globalAlpha = 1;
		this.overlays.forEach(overlay => overlay());
	}
}

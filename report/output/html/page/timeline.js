/* The timeline: which time is in sight, how the user changes that, the overview and the axis. */

const SHORTEST_SPAN = 20; /* ns */
const TICK_ROOM = 100; /* pixels */
const SCROLLBAR_ROOM = 12;

/* Between times and places on a canvas. */
class Scale {
	constructor(from, to, canvasWidth) {
		this.from = from;
		this.to = to;
		this.left = Math.round(Math.min(200, canvasWidth / 4));
		this.width = Math.max(canvasWidth - this.left - SCROLLBAR_ROOM, 1);
		this.perPixel = (to - from) / this.width;
	}

	within(time) {
		return this.left + (clamp(time, this.from, this.to) - this.from) / this.perPixel;
	}

	timeAt(x) {
		return this.from + (x - this.left) * this.perPixel;
	}

	box(one, other, top, height) {
		const [left, right] = [Math.min(one, other), Math.max(one, other)].map(time => this.within(time));

		return [left, top, Math.max(right - left, 2), height];
	}
}

function titleOf(slow) {
	return `#${slow.instance} ${slow.name}`;
}

class Timeline {
	constructor() {
		const rowsOf = application => [...data.rows.keys()].filter(row => data.rows[row][0] === application);

		this.marked = this.selection = null;
		this.panels = [...data.applications.keys()].filter(application => rowsOf(application).length)
			.map(application => new Panel(this, application, rowsOf(application)));
		byId('panels').append(...this.panels.map(panel => panel.node));
		for (const canvas of [byId('axis'), ...this.panels.map(panel => panel.canvas)])
			this.listenToPointer(canvas);
		this.listenToControls();
		this.show(0, data.duration);
	}

	get span() {
		return this.to - this.from;
	}

	get scale() {
		return new Scale(this.from, this.to, byId('axis').clientWidth);
	}

	get whole() {
		return new Scale(0, data.duration, byId('axis').clientWidth);
	}

	show(from, to) {
		const span = Math.min(Math.max(to - from, SHORTEST_SPAN), data.duration);

		this.from = clamp((from + to - span) / 2, 0, data.duration - span);
		this.to = this.from + span;
		this.redraw();
	}

	zoom(factor, around = (this.from + this.to) / 2) {
		const by = Math.max(factor, SHORTEST_SPAN / this.span);

		this.show(around - (around - this.from) * by, around + (this.to - around) * by);
	}

	move(ns) {
		this.show(this.from + ns, this.to + ns);
	}

	goTo(slow) {
		const margin = slow.duration_ns / 2;

		this.marked = slow;
		byId('instances').value = slow.instance;
		byId('marked').hidden = false;
		byId('marked').textContent = `${titleOf(slow)} on ${slow.thread} took ` +
			`${formatLength(slow.duration_ns)}, against a median of ${formatLength(slow.median_ns)}` +
			`${slow.cause_text ? `: ${slow.cause_text}` : ''}`;
		for (const node of document.querySelectorAll('.goes'))
			node.classList.toggle('chosen', Number(node.dataset.instance) === slow.instance);
		for (const panel of this.panels)
			panel.reveal(slow.row);
		this.show(slow.begin_ns - margin, slow.begin_ns + slow.duration_ns + margin);
		byId('timeline').scrollIntoView({ block: 'nearest' });
		byId('timeline').focus({ preventScroll: true });
	}

	/* Makes a click on @node go to the slow instance with this number. */
	link(node, instance) {
		const slow = slowest[instance - 1];

		if (!slow)
			return;
		node.classList.add('goes');
		node.dataset.instance = instance;
		node.onclick = () => this.goTo(slow);
	}

	listenToPointer(canvas) {
		const timeOf = event => this.scale.timeAt(event.clientX - canvas.getBoundingClientRect().left);
		let grabbed = null;

		canvas.onpointerdown = event => {
			if (event.button)
				return;
			canvas.setPointerCapture(event.pointerId);
			grabbed = timeOf(event);
			this.selection = event.shiftKey ? [grabbed, grabbed] : null;
		};
		canvas.onpointermove = event => {
			if (this.selection) {
				this.selection[1] = timeOf(event);
				this.redraw();
			} else if (grabbed !== null) {
				this.move(grabbed - timeOf(event));
			}
		};
		canvas.onlostpointercapture = () => {
			if (this.selection && this.selection[0] !== this.selection[1])
				this.show(Math.min(...this.selection), Math.max(...this.selection));
			grabbed = this.selection = null;
			this.redraw();
		};
		canvas.ondblclick = event => this.zoom(1 / 4, timeOf(event));
		canvas.addEventListener('wheel', event => {
			if (event.ctrlKey || event.metaKey)
				this.zoom(1.02 ** clamp(event.deltaY, -20, 20), timeOf(event));
			else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
				this.move(event.deltaX * this.scale.perPixel);
			else
				return;
			event.preventDefault();
		}, { passive: false });
	}

	listenToControls() {
		const keys = new Map([
			['+', () => this.zoom(1 / 2)], ['=', () => this.zoom(1 / 2)], ['-', () => this.zoom(2)],
			['0', () => this.show(0, data.duration)],
			['ArrowLeft', () => this.move(-this.span / 5)], ['ArrowRight', () => this.move(this.span / 5)],
		]);
		const instances = byId('instances');

		byId('zoom-in').onclick = keys.get('+');
		byId('zoom-out').onclick = keys.get('-');
		byId('zoom-all').onclick = keys.get('0');
		byId('timeline').onkeydown = event => {
			if (keys.has(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey &&
				event.target.tagName !== 'SELECT')
				keys.get(event.key)();
		};
		byId('overview').onpointerdown = byId('overview').onpointermove = event => {
			if (event.buttons)
				this.move(this.whole.timeAt(event.offsetX) - this.from - this.span / 2);
		};
		instances.hidden = !slowest.length;
		instances.append(Object.assign(new Option('Go to a slow instance', ''), { disabled: true }),
			...slowest.map(slow =>
				new Option(`${titleOf(slow)}, ${formatLength(slow.duration_ns)}`, slow.instance)));
		instances.value = '';
		instances.onchange = () => this.goTo(slowest[instances.value - 1]);
		new ResizeObserver(() => this.redraw()).observe(byId('axis'));
		matchMedia('(prefers-color-scheme: dark)').onchange = () => this.redraw();
	}

	redraw() {
		cancelAnimationFrame(this.frame);
		this.frame = requestAnimationFrame(() => this.draw());
	}

	draw() {
		const merged = this.panels.map(panel => panel.draw()).includes(true);
		const moment = time => formatMoment(time, this.span / 1000, this.to);

		this.drawOverview();
		this.drawAxis();
		byId('range').textContent = `${moment(this.from)} to ${moment(this.to)} (${formatLength(this.span)})`;
		byId('detail').textContent = merged ? 'Reduced detail: short values are merged' : 'Full detail';
		byId('detail').classList.toggle('warning', merged);
	}

	drawOverview() {
		const { pen, height, theme } = surfaceOf(byId('overview'));
		const { whole } = this;
		let begin = 0;

		pen.fillStyle = theme('faint');
		pen.fillText(shortened(pen, `Whole trace${slowest.length ? ', slow instances' : ''}`, whole.left - 10),
			0, height / 2);
		fill(pen, theme('lane'), whole.box(0, data.duration, 0, height));
		for (const [end, grain] of data.grains) {
			if (grain)
				fill(pen, hatching, [whole.within(begin), 0, (end - begin) / whole.perPixel, height], 0.6);
			begin = end;
		}
		fill(pen, theme('accent'), whole.box(this.from, this.to, 0, height), 0.2);
		for (const slow of slowest.slice(0, 20))
			fill(pen, COLORS.red, whole.box(slow.begin_ns, slow.begin_ns + slow.duration_ns, height - 7, 4), 0.7);
		pen.strokeStyle = theme('accent');
		pen.strokeRect(...whole.box(this.from, this.to, 0.5, height - 1));
	}

	drawAxis() {
		const { pen, width, height, theme } = surfaceOf(byId('axis'));
		const { scale } = this;
		const least = Math.max(TICK_ROOM * scale.perPixel, 1);
		const step = [1, 2, 5, 10].map(digit => digit * 10 ** Math.floor(Math.log10(least)))
			.find(each => each >= least);

		for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) {
			const [x, text] = [Math.floor(scale.within(time)), formatMoment(time, step, this.to)];

			fill(pen, theme('faint'), [x, height - 14, 1, 14], 0.6);
			if (x + pen.measureText(text).width + 5 < width)
				pen.fillText(text, x + 5, height - 9);
		}
	}
}

/* The rows of one application, with their own choice of view, legend and tooltips. */

const FIRST_VIEWS = [6400101, 75000100, 6400013]; /* preemptions, regions, tasks */
const PANEL_HEIGHT = 340;
const LEGEND_LENGTH = 10;
const POINT_REACH = 4; /* pixels */

function describeMerged(view, { begin, end, value, merged }) {
	const lines = [`Detail is reduced: ${counted(merged.changes, view.points ? 'point' : 'change')} merged`];

	if (view.quantity)
		lines.push(`Between ${view.text(merged.low)} and ${view.text(merged.high)}`);
	if (!view.points && value)
		lines.push(`This value for at least ${Math.floor(100 * merged.held / (end - begin || 1))}% of the time`);
	return lines;
}

function describe(view, piece) {
	const { begin, end, value, merged } = piece;
	const name = `${view.text(value)}${merged ? ', among others' : ''}`;
	const when = view.points && !merged
		? `At ${formatMoment(begin)}${view.backward ? ', since the point before' : ''}`
		: `${formatLength(end - begin)}, from ${formatMoment(begin)} to ${formatMoment(end)}`;

	return [element('div.value', swatch(view.color(value), name)), when,
		...merged ? describeMerged(view, piece) : []];
}

class Panel {
	constructor(owner, application, rows) {
		this.timeline = owner;
		this.rows = rows;
		this.views = views.filter(view => rows.some(row => view.rows.has(row)));
		this.hasStates = rows.some(row => states.rows.get(row).some(({ value }) => states.text(value) !== 'Unknown'));
		this.view = FIRST_VIEWS.map(type => this.views.find(view => view.type === type)).find(Boolean) ||
			!this.hasStates && this.views[1] || states;
		this.pitch = rows.length > 24 ? 17 : rows.length > 8 ? 22 : 30;
		this.build(data.applications[application].name);
	}

	build(name) {
		const choice = element('select', ...this.views.map(view =>
			new Option(view.title, view.type, false, view === this.view)));
		const full = this.rows.length * this.pitch;
		const extent = element('div', this.canvas = element('canvas'));

		choice.setAttribute('aria-label', `View of ${name}`);
		choice.onchange = () => {
			this.view = this.views[choice.selectedIndex];
			this.timeline.draw();
		};
		this.legend = element('div.legend');
		this.scroller = element('div.rows', extent);
		this.scroller.onscroll = () => this.timeline.redraw();
		extent.style.height = `${full}px`;
		this.canvas.style.height = this.scroller.style.height = `${Math.min(full, PANEL_HEIGHT)}px`;
		this.node = element('div.panel',
			element('div.tools', element('h3', name), choice, this.legend), this.scroller);
		addTooltip(this.canvas, event => event.buttons ? null : this.linesAt(event));
	}

	reveal(row) {
		if (this.rows.includes(row))
			this.scroller.scrollTop = (this.rows.indexOf(row) + 0.5) * this.pitch - PANEL_HEIGHT / 2;
	}

	/* Returns whether anything in sight is merged. */
	draw() {
		const surface = surfaceOf(this.canvas);
		const { pen, height, theme } = surface;
		const { scale, marked } = this.timeline;
		const [main, under] = [this.view, states].map(view => new Painter(pen, scale, view));
		const strip = this.view === states || !this.hasStates ? 0 : Math.round(this.pitch / 7);
		const tall = this.pitch - 3 - (strip && strip + 1);
		const scrolled = Math.round(this.scroller.scrollTop);

		for (let i = Math.floor(scrolled / this.pitch);
			i < this.rows.length && i * this.pitch < scrolled + height; i++) {
			const [row, top] = [this.rows[i], i * this.pitch - scrolled + 1];

			pen.fillStyle = theme(marked && marked.row === row ? 'accent' : 'ink');
			pen.fillText(shortened(pen, data.rows[row][1], scale.left - 10), 0, top + this.pitch / 2 - 1);
			fill(pen, theme('lane'), [scale.left, top, scale.width, this.pitch - 3]);
			main.row(row, top, tall);
			if (strip)
				under.row(row, top + tall + 1, strip);
		}
		if (marked)
			this.drawMark(surface, marked, scrolled);
		if (this.timeline.selection)
			fill(pen, theme('accent'), scale.box(...this.timeline.selection, 0, height), 0.25);
		this.drawLegend(main.seen, under.seen);
		return main.merged || under.merged;
	}

	drawMark({ pen, height, theme }, slow, scrolled) {
		const { scale } = this.timeline;
		const [begin, end] = [slow.begin_ns, slow.begin_ns + slow.duration_ns];
		const index = this.rows.indexOf(slow.row);

		if (end < scale.from || begin > scale.to)
			return;
		for (const edge of [begin, end].filter(time => time >= scale.from && time <= scale.to))
			fill(pen, theme('ink'), [Math.floor(scale.within(edge)), 0, 1, height], 0.6);
		pen.strokeStyle = theme('ink');
		pen.lineWidth = 2;
		if (index >= 0)
			pen.strokeRect(...scale.box(begin, end, index * this.pitch - scrolled + 1, this.pitch - 3));
	}

	/* What is in sight, the most first. */
	drawLegend(seen, statesSeen) {
		const { view } = this;
		const ranked = found => [...found].sort((a, b) => b[1] - a[1]).map(([value]) => value);
		const entries = (its, values) => values.filter(value => its.color(value) !== 'transparent')
			.map(value => swatch(its.color(value), its.text(value)));
		const values = view.quantity
			? [...new Set([0, 1, 2, 3, 4].map(i => Math.round(view.low + (view.high - view.low) * i / 4)))]
			: ranked(seen);
		const more = values.length - LEGEND_LENGTH;
		const lines = entries(states, ranked(statesSeen));

		for (const line of lines)
			line.firstChild.classList.add('thin');
		this.legend.replaceChildren(...entries(view, values.slice(0, LEGEND_LENGTH)),
			...more > 0 ? [element('span', `and ${formatCount(more)} more`)] : [],
			element('span.spring'), ...lines);
	}

	pieceAt(view, row, time) {
		const series = view.rows.get(row) || [];
		const index = indexAt(series, time);
		const reach = POINT_REACH * this.timeline.scale.perPixel;
		const distance = piece => piece.merged && piece === series[index] ? 0 : Math.abs(piece.begin - time);

		if (!view.points)
			return series[index];
		return [series[index], series[index + 1]].filter(piece => piece && distance(piece) <= reach)
			.sort((a, b) => distance(a) - distance(b))[0];
	}

	linesAt(event) {
		const { scale } = this.timeline;
		const { left, top } = this.canvas.getBoundingClientRect();
		const row = this.rows[Math.floor((event.clientY - top + this.scroller.scrollTop) / this.pitch)];
		const time = scale.timeAt(event.clientX - left);

		if (row === undefined)
			return null;
		if (time < scale.from || time > scale.to)
			return [data.rows[row][1]];

		const [piece, state] = [this.view, states].map(view => this.pieceAt(view, row, time));

		return [data.rows[row][1], ...piece ? describe(this.view, piece) : [],
			...state && this.hasStates && this.view !== states
				? [`State: ${states.text(state.value)}${state.merged ? ', among others' : ''}`] : []];
	}
}

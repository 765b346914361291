/* The timeline: the time in sight, the stack of panels, the cursor, and what is marked, found or picked. */

const SHORTEST_SPAN = 20; /* ns */
const SMALLEST_VISIT = 4; /* pixels: an occurrence that is thinner is zoomed in on */

class Timeline {
	constructor() {
		this.panels = [];
		this.selection = null; /* the two times of a drag that will zoom */
		this.address = new Address(this);
		this.address.restore();
		listenToPointer(this, byId('axis'), null);
		listenToKeys(this);
		listenToToolbar(this);
		new ResizeObserver(() => this.redraw()).observe(byId('axis'));
		matchMedia('(prefers-color-scheme: dark)').onchange = () => this.redraw();
	}

	/* @stack has an application and a view for each panel. An application that it lacks gets its usual one. */
	restore({ range, stack, ...rest }) {
		Object.assign(this, rest);
		this.setPanels([...data.applications.keys()].filter(application => rowsOf(application).length)
			.flatMap(application => {
				const its = stack.filter(([each]) => each === application);

				return (its.length ? its : [[application]]).map(pair => this.newPanel(...pair));
			}));
		this.pick(this.picked, this.picked);
		this.reveal(this.row === null && this.marked ? this.marked.row : this.row);
		this.show(...range);
	}

	set(changes) {
		Object.assign(this, changes);
		this.redraw();
	}

	/* The time in sight */

	get span() {
		return this.to - this.from;
	}

	get whole() {
		return new Scale(0, data.duration, byId('axis').clientWidth);
	}

	rescale() {
		this.scale = new Scale(this.from, this.to, byId('axis').clientWidth);
	}

	show(from, to) {
		const span = Math.min(Math.max(to - from, SHORTEST_SPAN), data.duration);
		const begin = clamp((from + to - span) / 2, 0, data.duration - span);

		this.set({ from: begin, to: begin + span });
		this.rescale();
	}

	/* By default around the cursor, if that is in sight. */
	zoom(factor, around = this.scale.shows(this.cursor) ? this.cursor : (this.from + this.to) / 2) {
		const by = Math.max(factor, SHORTEST_SPAN / this.span);

		this.show(around - (around - this.from) * by, around + (this.to - around) * by);
	}

	move(ns) {
		this.show(this.from + ns, this.to + ns);
	}

	/* The stack of panels */

	newPanel(application, view) {
		const panel = new Panel(this, application, view);

		listenToPointer(this, panel.canvas, panel);
		return panel;
	}

	setPanels(panels) {
		byId('panels').replaceChildren(...panels.map(panel => panel.node));
		this.set({ panels });
	}

	/* By default with the next view that is not on the stack yet. */
	stackOn(panel, view) {
		const { siblings } = panel;
		const last = siblings[siblings.length - 1];
		const unused = panel.views.filter(each => !siblings.some(sibling => sibling.view === each));
		const added = this.newPanel(panel.application,
			view || unused.find(each => views.indexOf(each) > views.indexOf(last.view)) || unused[0]);

		this.panels.splice(this.panels.indexOf(last) + 1, 0, added);
		last.node.after(added.node);
		added.choice.focus({ preventScroll: true });
		this.scrollAlike(panel);
	}

	remove(panel) {
		const { siblings } = panel;

		this.set({ panels: this.panels.filter(each => each !== panel) });
		panel.node.remove();
		siblings.find(each => each !== panel).choice.focus();
	}

	scrollAlike(panel) {
		for (const sibling of panel.siblings)
			sibling.scroller.scrollTop = panel.scroller.scrollTop;
		this.redraw();
	}

	/* Rows and the cursor */

	find(query) {
		this.panels.forEach(panel => panel.filter(query));
		this.set({ query });
		this.pick(this.picked, this.picked);
	}

	reveal(row) {
		if (rows[row] && !this.panels.some(panel => panel.places.has(row)))
			this.find('');
		this.panels.forEach(panel => panel.reveal(row));
	}

	moveCursor(cursor, row) {
		if (cursor !== null && !this.scale.shows(cursor))
			this.move(cursor - (this.from + this.to) / 2);
		this.reveal(row);
		this.set({ cursor, row });
	}

	get cursorOrMiddle() {
		return this.cursor === null ? Math.floor((this.from + this.to) / 2) : this.cursor;
	}

	measure() {
		const cursor = this.cursorOrMiddle;

		this.set(this.anchor === null ? { cursor, anchor: cursor } : { anchor: null });
	}

	clear() {
		this.set({ cursor: null, anchor: null, row: null, marked: null, picked: null });
	}

	/* Instances and occurrences */

	mark(marked) {
		const margin = marked.duration_ns / 2;

		this.set({ marked });
		this.reveal(marked.row);
		this.show(marked.begin_ns - margin, marked.begin_ns + marked.duration_ns + margin);
	}

	pickedIn(view) {
		return this.picked && this.picked.view === view ? this.picked.value : null;
	}

	/* @named has a view and a value, or is null. The occurrences are those in @where's application. */
	pick(named, where) {
		const panel = named && this.panels.find(each => each.application === where.application);

		this.set({
			picked: named && { ...named, application: panel.application },
			occurrences: named && new Occurrences(named, panel.rows),
		});
	}

	visit({ row, begin, end }) {
		if (end > begin && end - begin < SMALLEST_VISIT * this.scale.perPixel)
			this.show(begin - 5 * (end - begin), end + 5 * (end - begin));
		this.moveCursor(begin, row);
	}

	nextOccurrence(way) {
		if (this.picked && this.occurrences.all.length)
			this.visit(this.occurrences.next(way, this.cursor, this.row));
	}

	/* Ways in from the rest of the page */

	takeFocus() {
		byId('timeline').scrollIntoView({ block: 'nearest' });
		byId('timeline').focus({ preventScroll: true });
	}

	goTo(marked) {
		this.mark(marked);
		this.takeFocus();
	}

	showRow(row) {
		this.moveCursor(this.cursor, row);
		this.takeFocus();
	}

	/* Threads come after CPUs, and are where a name is looked for first. */
	showAll(named) {
		const panel = this.panels.filter(each => each.allRows.some(row => named.view.rows.has(row))).pop();

		if (!panel.siblings.some(each => each.view === named.view))
			this.stackOn(panel, named.view);
		this.pick(named, panel);
		this.show(0, data.duration);
		this.takeFocus();
	}

	/* Makes a click on @node, and a key on @stop, go to the slow instance with this number. */
	link(node, instance, stop = node) {
		const slow = slowest[instance - 1];

		if (!slow)
			return;
		node.classList.add('goes');
		node.dataset.instance = instance;
		makePressable(stop, () => this.goTo(slow));
		node.onclick = () => this.goTo(slow);
	}

	redraw() {
		cancelAnimationFrame(this.frame);
		this.frame = requestAnimationFrame(() => this.draw());
	}

	draw() {
		this.rescale();
		drawOverview(this.whole, this.scale);
		drawAxis(this.scale);
		drawToolbar(this, this.panels.map(panel => panel.draw()).includes(true));
		flameGraph.follow(this.marked);
		tooltip.refresh();
		this.address.save();
	}
}

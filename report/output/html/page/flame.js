/* The flame graph: wall time by call path, with a tree for running, for waiting for a CPU and for blocked. */

const WALL_PARTS = [['Running', COLORS.blue], ['Waiting for a CPU', COLORS.orange], ['Blocked', COLORS.slate]];
const CALL_KINDS = ['mark', 'program', 'library', 'kernel'];
const FRAME_HEIGHT = 18;
const THINNEST_FRAME = 0.001; /* of the width */
const THINNEST_STOP = 0.05; /* for the Tab key */

/* As flames.c encodes them. */
const flames = (() => {
	const names = [];
	const nameOf = name => typeof name === 'string' ? names[names.push(name) - 1] : names[name];

	return data.flames.map(flame => ({
		...flame,
		nodes: flame.nodes.map(([name, caller, kind, ...ns]) => ({ name: nameOf(name), caller, kind, ns })),
	}));
})();

function framesOf(flame) {
	const root = { name: 'All', kind: 0, color: COLORS.grey, ns: 0, callees: [] };

	WALL_PARTS.forEach(([title, color], part) => {
		const frames = flame.nodes.map(({ name, kind, ns }) => ({ name, kind, color, ns: ns[part], callees: [] }));

		frames.forEach((frame, i) => {
			frame.caller = i ? frames[flame.nodes[i].caller] : root;
			if (frame.ns)
				frame.caller.callees.push(frame);
		});
		frames.forEach(frame => frame.callees.sort((a, b) => b.ns - a.ns));
		if (frames.length)
			Object.assign(frames[0], { name: title, kind: 1 });
	});
	root.ns = sum(root.callees.map(frame => frame.ns));
	return root;
}

class FlameGraph {
	constructor() {
		this.frames = new Map(); /* by node */
		this.marked = null;
		byId('flame').hidden = !flames.length;
		if (!flames.length)
			return;
		byId('flame-of').append(...flames.map(flame => element('option', flame.title)));
		byId('flame-of').onchange = () => this.choose(byId('flame-of').selectedIndex);
		byId('flame-search').oninput = () => this.draw();
		byId('flame-all').onclick = () => this.zoom(this.root);
		tooltip.attach(byId('frames'), event => this.describe(this.frames.get(event.target)));
		this.choose(0);
	}

	choose(index) {
		byId('flame-of').selectedIndex = index;
		this.flame = flames[index];
		this.root = framesOf(this.flame);
		this.zoom(this.root);
	}

	/* Takes what the timeline has marked. An instance that has no tree gets that of the whole program. */
	follow(marked) {
		if (marked === this.marked || !flames.length)
			return;
		this.marked = marked;
		this.choose(Math.max(flames.findIndex(flame => marked && flame.instance === marked.instance), 0));
	}

	zoom(frame) {
		const hadFocus = byId('frames').contains(document.activeElement);

		this.focused = frame;
		this.draw();
		if (hadFocus)
			[...this.frames].find(([, each]) => each === frame)[0].focus({ preventScroll: true });
	}

	amount(ns) {
		return `${this.flame.timed ? `${formatLength(ns)}, ` : ''}${formatShare(ns / this.root.ns)} of all`;
	}

	describe(frame) {
		let part = frame;

		while (part && part.caller && part.caller.caller)
			part = part.caller;
		return frame && [element('div.value', frame.name), this.amount(frame.ns),
			...part === frame ? [] : [`${formatShare(frame.ns / part.ns)} of “${part.name}”`]];
	}

	matches(frame) {
		const query = byId('flame-search').value.toLowerCase();

		return Boolean(query && frame.caller && frame.caller.caller) && frame.name.toLowerCase().includes(query);
	}

	/* A match inside another counts once. */
	matchingTime(top) {
		let ns = 0;

		for (const pending = [top]; pending.length;) {
			const frame = pending.pop();

			if (this.matches(frame))
				ns += frame.ns;
			else
				pending.push(...frame.callees);
		}
		return ns;
	}

	place(frame, depth, left, width) {
		const node = element(`div.frame.${CALL_KINDS[frame.kind]}`, frame.name);
		const color = this.matches(frame) ? COLORS.plum : frame.color;

		Object.assign(node.style, {
			top: `${depth * FRAME_HEIGHT}px`, left: `${100 * left}%`, width: `${100 * width}%`,
			color: frame.kind === 1 || this.matches(frame) ? inkOn(color) : '',
		});
		node.style.setProperty('--color', color);
		node.classList.toggle('found', this.matches(frame));
		makePressable(node, () => this.zoom(frame));
		node.tabIndex = width < THINNEST_STOP ? -1 : 0;
		node.setAttribute('aria-label', `${frame.name}: ${this.amount(frame.ns)}`);
		this.frames.set(node, frame);
	}

	draw() {
		const callers = [];
		let deepest = 0;

		for (let frame = this.focused.caller; frame; frame = frame.caller)
			callers.unshift(frame);
		this.frames.clear();
		callers.forEach((frame, depth) => this.place(frame, depth, 0, 1));
		for (const pending = [[this.focused, callers.length, 0]]; pending.length;) {
			const [frame, depth, left] = pending.shift();
			let next = left;

			this.place(frame, depth, left, frame.ns / this.focused.ns);
			deepest = depth;
			for (const callee of frame.callees) {
				if (callee.ns >= THINNEST_FRAME * this.focused.ns)
					pending.push([callee, depth + 1, next]);
				next += callee.ns / this.focused.ns;
			}
		}
		byId('frames').replaceChildren(...this.frames.keys());
		byId('frames').style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
		this.report();
	}

	report() {
		const found = this.root.callees.map(part => [part.name, this.matchingTime(part)]).filter(([, ns]) => ns)
			.map(([name, ns]) => `${name}: ${this.amount(ns)}`).join('; ');

		say(byId('flame-found'), byId('flame-search').value && (found || 'No function has that in its name'));
		say(byId('flame-thinned'), this.flame.thinned
			? 'The thinnest call paths did not fit this page, and are not searched. -o NAME.folded has all.' : '');
	}
}

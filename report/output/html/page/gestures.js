/* What the pointer and the keys do to the timeline. */

const CLICK_SLACK = 4; /* pixels */

/* @panel is null for the axis. */
function listenToPointer(target, canvas, panel) {
	const timeOf = event => target.scale.timeAt(event.clientX - canvas.getBoundingClientRect().left);
	let grab = null;

	canvas.onpointerdown = event => {
		if (event.button)
			return;
		canvas.setPointerCapture(event.pointerId);
		grab = { time: timeOf(event), x: event.clientX, selects: event.shiftKey, hasMoved: false };
	};
	canvas.onpointermove = event => {
		if (!grab || (!grab.hasMoved && Math.abs(event.clientX - grab.x) < CLICK_SLACK))
			return;
		grab.hasMoved = true;
		if (grab.selects) {
			target.set({ selection: [grab.time, timeOf(event)] });
		} else {
			target.address.hold();
			target.move(grab.time - timeOf(event));
		}
	};
	canvas.onpointerup = event => {
		if (target.selection)
			target.show(Math.min(...target.selection), Math.max(...target.selection));
		else if (grab && !grab.hasMoved)
			click(target, panel, event, timeOf(event));
	};
	canvas.onlostpointercapture = () => {
		grab = null;
		target.set({ selection: null });
	};
	canvas.ondblclick = event => target.zoom(1 / 4, timeOf(event));
	canvas.addEventListener('wheel', event => {
		if (event.ctrlKey || event.metaKey)
			target.zoom(1.02 ** clamp(event.deltaY, -20, 20), timeOf(event));
		else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
			target.move(event.deltaX * target.scale.perPixel);
		else
			return;
		target.address.hold();
		event.preventDefault();
	}, { passive: false });
}

/* A click on a mark that is thinner than a pixel lands on that mark. */
function click(target, panel, event, time) {
	const row = panel ? panel.rowAt(event) : undefined;
	const { scale } = target;
	const mark = row !== undefined && scale.shows(time) && tallyAtPixel(panel.view, row, scale, scale.at(time)).longest;
	const isBeside = mark && (panel.view.points || time < mark.begin || time >= mark.end);

	if (event.shiftKey && target.anchor === null)
		target.anchor = target.cursor;
	target.moveCursor(scale.shows(time) ? (isBeside ? mark.begin : Math.floor(time)) : target.cursor,
		row === undefined ? target.row : row);
}

function stepRow(target, panel, way) {
	const place = panel.places.has(target.row) ? panel.places.get(target.row) + way : 0;

	target.moveCursor(target.cursorOrMiddle, panel.rows[clamp(place, 0, panel.rows.length - 1)]);
}

function stepValue(target, panel, way) {
	const row = panel.places.has(target.row) ? target.row : panel.rows[0];
	const series = panel.view.series(row);
	const time = target.cursor === null ? target.from - 1 : target.cursor;
	const piece = series[way > 0 ? indexAt(series, time) + 1 : indexAt(series, time - 1)];

	target.moveCursor(piece ? piece.begin : target.cursor, row);
}

function listenToKeys(target) {
	const keys = new Map([
		['+', () => target.zoom(1 / 2)], ['=', () => target.zoom(1 / 2)], ['-', () => target.zoom(2)],
		['0', () => target.show(0, data.duration)],
		['ArrowLeft', () => target.move(-target.span / 5)], ['ArrowRight', () => target.move(target.span / 5)],
		['ArrowUp', panel => stepRow(target, panel, -1)], ['ArrowDown', panel => stepRow(target, panel, 1)],
		[',', panel => stepValue(target, panel, -1)], ['.', panel => stepValue(target, panel, 1)],
		['n', () => target.nextOccurrence(1)], ['N', () => target.nextOccurrence(-1)],
		['m', () => target.measure()], ['/', () => byId('search').focus()], ['Escape', () => target.clear()],
	]);

	/* While nothing has the focus, the keys are the timeline's too, but for those that scroll the page. */
	document.onkeydown = event => {
		const isOurs = event.target === document.body ? !/^Arrow(Up|Down)/.test(event.key)
			: byId('timeline').contains(event.target) && !event.target.matches('select, input[type="search"]');

		if (!keys.has(event.key) || !isOurs || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		if (event.repeat)
			target.address.hold();
		keys.get(event.key)(target.panels.find(panel => panel.node.contains(event.target)) ||
			target.panels.find(panel => panel.places.has(target.row)) || target.panels[0]);
	};
}

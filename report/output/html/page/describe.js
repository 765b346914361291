/* What a row holds at a pixel or at a moment, as lines of text. */

const REACH = 3; /* pixels: how far from a thin mark the pointer may be */
const LISTED_VALUES = 6;

function valueLine(color, text) {
	return element('div.value', swatch(color, text));
}

function describePiece(view, { begin, end, value }) {
	return [valueLine(view.color(value), view.text(value)), view.points
		? `At ${formatMoment(begin)}${view.backward ? ', since the point before' : ''}`
		: `${formatLength(end - begin)}, from ${formatMoment(begin)} to ${formatMoment(end)}`];
}

function describeMix(tally) {
	const { view } = tally;
	const shown = tally.shown();
	const more = shown.length - LISTED_VALUES;

	if (view.quantity) {
		const range = `${view.text(tally.low)} to ${view.text(tally.high)}`;
		const mean = `${view.text(Math.round(tally.mean))} on average, where it is not 0`;

		return view.points ? [valueLine(view.color(tally.high), range)]
			: [valueLine(view.color(tally.mean), mean), range];
	}
	return [...shown.slice(0, LISTED_VALUES).map(({ color, text, amount }) =>
		valueLine(color, `${text}: ${view.points ? tally.format(amount) : formatPart(amount / tally.total)}`)),
	...more > 0 ? [`and ${formatCount(more)} more`] : []];
}

function formatPart(share) {
	return share < 0.001 ? 'under 0.1%' : formatShare(share);
}

function countedChanges(view, count) {
	return counted(Math.round(count), view.points ? 'point' : 'change');
}

function describeMerged(view, row, { begin, end, merged }) {
	return [...describeMix(new Tally(view).add(row, begin, end)),
		`Detail is reduced: ${countedChanges(view, merged.changes)} merged, ` +
		`from ${formatMoment(begin)} to ${formatMoment(end)}`];
}

function describeTally(tally, row) {
	const { view, first, longest } = tally;

	if (tally.isMerged && tally.alikeUntil)
		return describeMerged(view, row, first);
	if (!tally.isMerged && tally.marks <= 1)
		return first ? describePiece(view, longest || first) : [];
	return [...describeMix(tally),
		`${tally.isMerged ? 'About ' : ''}${countedChanges(view, tally.changes)} in this pixel`];
}

/* If the pixel is blank, a mark close to it is what the user means. */
function tallyAtPixel(view, row, scale, x) {
	const at = reach => new Tally(view).add(row, ...scale.pixelAt(x, reach));

	return [0, 1, REACH].map(at).find(tally => tally.isMerged || tally.longest) || at(0);
}

function describePixel(view, row, scale, x) {
	return describeTally(tallyAtPixel(view, row, scale, x), row);
}

/* Points have no length, so the latest is told of. */
function describeMoment(view, row, time) {
	const series = view.series(row);
	const piece = series[indexAt(series, time)];

	if (!piece)
		return ['Nothing yet'];
	return piece.merged ? describeMerged(view, row, piece) : describePiece(view, piece);
}

function describeState(row, scale, x) {
	const tally = new Tally(states).add(row, ...scale.pixelAt(x));
	const parts = [...tally.amounts].filter(([, ns]) => ns).sort((a, b) => b[1] - a[1]).map(([state, ns]) =>
		`${states.text(state)}${tally.amounts.size > 1 ? ` ${formatPart(ns / tally.total)}` : ''}`);

	return `State: ${parts.join(', ')}`;
}

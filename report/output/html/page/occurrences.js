/* Where a value of a view occurs, on some rows. A merged piece that holds the value counts as one place. */

class Occurrences {
	constructor({ view, value }, itsRows) {
		const shareIn = piece => piece.merged.shares.find(share => share.value === value);

		this.all = itsRows.flatMap(row => view.series(row)
			.filter(piece => piece.merged ? shareIn(piece) : piece.value === value)
			.map(piece => ({
				row,
				begin: piece.begin,
				end: view.points && !piece.merged ? piece.begin : piece.end,
				count: piece.merged ? shareIn(piece).count : 1,
				isMerged: Boolean(piece.merged),
			})))
			.sort((a, b) => a.begin - b.begin || a.row - b.row);
		this.count = sum(this.all.map(place => place.count));
	}

	/* The nearest after a time and row if @way is 1, or before if it is -1. They come round at the ends. */
	next(way, time, row) {
		const ordered = way > 0 ? this.all : [...this.all].reverse();

		return ordered.find(place => time === null || way * (place.begin - time || place.row - row) > 0) || ordered[0];
	}

	/* Of those that are not merged. */
	longest() {
		return this.all.filter(place => !place.isMerged)
			.reduce((best, place) => best && best.end - best.begin >= place.end - place.begin ? best : place, null);
	}
}

/*
 * What a view holds in some time: for each value its nanoseconds, or for points its count. Pixels,
 * tooltips and legends are all made from this, so they cannot disagree.
 */

const OTHERS = Infinity; /* stands for the rarer values of a merged piece */

class Tally {
	constructor(view) {
		this.view = view;
		this.amounts = new Map();
		this.total = 0; /* with the time that is blank */
		this.changes = this.marks = 0; /* marks are the pieces that are neither blank nor merged */
		this.isMerged = this.isEstimate = false;
		this.first = this.longest = null; /* pieces; the longest is a mark */
		this.alikeUntil = 0; /* any later time up to this has the same mix */
		/* For amounts: the time in which they are not 0, the sum over that time, and their range. */
		Object.assign(this, { busy: 0, area: 0, low: Infinity, high: -Infinity });
	}

	/* Adds a row, from one time up to another. */
	add(row, from, to) {
		const series = this.view.series(row);
		let index = Math.max(indexAt(series, from - 1), 0), count = 0;

		for (; index < series.length && series[index].begin < to; index++)
			count += this.addPiece(series[index], from, to);
		if (!this.view.points)
			this.total += Math.max(Math.min(series.length ? series[0].begin : to, to) - from, 0);
		if (count === 0 || (count === 1 && this.first.begin <= from && (this.isMerged || !this.view.points)))
			this.alikeUntil = index < series.length ? series[index].begin : data.duration;
		return this;
	}

	/* Returns whether it has a part in that time. */
	addPiece(piece, from, to) {
		const { begin, end, value, merged } = piece;
		const ns = Math.min(end, to) - Math.max(begin, from);

		if (this.view.points && !merged ? begin < from : ns <= 0)
			return false;
		this.first = this.first || piece;
		if (merged) {
			this.addMerged(piece, ns / (end - begin));
			return true;
		}
		this.count(value, this.view.points ? 1 : ns);
		this.range(value, value, value, value ? ns : 0);
		this.changes++;
		if (this.isBlank(value))
			return true;
		this.marks++;
		if (!this.longest || ns > this.longestNs)
			Object.assign(this, { longest: piece, longestNs: ns });
		return true;
	}

	/* Where the values lay within a merged piece is not known, so a part of it gets its whole mix. */
	addMerged({ begin, end, value, merged }, part) {
		const key = this.view.points ? 'count' : 'ns';
		const rest = (this.view.points ? merged.changes : end - begin) - sum(merged.shares.map(share => share[key]));
		const zero = merged.shares.find(share => !share.value);

		for (const share of merged.shares)
			this.count(share.value, part * share[key]);
		if (rest > 0)
			this.count(OTHERS, part * rest);
		this.range(value, merged.low, merged.high, part * (end - begin - (zero ? zero.ns : 0)));
		this.changes += part * merged.changes;
		this.isMerged = true;
		this.isEstimate = this.isEstimate || part < 1 || rest > 0;
	}

	count(value, amount) {
		this.total += amount;
		if (!this.view.quantity)
			this.amounts.set(value, (this.amounts.get(value) || 0) + amount);
	}

	range(value, low, high, ns) {
		this.busy += ns;
		this.area += value * ns;
		this.low = Math.min(this.low, low);
		this.high = Math.max(this.high, high);
	}

	get mean() {
		return this.busy ? this.area / this.busy : 0;
	}

	isBlank(value) {
		return this.view.quantity ? !value && !this.view.points : value !== OTHERS && this.view.color(value) === BLANK;
	}

	/* The values that have a colour, the most first. */
	shown() {
		return [...this.amounts].filter(([value, amount]) => amount && !this.isBlank(value))
			.sort((a, b) => b[1] - a[1]).map(([value, amount]) => value === OTHERS
				? { value, amount, color: PALETTE[PALETTE.length - 1], text: 'Rarer values' }
				: { value, amount, color: this.view.color(value), text: this.view.text(value) });
	}

	format(amount) {
		const text = this.view.points ? `${formatCount(Math.round(amount))}×` : formatLength(amount);

		return this.isEstimate ? `≈ ${text}` : text;
	}
}

/* The arrows on a panel: wake-ups, handovers, dependences, launches and messages. */

const MOST_ARROWS = 100; /* more of them would hide the rows */
const ARROWHEAD = 6;

function drawArrow(pen, [x1, y1], [x2, y2]) {
	const angle = Math.atan2(y2 - y1, x2 - x1);

	pen.moveTo(x1, y1);
	pen.lineTo(x2, y2);
	for (const side of [-0.45, 0.45]) {
		pen.moveTo(x2, y2);
		pen.lineTo(x2 - ARROWHEAD * Math.cos(angle + side), y2 - ARROWHEAD * Math.sin(angle + side));
	}
}

/*
 * @heightOf gives the middle of a row, or null for one that the panel lacks. An arrow to another
 * application leaves by the edge. Returns how many arrows are in sight, and whether they were drawn.
 */
function drawArrows({ pen, height, theme }, scale, application, heightOf) {
	const yOf = row => {
		if (rows[row].application === application)
			return heightOf(row);
		return rows[row].application < application ? -ARROWHEAD : height + ARROWHEAD;
	};
	const inSight = arrows.filter(({ begin, end, from, to }) => end >= scale.from && begin <= scale.to &&
		[from, to].some(row => rows[row].application === application) && yOf(from) !== null && yOf(to) !== null);

	if (inSight.length > MOST_ARROWS)
		return { count: inSight.length, areDrawn: false };
	pen.save();
	pen.beginPath();
	pen.rect(scale.left, 0, scale.width, height);
	pen.clip();
	pen.beginPath();
	for (const { begin, end, from, to } of inSight)
		drawArrow(pen, [scale.at(begin), yOf(from)], [scale.at(end), yOf(to)]);
	pen.strokeStyle = theme('ink');
	pen.lineWidth = 1;
	pen.globalAlpha = 0.75;
	pen.stroke();
	pen.restore();
	return { count: inSight.length, areDrawn: true };
}

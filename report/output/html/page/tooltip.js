/* The one tooltip. It follows a mouse, stays where a finger has tapped, and can be asked to look again. */

const tooltip = {
	source: null, /* the node, its function and the pointer's latest event */

	/* @linesAt is given the pointer's event, and may yield nothing. */
	attach(node, linesAt) {
		const point = event => this.follow({ node, linesAt, event });

		node.addEventListener('pointermove', point);
		node.addEventListener('pointerup', point);
		node.addEventListener('pointerleave', event => event.pointerType === 'touch' || this.follow(null));
	},

	follow(source) {
		this.source = source;
		this.refresh();
	},

	refresh() {
		const { node, linesAt, event } = this.source || {};
		const lines = node && node.isConnected && linesAt(event);
		const [tip, room] = [byId('tooltip'), document.documentElement];

		tip.hidden = !lines;
		if (!lines)
			return;
		tip.replaceChildren(...linesAsNodes(lines));
		tip.style.left = '0';
		tip.style.left = `${clamp(event.clientX + 14, 0, room.clientWidth - tip.offsetWidth - 8)}px`;
		tip.style.top = `${event.clientY + tip.offsetHeight + 24 < room.clientHeight
			? event.clientY + 18 : event.clientY - tip.offsetHeight - 10}px`;
	},
};

function linesAsNodes(lines) {
	return lines.map(line => line instanceof Node ? line : element('div', line));
}

addEventListener('pointerdown', () => tooltip.follow(null), true);
addEventListener('scroll', () => tooltip.follow(null));

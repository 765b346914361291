/* The page: its heading, the tables, and each question's answer. */

const FEWEST_ROWS = 5;
const MOST_ROWS = 12;
const LONG_TEXT = 40;
const IDS = /pid$|^rank$/;
const FORMATS = { text: String, count: formatCount, ns: formatLength, number: formatNumber, share: formatShare };

class Table {
	constructor(table) {
		this.table = table;
		this.rows = [...table.rows];
		this.shown = clamp(table.shown, FEWEST_ROWS, MOST_ROWS);
		this.columns = table.columns.map((column, index) => ({ ...column, index }))
			.filter(({ title, index }) => title && table.rows.some(row => row[index]));
		this.heads = this.columns.map(column =>
			element(`th.${column.unit}`, button(column.title, () => this.sort(column))));
		this.body = element('tbody');
		this.more = button(`Show all ${formatCount(table.rows.length)}`, () => {
			this.shown = Infinity;
			this.fill();
		});
		this.node = element('div.card', element('h3', table.title), element('div.scroll',
			element('table', element('thead', element('tr', ...this.heads)), this.body)), this.more);
		this.node.id = `table-${table.key}`;
		this.node.style.setProperty('--columns', this.columns.length);
		if (table.total > table.rows.length)
			this.node.append(element('p.warning', `The last ${counted(table.total - table.rows.length, 'row')} ` +
				'did not fit this page. --summary=json has all.'));
		this.fill();
	}

	/* Amounts go from the largest at first, and names from A. */
	sort(column) {
		const head = this.heads[this.columns.indexOf(column)];
		const was = head.getAttribute('aria-sort');
		const rising = was ? was === 'descending' : column.unit === 'text';
		const order = column.unit === 'text'
			? (a, b) => (a || '').localeCompare(b || '', 'en', { numeric: true }) : (a, b) => a - b;

		this.heads.forEach(each => each.removeAttribute('aria-sort'));
		head.setAttribute('aria-sort', rising ? 'ascending' : 'descending');
		this.rows.sort((a, b) => (rising ? 1 : -1) * order(a[column.index], b[column.index]));
		this.fill();
	}

	line(row) {
		const node = element('tr', ...this.columns.map(({ key, unit, index }) => {
			const text = row[index] === null ? '–' : (IDS.test(key) ? String : FORMATS[unit])(row[index]);

			return element(`td.${unit}${text.length > LONG_TEXT ? '.long' : ''}`, text);
		}));

		if (this.table.columns[0].key === 'instance')
			timeline.link(node, row[0]);
		return node;
	}

	fill() {
		this.body.replaceChildren(...this.rows.slice(0, this.shown).map(row => this.line(row)));
		this.more.hidden = this.shown >= this.rows.length;
	}
}

function cardOf(table) {
	if (table.rows.length)
		return new Table(table).node;
	return element('div.card', element('h3', table.title), element('p.note', table.ifEmpty));
}

function addAnswers() {
	/* The shares are in mixed units, and the table of parts tells them in words. */
	const tables = data.tables.filter(table => (table.rows.length || table.ifEmpty) &&
		!['findings', 'slowest_shares'].includes(table.key));

	groupBy(tables, table => table.question).forEach(([question, its], i) => {
		const plots = its.filter(table => PLOTS.has(table.key)).flatMap(table => PLOTS.get(table.key)());
		const heading = Object.assign(element('h2', question), { id: `question-${i + 1}` });

		byId('contents').append(Object.assign(element('a', question), { href: `#${heading.id}` }));
		byId('answers').append(heading,
			element('div.cards', ...plots, ...its.map(cardOf)));
	});
}

function addFinding({ text, cost_ns: cost, share, next_step: nextStep }) {
	const slow = slowest.find(each => text.startsWith(`"${each.name}" took `));
	const size = cost ? `It cost ${formatLength(cost)}, or ${formatShare(share)} of the run. ` : '';

	byId('finding').append(element('div', element('span', `${text}.`, element('small', `${size}${nextStep}.`)),
		...slow ? [button('Show it', () => timeline.goTo(slow))] : []));
}

function addHeading() {
	const name = data.program || 'The recording';
	const loss = recordsOf('trust').find(fact => fact.topic === 'loss' && fact.text !== 'none');

	document.title = `${name} · ptprv`;
	byId('program').textContent = name;
	byId('facts').textContent = [formatLength(data.duration), ...data.ending ? [data.ending] : [],
		...data.applications.filter(each => each.total).map(each => `${each.name}: ${formatCount(each.total)}`)]
		.join(' · ');
	if (loss)
		byId('facts').after(Object.assign(element('a.badge.warning', 'Some data was lost'), { href: '#table-trust' }));
	recordsOf('findings').forEach(addFinding);
	byId('footer').textContent = `Written by pt-report ${data.version}`;
}

function addOmissions() {
	const total = sum(data.applications.map(each => each.total));
	const notes = [];

	if (total > data.rows.length)
		notes.push(`Left out: ${formatCount(total - data.rows.length)} of ${counted(total, 'row')}. ` +
			'Choose others with --cpu and --pid.');
	if (data.viewsLeftOut)
		notes.push(`Left out: ${counted(data.viewsLeftOut, 'view')}. A .prv has all.`);
	byId('left-out').textContent = notes.join(' ');
	byId('left-out').hidden = !notes.length;
}

const timeline = new Timeline();

addHeading();
addOmissions();
addAnswers();

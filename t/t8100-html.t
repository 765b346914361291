# The HTML page in a real browser: it holds what the .prv does, answers the mouse, asks nothing of
# the network, and keeps names as text.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Browser;
use Ptprv::Script;
use Ptprv::Summary qw(add_marks);
use Ptprv::Test;

my ($MS, $SHIFT, $CONTROL) = (1_000_000, 8, 2);
my ($PREEMPTIONS, $FREQUENCY, $WAKE_REASON) = (6_400_101, 75_000_020, 75_000_025);

plan skip_all => why_no_browser() if why_no_browser();
my $browser = Ptprv::Browser->new;

sub page_of (@args) {
	my $trace = convert(@args, qw(-o out.html));
	$browser->visit('out.html');
	return $trace;
}

# Twenty steps of 1 ms, and at 100 ms one of 10 ms, in which another process takes the CPU.
sub steps ($program, $other, $region) {
	my $data = Ptprv::Script->new(host => $other)->process($program, 10, 11)->process($other, 20);
	$data->side(program => 10, -1)->run($MS, 0, 10)->run($MS, 1, 11);
	$data->trace([$MS, 0, 10], 'power:cpu_frequency', state => 2_400_000);
	$data->run(101 * $MS, 0, 20, 'R')->run(109 * $MS, 0, 10)->run(200 * $MS, 0, 0);
	my @marks = map { ([$_->[0] * $MS, begin => $region], [$_->[1] * $MS, 'end']) }
		(map { [2 * $_, 2 * $_ + 1] } 1 .. 20), [100, 110];
	return add_marks($data, 10, 10 => \@marks)->save('perf.data');
}

sub in_sight () { return $browser->in_sight }
sub place (@where) { return $browser->place(@where) }
sub tooltip_at (@where) { return $browser->tooltip_at(@where) }

sub choose_view ($type) {
	return $browser->value("(s => { s.value = $type; s.onchange(); })(document.querySelector('.panel select'))");
}

subtest 'a small trace is exact' => sub {
	my $trace = page_of(source('examples/power.data'));
	my @want;
	my @rows = $trace->rows;
	for my $i (keys @rows) {
		push @want, map { "$i 0 @{[$_->[0] - $trace->{origin}]} $trace->{states}{$_->[2]}" }
			$trace->states($rows[$i]);
		for my $type (keys %{ $rows[$i]{events} }) {
			push @want, map { "$i $type @{[$_->[0] - $trace->{origin}]} $_->[1]" }
				$trace->changes($rows[$i], $type);
		}
	}
	my $got = $browser->value(<<~'END');
		views.flatMap(view => [...view.rows].flatMap(([row, series]) => series.map(piece =>
			`${row} ${view.type} ${piece.begin} ${view.text(piece.value).replace(/^No call \((.*)\)$| \(the program\)$/, '$1')}`)))
		END
	same_list [sort @$got], [sort @want], 'every state and event of the .prv';
	same_list $browser->value('data.rows.map(row => row[1])'), [map { $_->{name} } @rows], 'and row';
	is $browser->text('#detail'), 'Full detail', 'as it says';

	for my $type ($PREEMPTIONS, $FREQUENCY) {
		my ($burst) = sort { $b->[1] - $b->[0] <=> $a->[1] - $a->[0] } $trace->bursts($rows[1], $type);
		my ($begin, $end) = map { $_ - $trace->{origin} } @$burst[0, 1];
		my $from = sprintf '%.6f ms', $begin / $MS;
		choose_view($type);
		like tooltip_at(($begin + $end) / 2, 1), qr/^\Q$rows[1]{name}\E\n\Q$burst->[2]\E(?: \(the program\))?\n.* from $from/,
			"a tooltip has the .prv's $burst->[2]";
	}
	my $point = ($trace->changes($rows[0], $WAKE_REASON))[-1];
	choose_view($WAKE_REASON);
	like tooltip_at($point->[0] - $trace->{origin}), qr/^\Q$point->[1]\E\nAt /m, 'and its point';

	like $browser->text('#answers'), qr/^$_/m, "a plot: $_"
		for 'Who took the most', 'Wake-up delay', 'Residency in', 'Frequency';
	$browser->value('for (const p of timeline.panels) for (p.view of p.views) timeline.draw(); 0');
	is_deeply $browser->scheme('dark')->faults, [], 'every view draws, with no complaint or request';
};

subtest 'the mouse' => sub {
	page_of(steps(qw(app hog step)));
	like $browser->text('#finding'), qr/"step" took 10.* preempted by hog/, 'the finding';
	for my $link ('#finding button', '.plot .goes .name', '#table-slowest tbody tr') {
		$browser->click('#zoom-all')->click($link);
		is_deeply in_sight(), [94 * $MS, 114 * $MS], "$link goes to the slow instance";
	}
	like $browser->text('#marked'), qr/^#1 step on app 10 took 10 ms/, 'which is marked';
	like tooltip_at(104 * $MS), qr/^hog\n8 ms, from 100\.000000 ms to 108\.000000 ms/m, 'with its cause';
	is $browser->value(<<~"END"), '255,126,12,255 73,141,250,255', 'painted orange, and the program blue';
		(line => [106e6, 112e6].map(ns => 4 * Math.round(timeline.scale.within(ns)))
			.map(at => line.slice(at, at + 4).join()).join(' ')
		)(timeline.panels[0].canvas.getContext('2d').getImageData(0, 4, innerWidth, 1).data)
		END

	my $rounded = sub { return [map { sprintf '%.1f', $_ / $MS } @{ in_sight() }] };
	$browser->drag(place(104 * $MS), place(100 * $MS));
	is_deeply $rounded->(), ['98.0', '118.0'], 'dragging moves';
	$browser->drag(place(102 * $MS), place(106 * $MS), modifiers => $SHIFT);
	is_deeply $rounded->(), ['102.0', '106.0'], 'or with Shift zooms to a range';
	$browser->click('#zoom-out');
	is_deeply $rounded->(), ['100.0', '108.0'], 'a button zooms out';
	$browser->mouse(Wheel => place(104 * $MS), deltaX => 0, deltaY => -100, modifiers => $CONTROL);
	is_deeply $rounded->(), ['101.3', '106.7'], 'and the wheel in';

	for my $first ('app 10', 'app 11') {
		$browser->click('#table-threads th button');
		is $browser->text('#table-threads td'), $first, "a click on a title sorts $first first";
	}
	is_deeply $browser->faults, [], 'no complaint or request';
};

for my $name ('</script><b>', '<!--<script>', '<img src=x>', q{"'\\&lt;${x}}, '__proto__') {
	subtest "the name $name" => sub {
		page_of(steps($name, $name, "$name<svg onload=alert(1)>"));
		$browser->click('#finding button');
		is $browser->text('h1'), $name, 'is the heading';
		is $browser->text('#table-regions td'), "$name<svg onload=alert(1)>", 'a cell';
		like tooltip_at(104 * $MS), qr/^\Q$name\E$/m, 'and a tooltip';
		is $browser->value('document.querySelectorAll("b:not(.legend b), img, svg, script").length'), 2, 'but no element';
		is_deeply $browser->faults, [], 'no complaint or request';
	};
}

subtest 'amounts of any sign and size' => sub {
	my $data = Ptprv::Script->new(formats => { 'my:level' => ['value long', '"%ld", @value'] });
	$data->process(app => 10)->run(100, 0, 10);
	$data->trace($data->at(200, 0), 'my:level', value => -500);
	$data->trace($data->at(300, 0), 'my:level', value => 500)->run(400, 0, 0);
	page_of($data->save('perf.data'), qw(--event my:level.value));
	my $view = 'views.find(view => view.title.includes("my:level"))';
	is_deeply $browser->value(<<~"END"), [[10, 12], [10, 4], [8, 4], [0, 12]], 'bars reach from 0';
		[-500, -100, 100, 500].map(value =>
			Object.assign(new Painter(null, null, $view), { top: 0, height: 22 }).extent(value))
		END

	fails_with report(source('examples/power.data'), qw(--event ptwrite.payload -o out.html)), 0,
		qr/beyond 2\^53/, 'a value that is too large for a viewer is warned of';
	$browser->visit('out.html');
	my $texts = $browser->value(<<~'END');
		(view => [...view.rows.values()].flat().map(piece => view.text(piece.value)))
			(views.find(view => view.title.includes('ptwrite')))
		END
	ok((grep { /\A\x{2248} 4\.4361339791884e\+18\z/ } @$texts), '0x3d905059b590e3f0 is shown as rounded');
};

subtest 'a recording of one moment' => sub {
	page_of(Ptprv::Script->new->process(app => 10)->run(100, 0, 10)->save('perf.data'));
	is_deeply $browser->click('#zoom-in')->faults, [], 'no complaint or request';
};

$browser->quit;
done_testing;

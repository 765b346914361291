# Readings of polled counters, in generated recordings, become rates over their own intervals.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my ($RATE, $LEVEL, $FREQUENCY) = (0, 1, 2);
my ($MS, $WHOLE) = (1_000_000, 1_000_000);
my ($FIRST, $UNKNOWN, $ENERGY, $MHZ) = (75_004_000, 75_004_500, 75_004_900, 75_000_020);
my $RAW_AHEAD = 500_000 * $MS;    # of perf's clock

# Each series is [kind, pid, scale, name, unit, CPUs], and each reading [series, from, to, count,
# share], in ms.
sub recording ($series, @readings) {
	my $data = Ptprv::Script->new(cpus => 4)->process(app => 10, 11);
	$data->side(program => 10, -1);
	$data->side(10, pack 'V l< d< Z* Z* Z*', @$_) for @$series;
	$data->side(clocks => $_, $_, $_ + $RAW_AHEAD, $_, 0) for $MS, 9000 * $MS;
	$data->switches([$MS, 0, 10], 'in');
	$data->side(11, pack 'Q<3 V2', (map { $_ * $MS + $RAW_AHEAD } @$_[1, 2]), @$_[3, 0], $_->[4] // $WHOLE)
		for @readings;
	return $data;
}

sub drawn ($trace, $row, $type) {
	return [map { [$_->[0] / $MS, $_->[1] / $MS, $_->[2]] } $trace->bursts($row, $type)];
}

subtest 'rates, levels and energy' => sub {
	my @energy = ($RATE, -1, 2**-32, 'power/energy-pkg/', 'Joules');
	recording(
		[[@energy, '0,2'], [@energy, '1,3'], [$RATE, 10, 1, 'faults', '', ''],
			[$LEVEL, -1, 64, 'occupancy', 'Bytes', '1']],
		[0, 100, 200, 5 * 2**32], [1, 101, 201, 2**31], [2, 102, 202, 30], [3, 103, 203, 2],
		[0, 200, 400, 5 * 2**32], [2, 202, 402, 60], [0, 900, 1000, 2**32],
	)->save('perf.data');
	my $trace = convert('perf.data');
	is_deeply(drawn($trace, $trace->cpu($_), $ENERGY),
		[[100, 200, 50_000], [200, 400, 25_000], [900, 1000, 10_000]],
		"CPU $_ has its socket's watts, and none across a pause") for 0, 2;
	is_deeply(drawn($trace, $trace->cpu(3), $ENERGY), [[101, 201, 5000]], 'the other socket');
	is_deeply(drawn($trace, $trace->thread(10), $FIRST), [[102, 402, 300]],
		"the program's is on its first row, and a steady rate is one burst");
	is_deeply(drawn($trace, $trace->cpu(0), $FIRST), [], 'and on no CPU');
	is_deeply(drawn($trace, $trace->cpu(1), $FIRST + 1), [[103, 203, 128]], 'a level is no rate');
	like(slurp('out.pcf'), qr{^0 $ENERGY power/energy-pkg/ \(W\)\nPRECISION 3$}m, 'unit and decimals');
	is_deeply([map { slurp($_) =~ /^window_maximum_y (50\.\d{4})/m } glob 'out.cfg/*energy*.cfg'], ['50.0005'],
		"the most is inside the window's scale, however Paraver rounds");
	is($trace->{err} =~ /warning/ ? $trace->{err} : '', '', 'no warning');

	my @text = grep { $_->{name} eq 'counter' } events('perf.data');
	is_deeply([map { [$_->{ns} / $MS, $_->@{qw(cpu pid text)}] } @text[0, 2, 3]], [
			[200, 0, -1, 'power/energy-pkg/ 5 Joules in 100000000 ns: 50.000 W for CPUs 0,2'],
			[202, -1, 10, 'faults 30 in 100000000 ns: 300.000 events/s'],
			[203, 1, -1, 'occupancy 128 Bytes in 100000000 ns']],
		'--text has each at the end of its interval');
	is(scalar @text, 7, 'once');
	is(scalar(grep { $_->{name} eq 'switch' } events('perf.data')), 1, 'beside the switch records');
};

subtest 'multiplexing' => sub {
	recording([[$RATE, -1, 1, 'cycles', '', '0']],
		[0, 100, 200, 70, $WHOLE / 4], [0, 200, 300, 0, 0], [0, 300, 400, 0], [0, 400, 500, 9])
		->save('perf.data');
	my $trace = convert('perf.data');
	is_deeply(drawn($trace, $trace->cpu(0), $FIRST), [[100, 200, 700], [400, 500, 90]], 'rates');
	is_deeply(drawn($trace, $trace->cpu(0), $UNKNOWN), [[200, 300, 'Unknown']],
		'an interval that never ran is told from one that counted nothing');
	like($trace->{err}, qr/cycles is an estimate, from as little as 25%.*unknown in 1 of 4/s, 'and said');
	like(report(qw(perf.data --text))->{out}, qr/\(from 25.00% of the time\)\n.*cycles unknown in/, '--text');
};

subtest 'APERF/MPERF' => sub {
	my $data = recording([[$FREQUENCY, -1, 1e-3, 'APERF/MPERF', 'MHz', '1']],
		[0, 100, 120, 2_399_600], [0, 120, 140, 0, 0], [0, 140, 160, 800_000]);
	$data->tracepoint('power:cpu_frequency');
	$data->save('perf.data');
	my $trace = convert('perf.data');
	is_deeply(drawn($trace, $trace->cpu(1), $MHZ), [[100, 120, 2400], [140, 160, 800]],
		'gives the frequency where cpufreq says nothing');
	unlike($trace->{err}, qr/warning/, 'a CPU that slept throughout is no fault');

	$data->trace([150 * $MS, 1, 10], 'power:cpu_frequency', state => 3_000_000, cpu_id => 1);
	$data->save('perf.data');
	$trace = convert('perf.data');
	is_deeply([map { $_->[1] } $trace->changes($trace->cpu(1), $MHZ)], [3000], 'and gives way to it');
};

subtest 'damage' => sub {
	recording(
		[[$RATE, -1, 1, 'good', '', '0'], [9, -1, 1, 'kind', '', '0'], [$RATE, -1, -1, 'scale', '', '0'],
			[$RATE, -1, 1, 'cpus', '', '0-99999']],
		(map { [$_, 100, 200, 1] } 0 .. 4), [0, 300, 300, 1], [0, 300, 1e9, 1], [0, 300, 400, 1, $WHOLE + 1],
	)->save('perf.data');
	my $trace = convert('perf.data');
	like($trace->{err}, qr/skipped 7 damaged readings/, 'is counted');
	is_deeply(drawn($trace, $trace->cpu(0), $FIRST), [[100, 200, 10]], 'the rest is drawn');
	fails_with(report(qw(--strict perf.data -o strict.prv)), 1, qr/--strict/, '--strict refuses it');
};

done_testing;

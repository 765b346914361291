# The kernel's accounts and the program's ending, in generated side data; and two runs of one job.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Accounts;
use Ptprv::Script;
use Ptprv::Test;

my ($MS, $START, $RAW) = (1_000_000, 5_000_000_000, 4);

sub at ($ms) { return $START + $ms * $MS }

# The trace lasts 1000 ms. Pid 40 lives from 100 to 200 ms, and another from 600 ms on.
sub recording (%options) {
	my $data = Ptprv::Script->new(clock => $RAW, %options)->process(app => 10, 11)->process(hog => 20);
	$data->side(program => 10, -1)->run(at(0), 0, 10)->run(at(0), 1, 11);
	$data->spawn(at(100), 0, first => 40)->run(at(150), 1, 40)->exits($data->at(at(199), 1), 10);
	$data->run(at(200), 1, 20, 'X')->spawn(at(600), 0, second => 40)->run(at(700), 1, 40);
	return $data->exits($data->at(at(999), 0))->run(at(1000), 0, 0, 'Z');
}

sub delay ($data, $ms, $pid, $tid, $ns) { return $data->side(run_delay => at($ms), $pid, $tid, $ns) }

sub throttle ($data, $from, $to, $ns, $total = 0, $cgroup = '/job') {
	return $data->side(throttle => at($from), at($to), $ns, 20 * $MS, 100 * $MS, $total, $cgroup);
}

# Expected lines, with their times in ms.
sub lines (@lines) { return [map { s/^(\w+) (\d+)/"$1 " . $2 * $MS/er } @lines] }

sub with_everything ($data = recording()) {
	delay($data, @$_) for [-5, 10, 10, 1], [-5, 10, 11, 2], [50, 40, 40, 99], [160, 40, 40, 3], [300, 20, 20, 99],
		[310, 77, 77, 99], [320, 12, 11, 99], [450, 10, 11, 4], [650, 40, 40, 5], [1007, 10, 10, 6];
	throttle($data, @$_) for [20, 40, 7], [130, 250, 8], [500, 550, 9], [900, 1007, 1, 0, '/other'];
	$data->side(steal => at(420), 1, 10 * $MS, 300 * $MS)->side(steal => at(1008), 1, 0, 500 * $MS);
	return $data->side(ending => 10, -1, 3)->side(ending => 40, 2, -1, 'SIGTERM');
}

subtest 'readings become annotations' => sub {
	my $got = accounts(with_everything()->save('perf.data'));
	is_deeply [grep { /^run_delay/ } @{ $got->{stream} }],
		lines(map { "run_delay $_" } '0 10 1', '0 11 2', '160 40 3', '450 11 4', "650 40' 5", '1000 10 6'),
		'run delays are within the trace, and only on the thread that had the id then';
	is_deeply [grep { /^throttled/ } @{ $got->{stream} }],
		lines('throttled 0 7', 'throttled 30 8', 'throttled_end 250', 'throttled 400 9',
			'throttled_end 550', 'throttled 800 1', 'throttled_end 1000'),
		'a window begins a period early, and those that overlap end once';
	is_deeply [grep { /^steal/ } @{ $got->{stream} }], lines('steal 420 2 10000 300000', 'steal 1000 2 0 500000'), 'steal';
	is_deeply [@$got{qw(has quota ending err)}],
		[['run_delays steal quotas'], ['/job 20000000 100000000'], ['10 -1 3 -', '40 2 -1 SIGTERM'], ''], 'the model';
	like accounts(qw(perf.data --anonymize))->{quota}[0], qr/^hidden /, '--anonymize hides the cgroup';
	is_deeply accounts(recording()->save('plain.data'))->{has}, [''], 'a recording without them has none';
	my $long = accounts(recording()->side(steal => at(5), 0, 3000e9, 6000e9)->save('long.data'));
	is_deeply $long->{stream}, lines(('steal 5 1 1000000000 2000000000') x 3), 'a long time takes several';
};

subtest 'a part of the time' => sub {
	with_everything()->save('perf.data');
	is_deeply accounts(qw(perf.data --time), '430ms,520ms')->{stream},
		[@{ lines('throttled 0 9', 'run_delay 20 11 4') }, 'throttled_end ' . (90 * $MS - 1)],
		'--time has the window that it begins in, and no earlier reading';
	my $late = with_everything(recording()->side(edge => at(440), 1))->save('late.data');
	is_deeply [map { (split)[-1] } @{ accounts($late)->{run_delay} }], [4, 5, 6], 'a late start has no earlier one';
	my $part = with_everything(recording(cmdline => [qw(perf record -a --switch-output=1s)]))->save('part.data');
	is_deeply [map { (split)[-1] } @{ accounts($part)->{run_delay} }], [3, 4, 5], 'a part has only its own';
};

subtest 'readings change no output' => sub {
	for my $options ([], ['--time', '430ms,520ms'], ['--all-threads'], [qw(--cpu 1)]) {
		my @outputs;
		for my $data (recording(), with_everything()) {
			utime 1, 1, $data->save('perf.data');
			convert('perf.data', @$options);
			push @outputs, [(map { slurp("out.$_") } qw(prv pcf row)), report(qw(perf.data --text), @$options)->{out}];
		}
		is_deeply $outputs[1], $outputs[0], "with options '@$options'";
	}
};

subtest 'two recordings of one node' => sub {
	my @files;
	for my $rank (0, 1) {
		my $pid = 10 + $rank;
		my $data = Ptprv::Script->new(clock => $RAW, thread => $pid, first_id => 100 * $pid)->process(app => $pid);
		$data->side(program => $pid, $rank)->run(at(0), $rank, $pid)->run(at(1000), $rank, 0);
		throttle($data, 300 + $rank, 400 + $rank, 50 + $rank, 1050 + $rank);
		$data->side(steal => at(500 + $rank), 0, map { $_ * $MS } 10, 100 + $rank, 70, 900 + $rank);
		push @files, $data->save("$rank.data");
	}
	is_deeply accounts(@files)->{stream}, lines('throttled 200 50', 'throttled 201 1', 'throttled_end 401',
		'steal 500 1 10000 100000', 'steal 501 1 0 1000'), 'count once what both have seen';
};

subtest 'damage' => sub {
	my %damage = (
		'a delay of centuries' => [run_delay => at(5), 10, 10, 1 << 63],
		'no time' => [run_delay => 0, 10, 10, 1],
		'no thread' => [run_delay => at(5), 10, -1, 1],
		'half a reading' => [12, pack 'Q<', at(5)],
		'an interval that runs backwards' => [throttle => at(9), at(5), 1, 1, 1, 0, '/job'],
		'no period' => [throttle => at(5), at(9), 1, 1, 0, 0, '/job'],
		'too much throttling' => [throttle => at(5), at(9), 1e15, 1, 1, 0, '/job'],
		'more stolen than busy' => [steal => at(5), 0, 2, 1],
		'no such CPU' => [steal => at(5), 1 << 30, 1, 2],
		'no such status' => [ending => 10, -1, 256],
		'no such signal' => [ending => 10, -1, -1, "SIG\e[0m"],
	);
	for my $name (sort keys %damage) {
		my $got = accounts(delay(recording()->side(@{ $damage{$name} }), 7, 10, 10, 8)->save('perf.data'));
		is_deeply [$got->{err} =~ /perf.data: skipped (\d+) damaged reading/, @$got{qw(stream ending quota)}],
			[1, lines('run_delay 7 10 8'), [], []], "$name is skipped";
	}
};

# A file of one rank, which is later than the last.
sub rank ($name, $rank, $pid, %facts) {
	state $start = 0;
	my $data = Ptprv::Script->new(clock => $RAW, first_id => 100 * $pid, host => $facts{host} // 'n1');
	$data->process(app => $pid);
	$start += 2000;
	$data->side(fact => $_, $facts{$_}) for sort keys %facts;
	$data->side(clocks => (at($_)) x 4, 1) for $start, $start + 1000;
	return $data->side(program => $pid, $rank)->run(at($start), 0, $pid)->run(at($start + 1000), 0, 0)->save($name);
}

subtest 'several runs' => sub {
	my $got = accounts(rank('a', 0, 10), rank('b', 1, 11), rank('c', 0, 12), rank('d', 1, 13));
	like $got->{err}, qr/a and c both have rank 0, so .* different runs.*\n  Convert the files of one run/, 'a rank twice';
	is_deeply [$got->{several_runs}, scalar(() = $got->{err} =~ /different runs/g)], [[''], 1], 'is said once, and noted';
	like accounts(rank('a', 0, 10, job => 'slurm 1.0'), rank('b', 1, 11, job => 'slurm 2.0'))->{err},
		qr/a and b have the ranks of two jobs/, 'two jobs';
	my %alike = (
		'one job' => [[0, 10, job => 'slurm 1.0'], [1, 11, job => 'slurm 1.0']],
		'one process' => [[0, 10], [0, 10]],
		'programs without ranks' => [[-1, 10], [-1, 11]],
		'the launchers of two nodes' => [[0, 10, job => 'launcher 5', host => 'n1'], [1, 11, job => 'launcher 6', host => 'n2']],
	);
	for my $name (sort keys %alike) {
		$got = accounts(rank('a', @{ $alike{$name}[0] }), rank('b', @{ $alike{$name}[1] }));
		ok !@{ $got->{several_runs} } && $got->{err} !~ /added up/, "not $name";
	}
};

done_testing;

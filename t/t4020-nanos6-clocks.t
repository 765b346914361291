# Nanos6's ranks are put on one clock with each other and with perf.data, and its 16-bit tids are
# matched to real threads. What cannot be tied is refused.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Nanos6;
use Ptprv::PT qw(script setup);
use Ptprv::Script;
use Ptprv::Test;

my ($LABEL, $WORKER, $TID, $PAYLOAD) = (6400013, 6400015, 6400100, 75000030);
my ($MONOTONIC, $RAW, $BOOTTIME) = (1, 4, 7);
my ($PID, $THREAD) = (200_000, 200_002);
my $SECOND = 1_000_000_000;

# One task, from 2000 to 3000.
sub nanos6 (%options) {
	my $run = Ptprv::Nanos6->new(pid => $PID, %options);
	my $tid = $run->{pid} + 2;
	$run->worker(1000, 1, $tid)->on(1000, 1, task_label => "work $run->{rank}", 'a.c', 4);
	$run->create(1500, 1, [4, 1])->on(2000, 1, task_start => 1)->on(3000, 1, 'task_end');
	return $run->on(4000, 1, thread_shutdown => $tid);
}

# The worker runs from 1 s on, after another process's thread with the same low bits.
sub recording (%options) {
	my $data = Ptprv::Script->new(%options)->process(twin => $THREAD - 0x10000);
	$data->process(app => $PID, $THREAD)->run($SECOND - 100, 1, $THREAD - 0x10000);
	return $data->run($SECOND, 1, $THREAD)->run($SECOND + 20_000, 1, 0);
}

sub tasks ($trace, $row) { return [$trace->bursts($row, $LABEL)] }

sub has_task ($trace, $begin, $end) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	same_list tasks($trace, $_), [[$begin, $end, 'work 0']], "the task is on $_->{name}"
		for $trace->cpu(1), $trace->thread($THREAD);
	return;
}

sub refused ($message, $name, @inputs) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return fails_with report(@inputs, qw(-o refused.prv)), 1, $message, $name;
}

subtest 'ranks' => sub {
	my @corrections = (0, 500, -700, -$SECOND - 1, 2 * $SECOND);
	nanos6(rank => $_, ranks => 5, start => (9 + 7 * $_) * $SECOND, correction => $corrections[$_])
		->save('job') for keys @corrections;
	my $trace = convert('job');
	same_list [map { @{ tasks($trace, $trace->cpu(1, $_ + 1)) } } keys @corrections],
		[map { [(map { 9 * $SECOND + $_ } 2000 + $corrections[$_], 3000 + $corrections[$_]), "work $_"] }
			keys @corrections], "each is moved by its correction to rank 0's clock";
	is scalar(grep { $_->{name} =~ /rank [0-4]/ } $trace->rows(2)), 5, 'rows name their ranks';

	$trace = convert(qw(job/2 job/1));
	like $trace->{err}, qr/5 ranks, of which 2 are here/, 'some of them';
	same_list [map { $trace->bursts($_, $LABEL) } reverse $trace->rows(1)],
		[map { [23 * $SECOND + $_->[0], 23 * $SECOND + $_->[0] + 1000, $_->[1]] }
			[2000, 'work 2'], [3200, 'work 1']], 'on the clock of the first';
	refused qr/not ranks of one job/, 'a rank twice', qw(job job/1);
	refused qr/not ranks of one job/, 'two runs', map { nanos6()->save($_) } qw(one two);
};

subtest "perf record -k, with $_->[0]" => sub ($version, $clock, $other) {
	nanos6(version => $version, start => $SECOND)->save('trace');
	recording(clock => $clock)->save('perf.data');
	for my $inputs ([qw(perf.data trace)], [qw(trace perf.data)]) {
		my $trace = convert(@$inputs);
		has_task($trace, $SECOND + 2000, $SECOND + 3000);
		is scalar $trace->rows(1), 2, 'on one set of CPUs';
		is +($trace->bursts($trace->cpu(1), $WORKER))[0][2], "thread $THREAD", 'with the whole tid';
	}
	refused qr/cannot be put on one clock.*\n.*perf record -k CLOCK_MONOTONIC/, 'another clock',
		recording(clock => $_)->save('perf.data'), 'trace' for $other, $BOOTTIME, undef;
}, @$_ for ['2.4.1', $MONOTONIC, $RAW], ['2.5', $RAW, $MONOTONIC], ['2.6', $MONOTONIC, $RAW];

# The monotonic clock runs at half the rate of perf's, and then alike. The raw one does not drift.
sub with_pairs ($data) {
	$data->side(clocks => $SECOND + $_->[0], 5 * $SECOND + $_->[1], 7 * $SECOND + $_->[0], 0, 10)
		for [0, 0], [5000, 2500], [20_000, 17_500];
	return $data;
}

subtest "pt-record's pairs of clocks" => sub {
	my $pt = setup(time_shift => 0, time_mult => 1, time_zero => 0, timing => 'tsc');
	my $data = with_pairs(recording(pt => $pt))->itrace_start([$SECOND, 1, $PID, $THREAD]);
	$data->auxtrace(1, script("psb; tsc ${\ ($SECOND + 4500) }; psbend; ptw4 42"),
		reference => 2 * $SECOND)->save('perf.data');
	my $trace = convert('perf.data', nanos6(start => 5 * $SECOND)->save('trace'));
	has_task($trace, $SECOND + 4000, $SECOND + 5500);
	same_list [grep { $_->[1] } $trace->changes($trace->thread($THREAD), $PAYLOAD)],
		[[$SECOND + 4500, 42]], 'with its PTWRITE inside';

	my $records = slurp('out.prv') =~ s/.*\n.*\n//r;
	is convert(qw(trace perf.data))->{origin}, $trace->{origin} + 4 * $SECOND,
		"the origin is on the first input's clock";
	ok slurp('out.prv') =~ s/.*\n.*\n//r eq $records, 'and the records are the same';
	is_deeply [map { $_->{ns} } grep { $_->{name} =~ /task_(?:start|end)/ } events(qw(perf.data trace))],
		[5 * $SECOND + 2000, 5 * $SECOND + 3000], "text has each input's own time";

	$trace = convert('perf.data', nanos6(version => '2.5', start => 7 * $SECOND)->save('trace'));
	has_task($trace, $SECOND + 2000, $SECOND + 3000);
};

subtest 'a recording of one host of a job' => sub {
	nanos6(ranks => 2, pid => 300, start => 50 * $SECOND)->save('job');
	nanos6(ranks => 2, rank => 1, start => $SECOND, correction => 400)->save('job');
	my $trace = convert(recording(clock => $MONOTONIC)->save('perf.data'), 'job');
	same_list [map { @{ tasks($trace, $trace->cpu(1, $_)) } } 2, 1],
		[[$SECOND + 2000, $SECOND + 3000, 'work 1'], [$SECOND + 1600, $SECOND + 2600, 'work 0']],
		'the other rank is placed by the corrections';
};

subtest "2.4's numbers for CPUs are its own" => sub {
	my $run = Ptprv::Nanos6->new(version => '2.4', pid => $PID, cpus => [0], start => $SECOND);
	$run->worker(1000, 0, $THREAD)->on(1000, 0, task_label => 'work 0', 'a.c', 4);
	$run->create(1500, 0, [4, 1])->on(2000, 0, task_execute => 1)->on(3000, 0, task_end => 1);
	$run->on(4000, 0, thread_shutdown => $THREAD)->save('trace');
	my $trace = convert(recording(clock => $MONOTONIC)->save('perf.data'), 'trace');
	has_task($trace, $SECOND + 2000, $SECOND + 3000);
	is_deeply tasks($trace, $trace->cpu(0)), [], 'and not on the CPU that the trace names';
};

subtest 'two accounts of the kernel' => sub {
	nanos6(start => $SECOND)->switches(10, 1, other => 7)->save('trace');
	my $trace = convert(recording(clock => $MONOTONIC)->save('perf.data'), 'trace');
	like $trace->{err}, qr/kernel is left out/, "perf's is used";
	is_deeply [grep { $_->[1] == 7 } @{ $trace->cpu(1)->{events}{$TID} }], [], 'alone';
};

recording(clock => $MONOTONIC)->save('perf.data');
refused qr/do not overlap/, "a run at $_ ns", 'perf.data', nanos6(start => $_)->save('trace')
	for 0, 3 * $SECOND;
Ptprv::Script->new(clock => $MONOTONIC)->process(later => 7)->run(9 * $SECOND, 1, 7)
	->run(10 * $SECOND, 1, 0)->save('later.data');
refused qr/perf\.data and .* are 2\.00 s apart/, "the nearest of @$_ is named", @$_, 'trace'
	for [qw(perf.data later.data)], [qw(later.data perf.data)];
refused qr/not of one run.*process 300/, 'another process', 'perf.data',
	nanos6(start => $SECOND, pid => 300)->save('trace');

done_testing;

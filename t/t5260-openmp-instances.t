# Tasks in the summary, from marks and Nanos6 events that are dictated here: an untied task is one
# instance, each construct has its own row, and the self time leaves out what is nested.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use POSIX qw(ceil);
use Test::More;

use Ptprv::Nanos6;
use Ptprv::Script;
use Ptprv::Summary;
use Ptprv::Test;

# From lib/formats/marks.h.
my ($SIDE_MARKS, $MARK_OPENMP, $DEFINE_NAME, $DEFINE_OPENMP) = (8, 11, 1, 12);
my %MARK = (thread => 1, thread_end => 2, fork => 3, join => 5, primary => 6, member => 7,
	create => 8, begin => 10, pause => 11, end => 12);
my %CODE = (1 => [step => 'a.c:4'], 2 => [step => 'a.c:7'], 3 => [step => 'a.c:9']);
my ($PID, $WORKER, $START, $BLOCKED_TASKS) = (10, 11, 1000, 6400020);

sub definition ($kind, $id, @texts) {
	my $body = pack 'V Q< x32 Z* Z*', $kind, $id, @texts;
	return pack 'V a* x!8', ceil((4 + length $body) / 8), $body;
}

sub add_chunk ($data, $tid, $flags, $words, $lost_at = 0) {
	my $count = length($words) / 8;
	return $data->side($SIDE_MARKS,
		pack 'l<2 x8 V2 Q<3 a*', $PID, $tid, $flags, $count, $count, $lost_at ? 1 : 0, $lost_at, $words);
}

# Each mark is "NS WHAT FIRST SECOND", or "NS lost" for a gap that lasts until the next.
sub add_thread ($data, $tid, @marks) {
	my $words = '';
	for my $mark (@marks) {
		my ($ns, $what, @two) = split ' ', $mark;
		if ($what eq 'lost') {
			add_chunk($data, $tid, 0, $words, $START + $ns);
			$words = '';
		} else {
			$words .= pack 'Q<4', 2 << 62 | $MARK_OPENMP << 57 | $MARK{$what}, $START + $ns,
				map { $_ // 0 } @two[0, 1];
		}
	}
	return add_chunk($data, $tid, 0, $words);
}

# Serial code runs from 0 to 1000, and a region's implicit tasks 2 and 3 for 800 ns each, from 100
# and 110. Each thread has a CPU throughout.
sub region ($primary, $worker) {
	my $data = Ptprv::Script->new->process(app => $PID, $WORKER)->side(program => $PID, -1);
	$data->run($START, 0, $PID)->run($START, 1, $WORKER);
	$data->run($START + 1100, $_, 0) for 0, 1;
	$data->side(clocks => ($_) x 4, 0) for 1, 1 << 50;
	add_chunk($data, $PID, 1, join '', definition($DEFINE_OPENMP, 9, 'libomp', ''),
		map { definition($DEFINE_NAME, $_, @{ $CODE{$_} }) } sort keys %CODE);
	add_thread($data, $PID, '0 thread 0', '90 fork 1 1', '100 primary 2 1', @$primary,
		'900 end 2', '910 join 1', '1000 thread_end');
	add_thread($data, $WORKER, '95 thread 1', '110 member 3 1', @$worker, '1000 thread_end');
	return $data->save('perf.data');
}

sub has ($table, $keys, @rows) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is_deeply([sort @{ columns($table, split ' ', $keys) }], [sort @rows], $keys);
}

sub tasks ($summary) { return [grep { $_->{name} eq 'step' } @{ $summary->{regions} }] }

sub slices_named ($name) {
	report(qw(perf.data -o out.json));
	my $events = decode_json(slurp('out.json'))->{traceEvents};
	return scalar grep { $_->{ph} eq 'B' && $_->{name} eq $name } @$events;
}

my @MOVING = (['110 create 4 2', '200 begin 4 2', '250 pause 4', '600 begin 4 2', '700 end 4'],
	['300 begin 4 3', '500 pause 4']);

subtest 'an untied task that moves' => sub {
	my $summary = summary(region(@MOVING));
	has($summary->{regions}, 'name source count total_ns self_ns own_ns',
		'serial code null 1 1000 200 1000', 'parallel in step a.c:4 2 1600 1250 1600',
		'step a.c:7 1 500 500 350');
	has(tasks($summary), 'queued_ns', 150);
	is(fact($summary, 'instances'), '', 'every instance ends');
	is(summary(qw(perf.data --region step))->{duration_ns}, 501, '--region keeps all of it');
	is(slices_named('step'), 2 * 3, 'Perfetto has each piece on a thread and on a CPU');
	has(tasks(summary(qw(perf.data --time), $_)), 'count') for '220ns,', '270ns,', ',550ns';
	like(fact(summary(qw(perf.data --time), '150ns,550ns'), 'instances'), qr/^1 did not end/,
		'it is unfinished if the trace ends in a pause');
};

subtest 'untied tasks that overlap on one thread, with a task inside a piece' => sub {
	my $summary = summary(region(['110 create 4 2', '111 create 5 2', '112 create 6 3',
		'200 begin 4 2', '210 begin 5 4', '230 pause 5', '240 pause 4', '245 begin 4 2', '300 end 4',
		'400 begin 5 2', '410 begin 6 5', '450 end 6', '500 end 5'], []));
	has(tasks($summary), 'source count total_ns max_ns self_ns queued_ns',
		'a.c:7 2 390 290 330 175', 'a.c:9 1 40 40 40 null');
	has([grep { $_->{name} ne 'step' } @{ $summary->{regions} }], 'count self_ns', '1 200', '2 1405');
};

subtest 'an end that the thread of an earlier piece reports' => sub {
	my @primary = ('110 create 4 2', '111 create 5 3', '200 begin 4 2', '250 pause 4', '400 end 4');
	has(tasks(summary(region(\@primary, ['300 begin 4 3']))), 'count total_ns', '1 200');
	has(tasks(summary(region(\@primary, ['300 begin 4 3', '350 begin 5 3', '450 end 5']))),
		'source total_ns', 'a.c:7 150', 'a.c:9 100');
};

subtest 'a task that is cancelled in a pause' => sub {
	my $summary = summary(region(['110 create 4 2', '200 begin 4 2', '250 pause 4'], ['400 end 4']));
	has(tasks($summary), 'count total_ns queued_ns', '1 200 150');
	my $trace = convert('perf.data');
	is(($trace->changes(($trace->rows(2))[0], $BLOCKED_TASKS))[-1][1], 0, 'is blocked no longer');
};

subtest 'a gap that may hide a piece' => sub {
	for my $worker (['260 lost', '550 create 7 3'], ['150 lost', '550 create 7 3']) {
		has(tasks(summary(region($MOVING[0], $worker))), 'count');
	}
	has(tasks(summary(region($MOVING[0], ['150 lost', '160 create 7 3']))), 'total_ns', 500);
};

subtest 'a gap within a task' => sub {
	my $summary = summary(region([@{ $MOVING[0] }[0 .. 2]], ['300 begin 4 3', '400 lost']));
	has(tasks($summary), 'count');
	like(fact($summary, 'instances'), qr/^2 did not end/, 'cuts it and the task around it');
	has(tasks(summary(region(['110 create 4 2'], ['300 begin 4 3', '400 lost']))), 'count');
};

subtest 'two constructs in one function' => sub {
	my @lengths = ((10) x 3, 100, (10) x 2, 100);
	my @marks;
	for my $i (keys @lengths) {
		my ($id, $ns) = (4 + $i, 110 + 110 * $i);
		push @marks, $ns - 1 . " create $id " . ($lengths[$i] == 10 ? 2 : 3), "$ns begin $id 2",
			$ns + $lengths[$i] . " end $id";
	}
	my $summary = summary(region(\@marks, []));
	has(tasks($summary), 'source count median_ns', 'a.c:7 5 10', 'a.c:9 2 100');
	is_deeply([grep { $_->{duration_ns} != $_->{median_ns} && $_->{name} eq 'step' }
		@{ $summary->{slowest} }], [], 'neither has an outlier');
	is_deeply([map { summary(qw(perf.data --region), "step$_")->{duration_ns} } '', qw(@4 @5 @slowest)],
		[761, 101, 11, 101], '--region goes by the name alone');
	my $text = report(qw(--summary perf.data))->{out};
	like($text, qr/^ +Name +Source +Kind +Count +Total +Self +Median/m, 'the columns of the text');
	like($text, qr/^ +step +a\.c:9 +task +2 /m, 'and a row');
};

subtest "Nanos6's tasks" => sub {
	my $run = Ptprv::Nanos6->new->worker(1, 0, 102);
	my @sources = ('a.c:1:9', 'a.c:5:9', '');
	for my $type (keys @sources) {
		my $ns = 100 * (1 + $type);
		$run->on($ns, 0, task_label => 'work', $sources[$type], $type)->create($ns + 1, 0, [$type, 1 + $type]);
		$run->on($ns + 20, 0, task_start => 1 + $type)->on($ns + 30 + $type, 0, 'task_end');
	}
	has(summary($run->on(500, 0, thread_shutdown => 102)->save('trace'))->{regions},
		'name source total_ns self_ns', 'work a.c:1:9 10 10', 'work a.c:5:9 11 11', 'work null 12 12');
	unlike(report(qw(--summary trace))->{out}, qr/\bSelf\b/, 'with no column Self, as none nests');
};

subtest 'the self time of marked regions' => sub {
	my $data = Ptprv::Script->new->process(app => $PID)->run(10, 0, $PID)->run(2000, 0, 0);
	add_marks($data, $PID, $PID => [[100, begin => 'outer'], [200, begin => 'inner'],
		[250, begin => 'inner'], [270, 'end'], [300, 'end'], [400, wait => 'barrier'], [450, 'end'],
		[1100, 'end']]);
	has(summary($data->save('perf.data'))->{regions}, 'name source total_ns self_ns',
		'outer null 1000 850', 'inner null 120 100', 'barrier null 50 50');
};

done_testing;

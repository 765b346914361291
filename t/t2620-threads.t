# Threads keep their identity through reused tids, renames, execs and PID namespaces, and
# recordings that see less draw only what they saw.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my ($RUNNING, $NOT_ALIVE, $RUNNABLE, $BLOCKED, $UNKNOWN) = (1, 2, 7, 9, 14);
my $PREEMPTIONS = 6_400_101;

sub drawn ($data, @args) { return convert($data->save('perf.data'), '--strict', @args) }
sub names ($trace) { return [map { $_->{name} } $trace->rows(2)] }
sub history ($trace, $row) { return [map { @$_[0, 2] } $trace->states($row)] }

sub arrows ($trace) {
	return [map { [$_->{from}{name}, $_->{to}{name}, $_->@{qw(sent received)}] } $trace->arrows(1)];
}

subtest 'a tid that is used again' => sub {
	my $data = Ptprv::Script->new->process(make => 10)->process(cron => 5);
	$data->run(1000, 0, 10)->spawn(1100, 0, cc => 20)->run(1200, 1, 20);
	$data->exits([1300, 1, 20])->run(1310, 1, 5, 'X');
	$data->spawn(1400, 1, backup => 20)->run(1500, 1, 20)->run(1600, 1, 0);
	my $trace = drawn($data, '--all-threads');
	my ($old, $new) = grep { $_->{name} =~ / 20\z/ } $trace->rows(2);
	is_deeply([map { $_->{name} } $old, $new], ['cc 20', 'backup 20'], 'has two rows');
	is_deeply(history($trace, $old),
		[1000, $NOT_ALIVE, 1100, $RUNNABLE, 1200, $RUNNING, 1310, $NOT_ALIVE], 'the first life');
	is_deeply(history($trace, $new),
		[1000, $NOT_ALIVE, 1400, $RUNNABLE, 1500, $RUNNING, 1600, $BLOCKED], 'the second');
	is_deeply(names(drawn($data, qw(--program make))), ['make 10', 'cc 20'],
		'only one is of the program');
};

subtest 'a rename' => sub {
	my $data = Ptprv::Script->new->process(app => 10)->process(old => 30);
	$data->run(1000, 0, 30)->calls(1100, 0, 1)->comm([1200, 0, 30], 'new');
	$data->thread(30)->{comm} = 'new';
	my $trace = drawn($data->calls(1300, 0, 1)->run(1400, 0, 10), qw(--all-threads --program app));
	is_deeply(names($trace), ['app 10', 'new 30'], 'the row has the last name');
	is_deeply([($trace->bursts($trace->cpu(0), $PREEMPTIONS))[0, 1]],
		[[1000, 1200, 'old'], [1200, 1400, 'new']], 'the CPU has each in its time');
	is_deeply([map { $_->{comm} } events('perf.data')], [qw(swapper old old new new new)],
		'and so has --text');
};

sub check_exec ($data) {
	my $trace = drawn($data);
	is_deeply(history($trace, $trace->thread(11)), [1000, $RUNNING, 1200, $NOT_ALIVE], 'ends it');
	return is_deeply(history($trace, $trace->thread(10)),
		[1000, $RUNNING, 1110, $NOT_ALIVE, 1200, $RUNNING, 1300, $BLOCKED, 1400, $RUNNING],
		'and goes on as the first');
}

for my $traced (0, 1) {
	my $data = Ptprv::Script->new->process(app => 10, 11)->run(1000, 0, 10)->run(1000, 1, 11);
	$data->exits([1100, 0, 10])->run(1110, 0, 0, 'Z')->comm([1200, 1, 10], 'next', 1);
	$data->trace([1210, 1, 10], 'sched:sched_process_exec', pid => 10, old_pid => 11) if $traced;
	$data->{running}[1] = 10;
	subtest "an exec by another thread than the first, traced $traced" => \&check_exec,
		$data->run(1300, 1, 0)->run(1400, 1, 10);
}

for my $fields ('TID TIME CPU', 'TID TIME') {
	my $data = Ptprv::PerfData->new(sample_type => [split ' ', $fields]);
	$data->switches([1000, 0, 10], 'in')->switches([1000, 1, 10, 11], 'in')->exits([1110, 0, 10]);
	$data->comm([1200, 1, 10], 'next', 1)->switches([1300, 1, 10], 'out');
	subtest "the same in switch records with $fields" => \&check_exec,
		$data->switches([1400, 1, 10], 'in');
}

subtest 'a PID namespace' => sub {
	# The kernel's 500 and 501 are 2 and 3 inside. Its own 3 is outside, where samples say 0.
	my %inside = (500 => [2, 2], 501 => [2, 3], 3 => [0, 0], 0 => [0, 0]);
	my $data = Ptprv::PerfData->new->comm([0, 0, 2, 2], 'app')->comm([0, 0, 2, 3], 'app');
	my %comm = (500 => 'app', 501 => 'app', 3 => 'rcu', 0 => 'swapper');
	my @order = (0, 500, 3, 501, 0);
	for my $i (1 .. $#order) {
		my ($prev, $next) = @order[$i - 1, $i];
		my $at = [1000 * $i, 0, @{ $inside{$prev} }];
		$data->trace([1500, @$at[1 .. 3]], 'sched:sched_waking', common_pid => 500, pid => 501)
			if $prev == 500;
		$data->trace($at, 'sched:sched_switch', common_pid => $prev, prev_pid => $prev,
			prev_comm => $comm{$prev}, prev_state => 1, next_pid => $next,
			next_comm => $comm{$next});
	}
	my $trace = drawn($data);
	is_deeply(names($trace), ['app 2', 'app 3', 'rcu 3 (outside the namespace)'], 'rows');
	is_deeply(history($trace, $trace->thread(3)),
		[1000, $UNKNOWN, 1500, $RUNNABLE, 3000, $RUNNING, 4000, $BLOCKED], 'states');
	is_deeply(arrows($trace), [['app 2', 'app 3', 1500, 3000]], 'wake-ups');
};

for my $events (['wakeup'], ['waking', 'wakeup']) {
	my $data = Ptprv::Script->new->process(app => 10, 11)->run(1000, 0, 11)->run(1100, 0, 10);
	$data->trace([1200 + $_, 0, 10], "sched:sched_$events->[$_]", pid => 11) for keys @$events;
	is_deeply(arrows(drawn($data->run(1300, 1, 11))), [['app 10', 'app 11', 1200, 1300]],
		"one arrow from @$events");
}

subtest "only the program's switch records, as without privilege" => sub {
	my $data = Ptprv::PerfData->new->comm([0, 0, 10], 'app');
	$data->switches([1000, 0, 10], 'in')->switches([1100, 0, 10], 'preempted');
	$data->switches([1200, 1, 10], 'in')->switches([1300, 1, 10], 'out');
	my $trace = drawn($data->switches([1400, 0, 10], 'in')->exits([1450, 0, 10])
		->switches([1500, 1, 11], 'in'));
	is_deeply(history($trace, $trace->thread(10)), [1000, $RUNNING, 1100, $RUNNABLE, 1200, $RUNNING,
		1300, $BLOCKED, 1400, $RUNNING, 1450, $NOT_ALIVE], 'the thread is known throughout');
	is_deeply(history($trace, $trace->cpu(0)),
		[1000, $RUNNING, 1100, $UNKNOWN, 1400, $RUNNING, 1450, $UNKNOWN], 'a CPU is never idle');
};

subtest 'switch records that name no CPU' => sub {
	my $data = Ptprv::PerfData->new(sample_type => [qw(TID TIME)])->comm([0, 0, 10], 'app');
	$data->switches([1000, 0, 10], 'in')->round->switches([1100, 0, 10], 'preempted')->round;
	$data->switches([1200, 1, 10], 'in')->round->switches([1300, 1, 10], 'out');
	my $trace = drawn($data->switches([1400, 0, 10], 'in')->round);
	is_deeply(history($trace, $trace->thread(10)), [1000, $RUNNING, 1100, $RUNNABLE, 1200, $RUNNING,
		1300, $BLOCKED, 1400, $RUNNING], 'still give the states');
	$trace = convert($data->lost([1500, 1, 10], 3)->switches([1600, 1, 10], 'out')->save('lost.data'));
	is_deeply(history($trace, $trace->thread(10)),
		[1000, $RUNNING, 1100, $RUNNABLE, 1200, $UNKNOWN, 1600, $BLOCKED],
		'a loss may have begun anywhere in the round before');
};

subtest "only the program's tracepoints, which miss its returns" => sub {
	my $data = Ptprv::Script->new(cmdline => [qw(perf record -p 10)])->process(app => 10);
	$data->{running}[0] = 10;
	$data->calls(1000, 0, 1)->run(1100, 0, 0)->{running}[1] = 10;
	my $trace = drawn($data->calls(1200, 1, 1));
	is_deeply(history($trace, $trace->thread(10)), [1000, $RUNNING, 1100, $UNKNOWN, 1200, $RUNNING],
		'time off the CPU is unknown');
	is_deeply(history($trace, $trace->cpu(0)), [1000, $RUNNING, 1100, $UNKNOWN], 'as is the CPU');
};

done_testing;

# Lost records and cut files: each gap is drawn and totalled, and no state crosses it.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my ($RUNNING, $RUNNABLE, $BLOCKED, $UNKNOWN) = (1, 7, 9, 14);
my ($SYSCALL, $INTERRUPT, $LOST) = (6_400_102, 75_000_010, 75_000_040);

sub history ($trace, $row) { return [map { @$_[0, 2] } $trace->states($row)] }

sub spans ($trace, $row, $type, $label = qr//) {
	return [map { @$_[0, 1] } grep { $_->[2] =~ $label } $trace->bursts($row, $type)];
}

subtest 'a full buffer' => sub {
	# On CPU 0, 10 is in a call and in an interrupt. 11 runs on CPU 1, and 12 has been woken.
	my $data = Ptprv::Script->new->process(app => 10 .. 12);
	$data->run(1000, 0, 10)->run(1000, 1, 12)->run(1100, 1, 11)->wake(1200, 1, 12);
	$data->tracepoint('irq:softirq_exit');
	$data->trace([1300, 0, 10], 'raw_syscalls:sys_enter', id => 0);
	$data->trace([1400, 0, 10], 'irq:softirq_entry', vec => 1)->wake(1500, 0, 99);
	$data->lost([2000, 0, 10], 42)->trace([2100, 0, 10], 'raw_syscalls:sys_exit', id => 0);
	my $trace = convert($data->run(2200, 0, 12)->run(2300, 1, 0)->save('perf.data'));
	my $cpu = $trace->cpu(0);

	like($trace->{err}, qr/42 records in 1 gap, 500 ns/, 'is totalled');
	is_deeply([map { spans($trace, $trace->cpu($_), $LOST) } 0, 1], [[1500, 2000], []], 'and drawn');
	is_deeply(history($trace, $cpu), [1000, $RUNNING, 1500, $UNKNOWN, 2100, $RUNNING], 'the CPU');
	is_deeply(history($trace, $trace->thread(10)),
		[1000, $RUNNING, 1500, $UNKNOWN, 2100, $RUNNING, 2200, $BLOCKED], 'its thread');
	is_deeply(history($trace, $trace->thread(11)), [1000, $UNKNOWN, 1100, $RUNNING, 2300, $BLOCKED],
		'one that runs elsewhere stays known');
	is_deeply(history($trace, $trace->thread(12)),
		[1000, $RUNNING, 1100, $BLOCKED, 1200, $RUNNABLE, 1500, $UNKNOWN, 2200, $RUNNING],
		'one that might have run there does not');
	is_deeply(spans($trace, $_, $SYSCALL, qr/read/), [1300, 1500], "the call ends on $_->{name}")
		for $cpu, $trace->thread(10);
	is_deeply(spans($trace, $cpu, $INTERRUPT, qr/softirq/), [1400, 1500], 'and so does the interrupt');
	is_deeply(spans($trace, $cpu, $_, qr/Unknown/), [1500, 2100], "type $_ is unknown meanwhile") for $SYSCALL, $INTERRUPT;
	is_deeply(spans($trace, $trace->thread(10), $SYSCALL, qr/Unknown/), [1500, 2100], 'on the thread too');
	is_deeply([$trace->arrows(1), $trace->arrows(2)], [], 'no arrow crosses');
	is_deeply([map { $_->@{qw(ns cpu)} } grep { $_->{name} eq 'lost' } events('perf.data')],
		[1500, 0], '--text has it');
	fails_with(report(qw(--strict -o strict.prv)), 1, qr/--strict/, '--strict fails');
};

subtest 'a record that is older than the LOST before it' => sub {
	my $data = Ptprv::Script->new->process(app => 10, 11)->run(1000, 0, 10)->lost([2000, 0, 10], 5);
	my $trace = convert($data->run(1990, 0, 11)->calls(3000, 0, 1)->save('perf.data'));
	is_deeply(spans($trace, $trace->cpu(0), $LOST), [1000, 1990], 'ends the gap');
	is_deeply(history($trace, $trace->thread(11)), [1000, $UNKNOWN, 1990, $RUNNING], 'and counts');
};

subtest 'a buffer that is still full at the end' => sub {
	my $data = Ptprv::Script->new->process(app => 10, 11)->run(1000, 0, 10)->run(1000, 1, 11);
	$data->calls(1100, 0, 1)->lost([1200, 0, 10], 5)->calls(1300, 0, 1)->calls(2000, 1, 1);
	my $trace = convert($data->lost_in_all(0, 12)->save('perf.data'));
	like($trace->{err}, qr/12 records in 2 gaps/, "perf's total counts each record once");
	is_deeply(spans($trace, $trace->cpu(0), $LOST), [1110, 1200, 1310, $trace->end], 'both gaps');
};

subtest 'a thread that turns up without a switch' => sub {
	my $data = Ptprv::Script->new->process(app => 10)->process(other => 20)->run(1000, 0, 10);
	$data->trace([2000, 0, 20], 'raw_syscalls:sys_exit');
	unlike(convert($data->save('perf.data'))->{err}, qr/lacks/, 'is no fault while perf is stopping');
	like(convert($data->run(3000, 1, 10)->save('perf.data'))->{err}, qr/lacks 1 context switch/,
		'but is if switches go on');
};

subtest 'a cut between the buffers of two CPUs' => sub {
	my $data = Ptprv::Script->new(pipe => 1)->process(app => 10, 11);
	$data->run(1000, 0, 10)->calls(2000, 0, 1)->run(1000, 1, 11)->run(1500, 1, 0);
	my $trace = convert(spew('cut.data', substr $data->bytes, 0, -20));
	like($trace->{err}, qr/cut short/, 'is warned of');
	is_deeply(spans($trace, $trace->cpu(1), $LOST), [1000, $trace->end], 'the later CPU has a gap');
	is_deeply(history($trace, $trace->thread(11)), [1000, $UNKNOWN], 'which its thread does not cross');
};

done_testing;

# Recordings that go wrong on this machine: buffers that are too small, and recorders that are
# killed.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(any max sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();
my ($UNKNOWN, $SYSCALL, $INTERRUPT, $LOST) = (14, 6_400_102, 75_000_010, 75_000_040);

sub overlaps ($gap, @spans) { return any { $_->[0] < $gap->[1] && $_->[1] > $gap->[0] } @spans }

subtest 'buffers that are too small' => sub {
	# perf is held while the program overfills them, so that no machine is fast enough.
	my $program = 'for (1 .. 3) { kill STOP => getppid; getppid for 1 .. 2000; '
		. 'kill CONT => getppid; select undef, undef, undef, 0.1 }';
	run(qw(perf record -N -B --no-bpf-event -a -m 4 -o small.data -e sched:sched_switch
		-e sched:sched_waking -e irq:softirq_e* -e raw_syscalls:* --exclude-perf --), $^X, '-e', $program);
	my $trace = convert('small.data');
	my $dump = run(qw(perf script --show-lost-events --ns -F), 'cpu,time', qw(-i small.data))->{out};
	my @lost = map { /\[(\d+)\] +(\d+)\.(\d+): PERF_RECORD_LOST lost (\d+)/ ? [0 + $1, "$2$3", $4] : () }
		split /\n/, $dump;
	my $totals = sum0 run(qw(perf report -D -i small.data))->{out} =~ /lost samples :(\d+)/g;
	my $records = max($totals, sum0 map { $_->[2] } @lost);
	cmp_ok($records, '>', 1000, 'perf lost records');
	like($trace->{err}, qr/ $records records in \d+ gaps/, 'the total is the same');

	my @threads = map { $trace->states($_) } $trace->rows(2);
	for my $number (map { $_->{name} =~ /^CPU (\d+)/ } $trace->rows(1)) {
		my $cpu = $trace->cpu($number);
		my @gaps = $trace->bursts($cpu, $LOST);
		my @known = ((grep { $_->[2] != $UNKNOWN } $trace->states($cpu)),
			grep { $_->[2] ne 'Unknown' } map { $trace->bursts($cpu, $_) } $SYSCALL, $INTERRUPT);
		my @waits = ((grep { $_->[2] =~ /^(?:7|9|12)\z/ } @threads),
			map { [$_->@{qw(sent received)}] } $trace->arrows(1), $trace->arrows(2));
		# A gap ends with the next record, whose time is a little before the LOST's.
		is_deeply([grep { $_->[0] == $number && !overlaps([$_->[1] - 1e6, $_->[1]], @gaps) } @lost],
			[], "CPU $number: each loss is drawn");
		is_deeply([grep { overlaps($_, @known) } @gaps], [], 'nothing is known of it in a gap');
		is_deeply([grep { overlaps($_, @waits) } @gaps], [], 'and no wait or arrow crosses one');
	}
};

sub children ($pid) { return split ' ', slurp("/proc/$pid/task/$pid/children") }

# The program counts its ticks in a file, each with a call that nothing else of it makes.
my $TICKER = 'open my $f, ">", "ticks"; for (1 .. 6000) { getppid; syswrite $f, "."; '
	. 'select undef, undef, undef, 0.1 }';
my ($TICKS, $TICKS_AT_RISK) = (35, 20);

for my $options (['-a'], ['-z']) {
	subtest "pt-record @$options and perf are killed" => sub {
		unlink 'ticks';
		my $path = "killed$options->[0].data";
		my $job = start(built('bin/pt-record'), @$options, qw(--without pt -o), $path,
			'--', $^X, '-e', $TICKER);
		wait_until(sub { (-s 'ticks' // 0) >= $TICKS });
		my $ticks = -s 'ticks';
		# Both pt-record and perf finish the file if they see the program die, so all stop first.
		my @all = ($job->{pid}, children($job->{pid}));
		kill STOP => @all;
		kill KILL => reverse @all;
		finish($job);

		my $trace = convert($path);
		like($trace->{err}, qr/unfinished/, 'a warning says so');
		is(scalar $trace->rows(2), 1, 'the program is known');
		my @calls = grep { $_->[2] eq 'getppid' } $trace->bursts(($trace->rows(2))[0], $SYSCALL);
		cmp_ok(scalar @calls, '>=', $ticks - $TICKS_AT_RISK, 'all but two seconds are there');
	};
}

done_testing;

# Marks lie on the kernel's timeline, and on the row of the thread, process or rank that made them.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my ($SYSCALL, $RUNNING_ON, $VARIABLE) = (6_400_102, 75_000_011, 75_000_103);
my $trials = compile(source('t/marked/trials.c'));

sub tally ($trace, $row) {
	my %counts;
	$counts{$_}++ for @{ values_on($trace, $row) };
	return join ' ', map { "$_=$counts{$_}" } sort keys %counts;
}

# As on a host whose ticks are not steady. The offset is that of marks_control.uses_ticks.
my @no_ticks = (qw(sh -c),
	'dd if=/dev/zero of="$PTMARK_DIR/control" bs=1 seek=24 count=1 conv=notrunc && exec "$@"', 'sh');

# Interrupts pt-record as it begins each reading of the clocks, which follows a madvise().
spew('interrupt.c', <<'END');
#include <dlfcn.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
static __thread int armed;
int madvise(void *at, size_t size, int advice)
{
	armed = 1;
	return syscall(SYS_madvise, at, size, advice);
}
int clock_gettime(clockid_t clock, struct timespec *now)
{
	static int (*real)(clockid_t, struct timespec *);
	if (!real)
		real = dlsym(RTLD_NEXT, "clock_gettime");
	if (armed)
		armed = usleep(50);
	return real(clock, now);
}
END
my $interrupter = compile('interrupt.c', flags => [qw(-shared -fPIC)], libs => ['-ldl']);
my %interrupted = (LD_PRELOAD => $interrupter, ASAN_OPTIONS => 'verify_asan_link_order=0');

for my $case (['by ticks', {}], ['on another clock', {}, qw(-k mono)], ['without ticks', {}, @no_ticks],
	['if pt-record is interrupted', \%interrupted])
{
	my ($name, $environment, @words) = @$case;
	subtest "regions contain their system calls, $name" => sub {
		local @ENV{ keys %$environment } = values %$environment;
		record_marks(qw(--only syscalls -m 16M), @words, $trials, 'calls');
		my $trace = convert('perf.data');
		my ($thread) = $trace->rows(2);
		my @regions = $trace->bursts($thread, $REGION);
		my @calls = grep { $_->[2] =~ /nanosleep|getppid/ } $trace->bursts($thread, $SYSCALL);
		shift @calls while $calls[0][2] eq 'getppid'; # the shell's
		is_deeply([scalar @regions, scalar @calls], [10_001, 10_001], 'all are there');
		is(scalar(grep { $calls[$_][0] < $regions[$_][0] || $calls[$_][1] > $regions[$_][1] }
			keys @calls), 0, 'none sticks out');
	};
}

subtest 'a region follows its thread' => sub {
	my @cpus = grep { !run('taskset', '-c', $_, 'true')->{status} } 0, 1;
	plan skip_all => 'it takes CPUs 0 and 1' if @cpus < 2;
	record_marks(qw(-a --only sched), $trials, 'travel', (@cpus) x 5);
	my $trace = convert('perf.data');
	my ($thread) = $trace->rows(2);
	my ($region) = $trace->bursts($thread, $REGION);
	for my $cpu (@cpus) {
		my @stays = grep { $_->[2] =~ /^CPU $cpu\b/ && $_->[0] > $region->[0] && $_->[1] < $region->[1] }
			$trace->bursts($thread, $RUNNING_ON);
		same_list([grep { $_->[0] > $region->[0] && $_->[1] < $region->[1] }
				$trace->bursts($trace->cpu($cpu), $REGION)],
			[map { [@$_[0, 1], 'travel'] } @stays], "to CPU $cpu");
	}
};

subtest 'threads, fork and exec' => sub {
	record_marks('--only=sched', $trials, 'family');
	my $trace = convert('perf.data');
	my @rows = $trace->rows(2);
	same_list([map { tally($trace, $_) } @rows],
		['beside=1000 parent=1001', ('thread=1000') x 8, 'Unknown=1000 child=1000 successor=1000'],
		'each has its own; the child was not seen to begin the region that it was born in');
	same_list(values_on($trace, $rows[-1], type_named($trace, 'sum')), [5, 1], 'exec clears counters');
};

subtest 'the example' => sub {
	record_marks(qw(-a --only sched), built('examples/solver'));
	my $trace = convert('perf.data');
	same_list([map { tally($trace, $_) } $trace->rows(2)],
		['', 'barrier=200 checkpoint=1 iteration=401 sweep=200', 'barrier=200 iteration=400 sweep=200'],
		'counts');
};

subtest "SimGrid's ranks" => sub {
	plan skip_all => 'smpicc, from libsimgrid-dev, is absent' if run(qw(smpicc -show))->{status};
	my $ring = compile(source('examples/ranks/ring.c'), cc => ['smpicc']);
	my $result = record_marks(qw(--only sched smpirun -np 4 -platform),
		source('examples/ranks/cluster.xml'), '--cfg=smpi/privatization:mmap', $ring);
	is($result->{status}, 0, 'it runs') or diag $result->{err};
	my $trace = convert('perf.data');
	for my $rank (0 .. 3) {
		my $row = $trace->row("rank $rank");
		same_list(values_on($trace, $row), ["part $rank", ('exchange', "part $rank") x 3],
			"the regions of rank $rank");
		same_list(values_on($trace, $row, $VARIABLE), [('token') x 3], 'its global');
		same_list(values_on($trace, $row, type_named($trace, 'token')),
			[map { ($rank - $_) % 4 + 1 } 1 .. 3], 'and what that held');
	}
};

done_testing;

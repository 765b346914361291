# Live: an unmarked program is slow for one planted reason, whose size it measures itself. With and
# without -a, the first finding names that reason at that size. A run in which the machine itself took
# much of the time says so and is skipped, since the planted reason is then not the whole truth.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first max sum0);
use POSIX qw(mkfifo);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();
my ($RUN_NS, $TOLERANCE, $DISTURBED) = (400e6, 0.15, 0.06);
my $PROGRAM = built('t/causes');
my $CPUS = 0 + run('nproc')->{out};
mkfifo('fifo', oct 600);

sub off_cpu ($truth) { return $truth->{elapsed} - $truth->{cpu} }
sub unused_of_two ($truth) { return $truth->{elapsed} - $truth->{cpu} / 2 }
sub measured ($key) { return sub ($truth) { $truth->{$key} } }

# Each has the finding's kind, its text (with -a, and without if that differs), and its size from what
# the program measured. `by` are other processes, and `contended` says that they or its threads are
# meant to keep it waiting.
my $CANNOT_TELL = qr/waited for a CPU for .* this recording cannot tell who/;
my @CAUSES = (
	{ name => 'a hog', run => 'work', by => [[hog => 'hog']], contended => 1, kind => 'cpu_contention',
		text => [qr/^other processes .* got \d+% of a CPU; the rest went to hog \d+/, $CANNOT_TELL], size => measured('delay') },
	{ name => 'many small thieves', run => 'work', by => [map { [hog => "thief$_"] } 1 .. 9], contended => 1,
		kind => 'cpu_contention', text => [qr/got \d+% of a CPU; .*thief\d \d+ \(\d+%\).* and \d+ more/, $CANNOT_TELL],
		size => measured('delay') },
	{ name => 'a busy CPU after each sleep', run => 'starve', by => [[hog => 'hog']], contended => 1,
		kind => 'cpu_contention', text => [qr/^other processes .* went to hog \d+/, $CANNOT_TELL], size => measured('delay') },
	{ name => 'four threads on one CPU', run => 'crowd', contended => 1, kind => 'cpu_contention',
		text => [qr/own threads took turns on 1 CPU/], size => sub ($t) { $t->{cpu} * 3 / 4 } },
	{ name => 'a CPU quota', run => 'work', quota => 1, contended => 1, kind => 'cpu_quota',
		text => [qr/quota throttled .* may use 10.0 ms in every 50.0 ms/], size => measured('throttled') },
	{ name => 'sleeps', run => 'nap', kind => 'blocked',
		text => [qr/slept in (?:clock_)?nanosleep/], size => \&off_cpu },
	{ name => 'a slow writer', run => 'pipe', by => [[feed => 'fifo']], kind => 'blocked',
		text => [qr/slept in read, woken by feeder \d+/, qr/slept in read/], size => \&off_cpu },
	{ name => 'tiny system calls', run => 'tiny-calls', kind => 'syscall', options => [qw(-m 32M)],
		text => [qr/^100\d\d\d system calls .*getppid/], size => measured('cpu'), at_least => 0.4 },
	{ name => 'long system calls', run => 'long-calls', kind => 'syscall',
		text => [qr/system calls kept a CPU busy .*: read/], size => measured('cpu') },
	{ name => 'page faults', run => 'faults', kind => 'page_faults', options => [qw(-m 32M)],
		text => [qr/^1[5-9]\d{4} page faults/], size => measured('cpu'), at_least => 0.4 },
	{ name => 'a hot function', run => 'work', kind => 'function', options => ['--sample=1000'],
		text => [qr/ in spin\b/], size => measured('cpu') },
	{ name => 'a lock', run => 'lock', cpus => 2, kind => 'blocked',
		text => [qr/^2 threads of causes waited for each other on the futex hot,/], size => \&unused_of_two },
	{ name => 'a serial phase', run => 'serial', cpus => 2, kind => 'serial',
		text => [qr/^only one thread had work .*: causes \d+/], size => \&unused_of_two },
	{ name => 'a straggler', run => 'straggler', cpus => 2, kind => 'serial',
		text => [qr/^only one thread had work .*: late \d+/], size => \&unused_of_two },
	{ name => 'a deadlock', run => 'deadlock', kind => 'unfinished',
		text => [qr/never ended: causes \d+ was in futex on (hot|cold) .* in futex on (?!\1)(?:hot|cold)/],
		size => sub ($t) { $RUN_NS } },
	{ name => 'nothing', run => 'work', kind => 'none', text => [qr/^nothing stands out/], size => sub ($t) { 0 } },
	{ name => 'nothing, on two CPUs', run => 'even', cpus => 2, kind => 'none', text => [qr/^nothing stands out/],
		size => sub ($t) { 0 } },
);

sub set ($path, $value) {
	open my $file, '>', $path or return 0;
	print {$file} $value;
	return close $file;
}

# Gives the folder of a new cgroup that may use a fifth of a CPU, or nothing.
sub make_quota () {
	my $group = first { mkdir } map { "/sys/fs/cgroup$_/ptprv-test-$$" } grep { -e "/sys/fs/cgroup$_/cgroup.procs" } '/cpu', '';
	return $group if $group && (set("$group/cpu.cfs_period_us", 50_000) && set("$group/cpu.cfs_quota_us", 10_000)
		|| set("$group/cpu.max", '10000 50000'));
	rmdir $group if $group;
	return;
}

# Gives what the program measured.
sub record_cause ($cause, $group, @options) {
	my @others = map { start($PROGRAM, @$_) } @{ $cause->{by} // [] };
	for my $other (@others) {
		wait_until(sub { -s "$other->{log}.out" });
	}
	my @launcher = $group ? ('sh', '-c', 'echo $$ >"$0/cgroup.procs" && exec "$@"', $group) : ();
	# The machine's other work gives way, where that is allowed.
	unshift @launcher, qw(nice -n -20) if !$cause->{contended} || $cause->{run} eq 'crowd';
	my $result = record_marks(@options, @{ $cause->{options} // [] }, '--', @launcher, $PROGRAM, $cause->{run}, 'fifo');
	kill KILL => $_->{pid} and finish($_) for @others;
	my %stat = $group ? split ' ', slurp("$group/cpu.stat") : ();
	rmdir $group if $group;
	note $result->{out}, $result->{err};
	return { split(' ', $result->{out}), throttled => $stat{throttled_time} // 1000 * ($stat{throttled_usec} // 0) };
}

# What the machine added: the start and the end of the process, loss, interrupts, steal time, a quota, and
# other processes. The waits for a CPU are the kernel's figure.
sub disturbance ($cause, $truth, $summary) {
	my $elapsed = by($summary->{elapsed}, 'part');
	my $planted = $truth->{elapsed} // $RUN_NS;
	my $others = $cause->{contended} ? 0 : $truth->{delay} // 0;
	$others = max(0, off_cpu($truth) - $truth->{throttled}) if $cause->{run} eq 'crowd' || $cause->{quota};
	return sum0($others, max(0, $summary->{parallelism}[0]{elapsed_ns} - $planted),
		(map { $elapsed->{$_}{ns} // 0 } qw(irq softirq unknown)),
		(map { $_->{total_ns} } grep { $_->{kind} eq 'quota' && !$cause->{quota} } @{ $summary->{noise} }),
		(map { $_->{program_ns} } @{ $summary->{steal} }), map { $_->{total_ns} // 0 } @{ $summary->{loss} }) / $planted;
}

sub check ($cause, @options) {
	plan skip_all => "it takes $cause->{cpus} CPUs" if $CPUS < ($cause->{cpus} // 1);
	my $group = $cause->{quota} && (make_quota() // plan skip_all => 'no cgroup with a quota can be made here');
	my $truth = record_cause($cause, $group, @options);
	my $summary = summary('perf.data');
	my ($first, $size) = ($summary->{findings}[0], $cause->{size}->($truth));
	my $disturbance = disturbance($cause, $truth, $summary);
	note sprintf '%s: %d ns for %d, disturbed by %.3f', $_->@{qw(text cost_ns)}, $size, $disturbance for @{ $summary->{findings} };

SKIP: {
		skip sprintf('the machine itself took %.0f%% of the run', 100 * $disturbance), 3
			if $disturbance > ($size ? 2 : 1) * $DISTURBED;
		my $slack = $TOLERANCE * $size + $disturbance * ($truth->{elapsed} // $RUN_NS);
		is($first->{kind}, $cause->{kind}, 'the kind');
		like($first->{text}, $cause->{text}[@options ? 0 : -1], 'the words');
		ok($first->{cost_ns} >= ($cause->{at_least} // 1) * $size - $slack && $first->{cost_ns} <= $size + $slack,
			"the size: $first->{cost_ns} ns for $size");
	}
	return;
}

for my $cause (@CAUSES) {
	subtest "$cause->{name}, with -a" => \&check, $cause, '-a';
	subtest "$cause->{name}, without" => \&check, $cause;
}

subtest 'a hang that outlasts the recording' => sub {
	record_marks(qw(--duration 1.5s -- timeout 2 sleep 10));
	my $summary = summary('perf.data');
	cmp_ok($summary->{duration_ns}, '>', 1e9, 'is in the trace');
	like(join(' ', map { $_->{name} } @{ $summary->{unfinished} }), qr/nanosleep/, 'and is still open at its end');
};

done_testing;

# Programs that others wrote, unmarked: the summary agrees with the kernel's schedstat, with time(1),
# with strace -c and with each program's own timers. Run it as root on an otherwise idle machine.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();
my ($MS, $S) = (1e6, 1e9);
# The kernel may count the time in which an idle CPU wakes up for a thread as that thread's running time.
my $WAKING_NS = 12_000;
local @ENV{qw(OMPI_ALLOW_RUN_AS_ROOT OMPI_ALLOW_RUN_AS_ROOT_CONFIRM)} = (1, 1);
my ($CPU) = slurp('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;

# Runs a command, and reads its main thread's schedstat after its end and before it is reaped.
my $WATCHER = <<'END';
use POSIX;
$SIG{CHLD} = sub { };
sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGCHLD), my $before = POSIX::SigSet->new);
my $pid = fork;
sigprocmask(SIG_SETMASK, $before), exec @ARGV if !$pid;
sigsuspend($before);
open my $file, '<', "/proc/$pid/schedstat" or die;
print STDERR "schedstat $pid ", <$file>;
waitpid $pid, 0;
END

sub is_near ($got, $want, $slack, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return cmp_ok(abs($got - $want), '<=', $slack, sprintf '%s: %.1f ms against %.1f', $name, $got / $MS, $want / $MS);
}

sub finding ($summary, $kind) { return first { $_->{kind} eq $kind } @{ $summary->{findings} } }

spew('load.sql', '.timer on', "\ncreate table t(a, b);\n", map({ "insert into t values($_, randomblob(99));\n" } 1 .. 1000));
spew('wait.js', 'let n = 0; for (let i = 0; i < 1e6; i++) n += JSON.stringify({ i }).length;',
	'setTimeout(() => console.log("idle", performance.eventLoopUtilization().idle), 1500);');
spew('words', map { sprintf "%x\n", $_**2 % 1_000_003 } 1 .. 1_500_000);
spew('in.melt', map { "$_\n" } 'units lj', 'lattice fcc 0.8', 'region box block 0 24 0 8 0 8', 'create_box 1 box',
	'region part block 0 15 0 8 0 8', 'create_atoms 1 region part', 'mass 1 1', 'velocity all create 0.5 1',
	'pair_style lj/cut 2.5', 'pair_coeff 1 1 1 1', 'fix 1 all nve', 'run 1500');

# `same_calls` says that it makes the same system calls in each run, and `timers` checks what it printed.
my @PROGRAMS = (
	{ name => 'dd', command => [qw(dd if=/dev/zero of=/dev/null bs=1 count=200000)], kind => 'syscall', same_calls => 1,
		timers => sub ($said, $summary, $) {
			my ($seconds) = $said =~ /copied, (\S+) s/;
			my $dd = by($summary->{commands}, 'command')->{dd};
			is_near(sum0(map { $_ // 0 } $dd->@{@PARTS}), $seconds * $S, 20 * $MS, 'its elapsed time');
		} },
	{ name => 'gzip beside a busy loop', command => ['taskset', '-c', $CPU, qw(gzip -9kf words)], kind => 'cpu_contention',
		rival => ['taskset', '-c', $CPU, qw(timeout 60 sha256sum /dev/zero)], same_calls => 1,
		timers => sub ($, $summary, $delay) {
			is_near(finding($summary, 'cpu_contention')->{cost_ns}, $delay, 0.03 * $delay, 'the finding and schedstat');
		} },
	{ name => 'sqlite3', command => ['sqlite3', 'load.db', '.read load.sql'], kind => 'blocked', same_calls => 1,
		timers => sub ($said, $summary, $) {
			my $real = $S * sum0($said =~ /real (\S+)/g);
			my $sqlite = by($summary->{commands}, 'command')->{sqlite3};
			is_near(sum0(map { $_ // 0 } $sqlite->@{@PARTS}), $real, 0.15 * $real, 'the times of its statements');
		} },
	{ name => 'node', command => [qw(node wait.js)], kind => 'blocked',
		timers => sub ($said, $summary, $) {
			my ($idle) = $said =~ /idle (\S+)/;
			is_near(finding($summary, 'blocked')->{cost_ns}, $idle * $MS, 0.05 * $idle * $MS, "its event loop's idle time");
		} },
	{ name => 'xz', command => [qw(xz -T2 --block-size=1M -kf words)], kind => 'none' },
	{ name => 'LAMMPS', needs => 'lmp', command => [qw(mpirun.openmpi -np 2 lmp -in in.melt -log none)], options => ['--mpi'],
		kind => 'imbalance',
		timers => sub ($said, $summary, $) {
			my $lost = sum0 map { $said =~ /^$_ +\| \S+ +\| (\S+) +\| (\S+)/m ? $2 - $1 : 0 } qw(Pair Neigh Modify);
			is_near(finding($summary, 'imbalance')->{cost_ns}, $lost * $S, 0.15 * $lost * $S, 'its maximum less its average');
		} },
);

sub check_calls ($program, $summary) {
	unlink 'load.db';
	run(qw(strace -c -o counts -U), 'name,calls', @{ $program->{command} });
	my %theirs = slurp('counts') =~ /^(?!total)(\w+) +(\d+)$/mg;
	my $ours = by($summary->{syscalls}, 'call');
	my @frequent = sort grep { $theirs{$_} >= 100 } keys %theirs;
	return ok(@frequent && !grep({ abs($ours->{$_}{count} - $theirs{$_}) > 5 } @frequent),
		join ', ', map { "$_ $ours->{$_}{count} against $theirs{$_}" } @frequent);
}

sub check ($program, @options) {
	my $needed = $program->{needs} // $program->{command}[0];
	plan skip_all => "$_ is not installed" for grep { run('sh', '-c', 'command -v "$0"', $_)->{status} } $needed, qw(strace time);
	unlink 'load.db', 'words.gz';
	my $rival = $program->{rival} && start(@{ $program->{rival} });
	my $result = record_marks(qw(-m 64M), @options, @{ $program->{options} // [] },
		qw(-- time -f), 'time %e %U %S', $^X, '-e', $WATCHER, '--', @{ $program->{command} });
	kill TERM => $rival->{pid} and finish($rival) if $rival;
	my ($pid, $ran, $delay) = $result->{err} =~ /^schedstat (\d+) (\d+) (\d+)/m;
	my ($real, $user, $system) = map { $_ * $S } $result->{err} =~ /^time (\S+) (\S+) (\S+)/m;
	my $summary = summary('perf.data', '--program', $pid);
	my $thread = by($summary->{threads}, 'tid')->{$pid};
	note "$_->{kind}: $_->{text}" for @{ $summary->{findings} };

	is($summary->{findings}[0]{kind}, $program->{kind}, 'the headline') if $program->{kind};
	my $waking = $WAKING_NS * sum0 map { $_->{count} } grep { $_->{thread} eq $thread->{thread} } @{ $summary->{sleeps} };
	is_near($thread->{running_ns}, $ran, $waking + 0.03 * $real, "schedstat's running time");
	is_near(sum0(map { $_ // 0 } $thread->@{qw(preempted_ns queued_ns)}), $delay, $waking + 0.03 * $real, "schedstat's delay");
	is_near($summary->{parallelism}[0]{elapsed_ns}, $real, 40 * $MS, "time's elapsed time");
	is_near($summary->{parallelism}[0]{cpu_ns}, $user + $system, $waking + 40 * $MS + 0.03 * $real, "time's CPU time");
	$program->{timers}->($result->{out} . $result->{err}, $summary, $delay) if $program->{timers};
	unlink 'words.gz';
	check_calls($program, $summary) if $program->{same_calls};
	return;
}

for my $program (@PROGRAMS) {
	subtest "$program->{name}, with -a" => \&check, $program, '-a';
	subtest "$program->{name}, without" => \&check, $program;
}

done_testing;

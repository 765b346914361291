# --program-calls: scheduling and interrupts of every process, but only the program's system calls
# and faults.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

fails_with record(qw(-a --program-calls)), 2, qr/needs a program/, 'it takes a command';
if (my $why = why_not_live() || (record(qw(-a --program-calls --only syscalls true))->{err} =~ /(.*cgroup.*)/)[0]) {
	SKIP: { skip $why, 1 }
	done_testing;
	exit;
}

my @GROUPS = ('--only=sched,syscalls,memory', '--max-size=500M');
my $RECORD = built('bin/pt-record');
run(qw(cp /bin/dd), $_) for qw(bystander own);

# The bystander makes its calls while the program waits for it.
sub beside_bystander (@options) {
	unlink qw(go done);
	run(qw(mkfifo go done));
	my $other = start(qw(sh -c), 'read line <go; ./bystander if=/dev/zero of=/dev/null bs=1 count=100000; echo >done');
	my $result = record('-a', @GROUPS, @options, qw(sh -c),
		'echo >go; read line <done; ./own if=/dev/zero of=/dev/null bs=1 count=100 status=none');
	finish($other);
	return $result;
}

sub seen_by_perf ($path = 'perf.data') {
	my %count;
	$count{"@{[ split ]}"}++ for split /\n/, run(qw(perf script -F), 'comm,event', '-i', $path)->{out};
	return \%count;
}

like beside_bystander()->{err}, qr/Other processes' system calls and faults are \d+% of the bytes; --program-calls/,
	'it is advised where it would help';
my $all = seen_by_perf();

unlike beside_bystander('--program-calls')->{err}, qr/warning|--program-calls/, 'and not once it is given';
my $less = seen_by_perf();
is $less->{'own raw_syscalls:sys_enter:'}, $all->{'own raw_syscalls:sys_enter:'}, "a child's calls are all there";
ok scalar(grep { /^own .*page.fault/ } keys %$less), 'and its faults';
is_deeply [grep { /^bystander (?!sched:)/ } keys %$less], [], "the bystander's are not";
ok $less->{'bystander sched:sched_switch:'}, 'but its switches are';
unlike convert()->{err}, qr/not recorded/, 'the program lacks nothing';
like convert(qw(--program bystander))->{err}, qr/system calls and faults were not recorded, and count as own code/,
	'another process does, which is said';

is record(qw(-q -C 0 --program-calls), @GROUPS, qw(taskset -c 0 ./own count=0 status=none))->{err}, '', '-C will do too';
ok seen_by_perf()->{'own raw_syscalls:sys_enter:'}, 'and has the calls';

chmod 0755, spew('picky', qq{#!/bin/sh\ncase "\$*" in *" -G "*) echo 'No cgroups.' >&2; exit 255 ;; esac\nexec perf "\$@"\n});
fails_with record(qw(-aq --program-calls --perf ./picky), @GROUPS, qw(./own count=0 status=none)), 0,
	qr/faults of every process: perf says: No cgroups/, 'a perf that refuses the cgroup';
ok seen_by_perf()->{'own raw_syscalls:sys_enter:'}, 'costs no group';

subtest 'ranks that share a node' => sub {
	my @ranks = map {
		start({ env => { PMI_RANK => $_, MPI_LOCALNRANKS => 2 } }, $RECORD, qw(-aq --program-calls -o node.data), @GROUPS,
			qw(sh -c), "touch here$_; until [ -e here0 -a -e here1 ]; do sleep 0.02; done; exec ./own count=0 status=none")
	} 0, 1;
	is finish($_)->{err}, '', 'join the cgroup' for @ranks;
	is scalar(uniq map { $_->{pid} } grep { $_->{comm} eq 'own' && $_->{name} =~ /sys_enter/ } events(glob 'node.*.data')),
		2, 'and have their calls';
};

subtest 'a process that outlives the program' => sub {
	my $result = record(qw(-aq --program-calls), @GROUPS, qw(sh -c), 'sleep 600 & echo $!');
	my $pid = 0 + $result->{out};
	is slurp("/proc/$pid/cgroup"), slurp('/proc/self/cgroup'), 'is back in its own cgroup';
	kill KILL => $pid;
};

subtest 'without a cgroup' => sub {
	plan skip_all => 'no mount namespace can be made' if run(qw(unshare -m true))->{status};
	fails_with run(qw(unshare -m sh -c), 'umount -R /sys/fs/cgroup && exec "$@"', 'sh', $RECORD,
		qw(-aq --program-calls), @GROUPS, 'true'), 0,
		qr/recording the system calls and faults of every process: no cgroup.*\n  \S/, "everyone's are recorded, with a warning";
};

done_testing;

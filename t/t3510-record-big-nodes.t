# On a node with many CPUs, recording neither slows the start of threads nor starves ranks of buffers.
# sysfs is made up, so that pt-record plans for 224 CPUs; t/guest/wide.t has a kernel with many.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Sysfs;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();
plan skip_all => 'it takes CPUs 0 and 1' if grep { run('taskset', '-c', $_, 'true')->{status} } 0, 1;

my $loads = compile(source('t/marked/loads.c'));
my %BIG = (SYSFS_PATH => sysfs_with_cpus(224));
my %RANK = (%BIG, PMI_RANK => 0, MPI_LOCALNRANKS => 112);
my $RECORD = built('bin/pt-record');
my $NOT_ALIVE = 2;

sub on_cpu_0 ($env, @args) { return run({ env => $env }, qw(taskset -c 0), $RECORD, @args) }
sub header ($path = 'perf.data') { return run(qw(perf report --header-only -i), $path)->{out} }
sub ids_of_each_event (@path) { return [uniq map { tr/,// + 1 } header(@path) =~ /id = \{([^}]*)\}/g] }

subtest 'a bound rank' => sub {
	is on_cpu_0(\%RANK, qw(-q --only sched), $loads, threads => 3)->{err}, '', 'is recorded';
	is_deeply ids_of_each_event('perf.0.data'), [1], 'on its CPU alone';
	cmp_ok((header('perf.0.data') =~ / -m (\d+)/)[0], '>=', 1024, 'with a large buffer');
	my $trace = convert('perf.0.data');
	is fact(summary('perf.0.data'), 'binding'), '', 'and nothing is in doubt';
	ok scalar(grep { $_->[2] != 1 && $_->[2] != 14 } $trace->states(($trace->rows(2))[0])), 'so its waits are known';
};

subtest 'one that leaves its CPUs' => sub {
	fails_with on_cpu_0(\%RANK, qw(-q --only sched), $loads, stray => 1), 0,
		qr/left the CPUs that it was bound to, and ran unrecorded for \d/, 'is found out';
	my $summary = summary('perf.0.data');
	like fact($summary, 'binding'), qr/may have run on CPUs that were not recorded/, 'pt-report says so too';
	is $summary->{threads}[0]{blocked_ns} // 0, 0, 'and does not call that time blocked';
};

# It waits for two readings of the clocks, between which pt-record looks at the binding.
subtest 'one that visits other CPUs as it starts' => sub {
	on_cpu_0(\%RANK, qw(-q --only sched perl -e), <<~'END', $loads);
		sub readings { local (@ARGV, $/) = 'perf.0.data.side/records'; return scalar(() = <> =~ /\x05\0\0\0\x30\0\0\0/g) }
		system shift, stray => 1;
		my $enough = readings() + 2;
		select undef, undef, undef, 0.05 while readings() < $enough;
		system qw(sleep 0.1);
		END
	my ($sleep) = grep { $_->{thread} =~ /\bsleep/ } @{ summary('perf.0.data')->{threads} };
	cmp_ok $sleep->{blocked_ns}, '>', 0, 'has its later waits';
};

subtest 'a perf that does not load the library' => sub {
	chmod 0755, spew('static', qq{#!/bin/sh\nunset LD_PRELOAD\nexec perf "\$@"\n});
	is on_cpu_0(\%RANK, qw(--perf ./static --only sched true))->{status}, 0, 'records all the same';
	cmp_ok((header('perf.0.data') =~ / -m (\d+)/)[0], '<=', 8, 'with buffers that fit every CPU');
};

on_cpu_0(\%BIG, 'true');
is_deeply ids_of_each_event(), [1], "a bound program's threads inherit one CPU's events";

# Under this sudo, which raises nobody, perf cannot be kept to the binding.
mkdir 'bin';
chmod 0755, spew('bin/sudo', qq{#!/bin/sh\n[ "\$1" != -n ] || shift\nexec "\$@"\n});
my $unbound = { env => { %BIG, PATH => "bin:$ENV{PATH}" } };

subtest 'any other program' => sub {
	plan skip_all => 'no cgroup can be made here' if record(qw(-a --program-calls --only syscalls true))->{err} =~ /cgroup/;
	run(qw(cp /bin/sh bystander));
	my $other = start(qw(./bystander -c), 'while :; do ./bystander -c :; sleep 0.01; done');
	my $result = record($unbound, qw(-q --sudo sh -c), "cat /proc/self/cgroup; $loads threads 3; sleep 0.2");
	kill KILL => -$other->{pid};
	finish($other);
	is $result->{err}, '', 'costs nothing to warn of';
	my ($cgroup) = $result->{out} =~ m{/(pt-record-\w+)$}m;
	like header(), qr{ -G \S*/\Q@{[ $cgroup // 'none' ]}\E}, 'since its cgroup is watched';
	is run(qw(find /sys/fs/cgroup -name), $cgroup // '*')->{out}, '', 'which is removed';
	unlike run(qw(perf script --show-task-events --show-mmap-events --show-switch-events -F comm))->{out},
		qr/^ *bystander/m, 'no other process is in the file';
	my $summary = summary('perf.data');
	is scalar(grep { $_->{thread} =~ /^marked/ } @{ $summary->{threads} }), 4, 'every thread is';
	my ($sleep) = grep { $_->{thread} =~ /^sleep/ } @{ $summary->{threads} };
	cmp_ok $sleep->{blocked_ns} + ($sleep->{unknown_ns} // 0), '>=', 190e6, 'with its waits';
	like fact($summary, 'without other processes'), qr/not known/, 'and the summary knows that the others are missing';

	record($unbound, qw(-q --sudo --without sched sh -c), '/bin/true; sleep 0.1');
	my $trace = convert('perf.data');
	my ($true) = grep { $_->{name} =~ /^true/ } $trace->rows(2);
	is(($trace->states($true))[-1][2], $NOT_ALIVE, 'without switches, a thread still ends');
};

like record($unbound, qw(--sudo --dry-run -p), $$)->{err},
	qr/each new thread .* about \d+ ms longer.*\n.* each of 224 CPUs\. Give -a/, 'a cost that remains is said beforehand';
unlike record($unbound, qw(--sudo --dry-run -a true))->{err}, qr/new thread/, '-a has none';

subtest 'a low limit on descriptors' => sub {
	my @limited = (qw(sh -c), 'ulimit -n $(($(getconf _NPROCESSORS_ONLN) * 16 + 16)) && exec "$@"', 'sh',
		$> ? () : qw(setpriv --bounding-set=-sys_resource));
	fails_with run(@limited, $RECORD, qw(-a --without pt true)), 0,
		qr/not recording .*vectors.*: perf needs up to \d+ file descriptors.*\n.*`ulimit -Hn`.* -C/, 'is named';
	like run(qw(perf evlist))->{out}, qr/sched_switch.*sys_enter/s, 'and leaves the main tracepoints';
	chmod 0755, spew('cramped', <<~'END');
		#!/bin/sh
		case "$*" in *vmscan*) echo 'Too many events are opened.' >&2; exit 255 ;; esac
		exec perf "$@"
		END
	fails_with record(qw(--perf ./cramped -a --without pt true)), 0, qr/not recording .*memory: .*\n.*ulimit -Hn/,
		'also when only perf finds out';
	like run(qw(perf evlist))->{out}, qr/sched_switch/, 'and then too';
};

done_testing;

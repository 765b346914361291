# A node of 32 CPUs.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Test::More;

use Ptprv::Guest;
use Ptprv::Hardware;
use Ptprv::Live;
use Ptprv::Speaker;
use Ptprv::Summary;
use Ptprv::Test;

my $BESIDE = q{cp /bin/sh bystander; ./bystander -c 'while :; do ./bystander -c :; sleep 0.2; done' &
	trap "kill $!" EXIT;};
my $RINGS = q{grep -c perf_event /proc/$(cat perf.pid)/maps};
chmod 0755, '.', spew('telling', qq{#!/bin/sh\necho \$\$ >perf.pid; exec perf "\$@"\n});

my $runs = in_guest({ cpus => 32 },
	all => 'pt-record -a --only sched,pt-power --require -- sleep 0.2',
	cgroup => "$BESIDE pt-record -- sh -c 'loads starts 5; sleep 0.5'; ls -d /sys/fs/cgroup/*/ >left 2>&1; :",
	inherited => 'pt-record --with pt -- loads starts 5',
	rank => qq{ulimit -l unlimited
		PMI_RANK=0 MPI_LOCALNRANKS=112 taskset -c 4,5 nobody pt-record --require=ptwrite --perf /mnt/telling -- \\
			sh -c '$RINGS; loads ptwrites 100'},
	descriptors => q{ulimit -n 500; setpriv --bounding-set=-sys_resource pt-record -a --without pt -- true},
);

is $runs->{$_}{status}, 0, "$_: recorded" or diag $runs->{$_}{err} for sort keys %$runs;

check_power('all/perf.data');
is scalar(uniq map { $_->{cpu} } grep { $_->{name} eq 'cbr' } events('all/perf.data')), 32, 'PT on every CPU';

subtest 'without -a' => sub {
	unlike $runs->{cgroup}{err}, qr/warning/, 'threads inherit nothing';
	my $threads = summary('cgroup/perf.data')->{threads};
	is scalar(grep { $_->{thread} =~ /^loads/ } @$threads), 6, 'and are all there';
	is_deeply [run(qw(perf script -f --show-task-events --show-switch-events -F comm -i cgroup/perf.data))
		->{out} =~ /^ *(bystander)/mg], [], 'and no other process is';
	like slurp('cgroup/left'), qr/No such file/, 'no cgroup is left';
	like $runs->{inherited}{err}, qr/each new thread .* about \d+ ms.*\n.* each of 32 CPUs\. Give -a/,
		'where they must inherit, the cost is said';
	note "pthread_create() takes $runs->{cgroup}{out} ns, against $runs->{inherited}{out}" =~ s/\n//gr;
};

subtest 'a bound rank without privilege' => sub {
	is 0 + $runs->{rank}{out}, 4, 'has a ring and an AUX buffer on its two CPUs alone';
	my ($pages) = run(qw(perf report -f --header-only -i rank/perf.0.data))->{out} =~ / -m (\d+)/;
	cmp_ok $pages, '>=', 256, 'which are large';
	same_list [map { $_->{payload} } Ptprv::Speaker::payloads(events('rank/perf.0.data'))], [1 .. 100],
		'and hold its PTWRITEs';
	is fact(summary('rank/perf.0.data'), 'binding'), '', 'and all that it did';
};

like $runs->{descriptors}{err}, qr/not recording .*vectors.*file descriptors.*\n.*ulimit -Hn.* -C/,
	'a low limit on descriptors is named';
like run(qw(perf evlist -f -i descriptors/perf.data))->{out}, qr/sched_switch.*sys_enter/s,
	'and leaves the main tracepoints';

done_testing;

# Every way of recording, with the stand-in's PT.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(min);
use Test::More;

use Ptprv::Guest;
use Ptprv::Hardware;
use Ptprv::Live;
use Ptprv::Oracle;
use Ptprv::Speaker;
use Ptprv::Test;

my ($LOST, $NUMBER) = (75000040, 75003000);
my $LITTLE = '--only sched,ptwrite,pt-power';

chmod 0755, spew('telling', qq{#!/bin/sh\necho \$\$ >perf.pid; exec perf "\$@"\n}),
	spew('evicting', <<'END');
#!/bin/sh
# The other user of PT leaves after the first attempt.
[ ! -e tried ] || exec perf "$@"
touch tried
perf "$@"
kill "$HOLDER"
tail -s 0.1 --pid="$HOLDER" -f /dev/null
exit 255
END

# It asks as libptmark does, but waits for the answer however long that takes.
chmod 0755, spew('ask', "#!$^X\n", <<'END');
use IO::Socket::UNIX;
my $recorder = IO::Socket::UNIX->new("$ENV{PTMARK_DIR}/requests") or die "no recorder: $!\n";
print {$recorder} $ARGV[0] eq 'pause' ? "\1" : "\2";
readline $recorder;
END

my $runs = in_guest({},
	default => 'pt-record -a --require -- sleep 0.3',
	marks => 'PTPRV_TRAP_MARKS=1 pt-record -a --only ptwrite -- env -u PTPRV_TRAP_MARKS speaker',
	attached => q{mkfifo go; sh -c 'read line <go; exec loads ptwrites 100' &
		pt-record --only sched,ptwrite --require -p $! -- sh -c "echo >go; tail -s 0.1 --pid=$! -f /dev/null"},
	unprivileged => 'nobody pt-record --require=ptwrite -- loads ptwrites 100',
	switches => q{sysctl -q kernel.perf_event_paranoid=0
		nobody pt-record -a --require=ptwrite -- loads ptwrites 100
		status=$?; sysctl -q kernel.perf_event_paranoid=2; exit $status},
	compressed => "pt-record -a -z $LITTLE -- sh -c 'loads ptwrites 100; sleep 0.2'",
	paused => "PTPRV_TRAP_MARKS=1 pt-record -a $LITTLE -- steered skip 100",
	idle => qq{pt-record -a $LITTLE -m 64,2 -- sh -c '/mnt/ask pause; sleep 2; stat -c %s perf.data
		loads ptwrites 5000; sleep 1; stat -c %s perf.data; /mnt/ask resume; loads ptwrites 7'},
	flight => qq{pt-record -a --flight $LITTLE -m 1M,16K -- sh -c 'od -An -tu4 -j16 -N4 \$PTMARK_DIR/control
		sleep 0.5; taskset 1 loads ptwrites 5000'},
	full => qq{pt-record -a $LITTLE -m 1M,8K --perf /mnt/telling -- taskset 2 sh -c 'read -r perf <perf.pid
		kill -STOP \$perf; loads ptwrites 5000; kill -CONT \$perf; sleep 2; loads ptwrites 7'},
	limited => "pt-record -a --only ptwrite --max-size 1M --dry-run -- true",
	ranks => q{for rank in 0 1 2 3; do
			PMIX_NAMESPACE=job PMIX_RANK=$rank OMPI_COMM_WORLD_LOCAL_SIZE=4 pt-record -a --only sched,ptwrite --require -o node-%h.data -- \
				loads ptwrites 10 || touch failed &
		done; wait; [ ! -e failed ]},
	own_ranks => q{for rank in 0 1 2 3; do
			PMI_RANK=$rank MPI_LOCALNRANKS=4 pt-record --only sched,ptwrite --require -- \
				sh -c 'loads ptwrites 10; sleep 0.5' || touch failed &
		done; wait; [ ! -e failed ]},
	busy => qq{perf record -q -e intel_pt//u -o other.data -- sh -c 'touch holding; sleep inf' &
		until [ -e holding ]; do sleep 0.1; done
		HOLDER=\$! pt-record -a $LITTLE --require --perf /mnt/evicting -- true},
);

is $runs->{$_}{status}, 0, "$_: recorded" or diag $runs->{$_}{err} for sort keys %$runs;

sub payloads (@paths) { return [map { $_->{payload} } Ptprv::Speaker::payloads(events(@paths))] }

subtest 'all that is on by default' => sub {
	check_power('default/perf.data');
	my $trace = convert('default/perf.data');
	my $first = min map { $_->{ns} } grep { $_->{name} =~ /:/ } perf_events('default/perf.data');
	my $pt = min map { $_->{ns} } grep { $_->{name} eq 'cbr' } perf_events('default/perf.data');
	cmp_ok $trace->{origin}, '>=', min($first, $pt) - 1000, 'the trace begins with its first event';
};

subtest 'marks by PTWRITE, among switch records' => sub {
	check_marks('marks/perf.data', Ptprv::Speaker->parse($runs->{marks}{out}));
};

for my $name (qw(attached unprivileged switches compressed)) {
	same_list payloads("$name/perf.data"), [1 .. 100], "$name: every PTWRITE";
	convert("$name/perf.data");
}
is record_counts('attached/perf.data')->{SWITCH_CPU_WIDE}, undef, "-p has no other process's switches";
check_power('compressed/perf.data');

subtest 'switch records from before the start' => sub {
	my @switches = run(qw(perf script -f --ns --show-switch-events -F time -i switches/perf.data))->{out}
		=~ /(\d+\.\d+): +PERF_RECORD_SWITCH/g;
	my ($ready) = slurp('switches/perf.data') =~ /begin\0(\d+)\0/;
	ok $ready, 'the side data says when perf was ready';
	cmp_ok convert('switches/perf.data')->{origin}, '>', $switches[0] * 1e9 + 1000, 'they are left out';
};

subtest 'a pause' => sub {
	my $trace = convert('paused/perf.data');
	same_list [grep { $_ } map { $_->[1] } $trace->changes(($trace->rows(2))[0], $NUMBER)],
		[1 .. 100, 201 .. 300], 'has the marks around it';
	same_list payloads('idle/perf.data'), [1 .. 7], 'PT goes on after it';
	is scalar(grep { $_->{name} eq 'ptwrite' } perf_events('idle/perf.data')), 7, 'and was off in it';
	my ($before, $after) = split ' ', $runs->{idle}{out};
	cmp_ok $after - $before, '<', 10_000, 'the file grows only by names and mappings';
};

subtest 'the flight recorder' => sub {
	is 0 + $runs->{flight}{out}, 0, 'marks go by the buffer';
	my @kept = @{ payloads('flight/perf.data') };
	cmp_ok $kept[0], '>', 1, 'the oldest PT is gone';
	same_list \@kept, [$kept[0] .. 5000], 'and the latest is there';
	my $trace = convert('flight/perf.data');
	my ($gap) = $trace->bursts($trace->cpu(0), $LOST);
	my $first = min map { $_->{ns} } grep { $_->{name} eq 'ptwrite' } perf_events('flight/perf.data');
	is_deeply [@$gap[0, 2]], [$trace->{origin}, 'Between PT snapshots'], 'a gap stands for the rest';
	cmp_ok $gap->[1], '<=', $first + 1000, 'up to the snapshot';
};

# On CPU 1, since this kernel never starts PT again on CPU 0.
subtest 'a full AUX buffer' => sub {
	like $runs->{full}{err}, qr/PT's buffer was full/, 'is said';
	my @kept = @{ payloads('full/perf.data') };
	same_list \@kept, [1 .. @kept - 7, 1 .. 7], 'what fitted is kept, and what came later';
	my $trace = convert('full/perf.data');
	ok scalar(grep { $_->[2] =~ /^PT buffer full/ } $trace->bursts($trace->cpu(1), $LOST)), 'with a gap between';
};

like $runs->{limited}{out}, qr/ -m \d+,32 /, "PT's buffers of two CPUs hold a quarter of --max-size";

subtest 'ranks' => sub {
	my @node = glob 'ranks/*.data';
	is scalar @node, 1, 'share one file under -a';
	same_list [sort { $a <=> $b } @{ payloads(@node) }], [map { ($_) x 4 } 1 .. 10], 'with all their PTWRITEs';
	for my $path (map { "own_ranks/perf.$_.data" } 0 .. 3) {
		same_list payloads($path), [1 .. 10], 'without -a, each has its own';
		is record_counts($path)->{SWITCH_CPU_WIDE}, undef, "and not the node's switches";
	}
};

ok -e 'busy/tried' && record_counts('busy/perf.data')->{AUXTRACE}, 'PT that was busy is tried again';

done_testing;

# Comparisons of real runs: planted changes, unchanged runs, and LAMMPS against its own timers.
# It needs two CPUs that are otherwise idle.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP qw(decode_json);
use List::Util qw(min sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Mpi;
use Ptprv::Summary;
use Ptprv::Test;

my ($PLANTED_NS, $TOLERANCE, $SLACK_TOLERANCE, $PAIRS) = (120e6, 0.15, 0.25, 20);

plan skip_all => why_not_live() if why_not_live();
my $program = compile(source('t/marked/changed.c'), flags => [qw(-g -pthread)]);

# Gives the JSON's contents, with the exit status.
sub compare (@args) {
	my $result = report(qw(--summary=json --fail-above 10%), @args);
	return { %{ decode_json($result->{out}) }, status => $result->{status} };
}

sub is_near ($got, $want, $name, $tolerance = $TOLERANCE) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return cmp_ok(abs($got / $want - 1), '<', $tolerance, sprintf '%s: %.0f ms, for %.0f', $name, $got / 1e6, $want / 1e6);
}

for my $options ([qw(-a --sample 1000)], [qw(--sample 1000)]) {
	subtest "planted changes, with @$options" => sub {
		record_marks(@$options, qw(-o before.data), $program, 'none');
		for my $case ([work => 'work', 'more time in relax'], [sleep => 'blocked', 'a new sleep'], [imbalance => 'imbalance', 'more imbalance']) {
			record_marks(@$options, $program, $case->[0]);
			my $found = compare(qw(--baseline before.data));
			like("$found->{status} $found->{causes}[0]{cause} $found->{verdicts}[0]{text}",
				qr/^3 $case->[1] .*the program changed.*$case->[2]/, $found->{verdicts}[0]{text});

			# The program spins by the clock, so the samples' interrupts lie within what is planted, and within more work
			# so do the calls that read the clock. An imbalance also gives one thread slack, and so takes up the delays
			# that that thread had in the baseline.
			my $within = $case->[0] eq 'work' ? qr/^(?:interrupts|syscall)\z/ : qr/^interrupts\z/;
			is_near(sum0(map { $_->{ns} } $found->{causes}[0], grep { $_->{cause} =~ $within } @{ $found->{causes} }), $PLANTED_NS, 'its size',
				$case->[0] eq 'imbalance' ? $SLACK_TOLERANCE : $TOLERANCE);
		}
		my $thief = start(qw(timeout 20 taskset -c 0 sha256sum /dev/zero));
		record_marks(@$options, $program, 'none');
		kill 'TERM', $thief->{pid};
		finish($thief);
		my ($found, $who) = (compare(qw(--baseline before.data)), $options->[0] eq '-a' ? 'sha256sum' : 'other processes');
		like("$found->{status} $found->{verdicts}[0]{text}", qr/^3 .*its surroundings changed: .* preempted by $who/, $found->{verdicts}[0]{text});
		is_near($found->{causes}[0]{ns}, $found->{critical_path_ns} - summary('before.data')->{critical_path_ns}, 'its size');
		is(compare(qw(--baseline before.data --ignore-noise))->{status}, 0, 'which does not fail without the noise');
	};
}

spew('words', map { sprintf "%x\n", $_**2 % 1_000_003 } 1 .. 500_000);
for my $command ([$program, 'none'], [qw(gzip -9kf words)]) {
	my @alarms;
	for (1 .. $PAIRS) {
		record_marks(qw(-a -o), $_, @$command) for qw(before.data perf.data);
		my $found = compare(qw(--baseline before.data));
		push @alarms, $found->{verdicts}[0]{text} if $found->{status} || grep { $_->{significant} } @{ $found->{changes} };
	}
	cmp_ok(scalar @alarms, '<=', 1, sprintf '%s: %d false alarms in %d pairs', $command->[0], scalar @alarms, $PAIRS);
	note $_ for @alarms;
}

# Two thirds of the box have atoms, so one rank has three times the work of the other.
sub run_lammps ($name, @balance) {
	spew('in.melt', map { "$_\n" } 'units lj', 'lattice fcc 0.8', 'region box block 0 24 0 8 0 8', 'create_box 1 box',
		'region part block 0 15.5 0 8 0 8', 'create_atoms 1 region part', 'mass 1 1', 'velocity all create 0.5 1',
		'pair_style lj/cut 2.5', 'pair_coeff 1 1 1 1', 'fix 1 all nve', @balance, 'run 3000');
	my $said = run(mpirun('openmpi', 2, built('bin/pt-record'), qw(-q -a --mpi --without syscalls -o), "$name.%r", qw(lmp -in in.melt -log none)))->{out};
	my @sections = map { [$said =~ /^$_ +\| \S+ +\| (\S+) +\| (\S+)/m] } qw(Pair Neigh Modify);
	return { loop => 1e9 * ($said =~ /^Loop time of (\S+)/m)[0], mean => 1e9 * sum0(map { $_->[0] } @sections),
		most => 1e9 * sum0(map { $_->[1] } @sections) };
}

subtest 'LAMMPS with and without its balance command' => sub {
	my ($before, $after) = (run_lammps('uneven'), run_lammps(even => 'balance 1.0 shift x 20 1.0'));
	my $found = compare(glob('even.*'), map { ('--baseline', $_) } glob 'uneven.*');
	my ($changes, $causes) = (by($found->{changes}, 'name'), by($found->{causes}, 'cause'));
	like($found->{verdicts}[0]{text}, qr/^the run is \d+% faster.*the program changed.* less imbalance/, $found->{verdicts}[0]{text});
	is_near($changes->{elapsed}{cost_ns}, $after->{loop} - $before->{loop}, "the change, against that of LAMMPS's loop time");
	cmp_ok(abs($changes->{load_balance}{ $_->[0] } - $_->[1]{mean} / $_->[1]{most}), '<', 0.04,
		sprintf 'load balance %s: %.3f, and by its timers %.3f', $_->[0], $changes->{load_balance}{ $_->[0] }, $_->[1]{mean} / $_->[1]{most})
		for [before => $before], [after => $after];

	# A host that is faster in the second run takes work from both ranks, and the path may have had all of that.
	my ($mean, $want) = ($after->{mean} - $before->{mean}, ($after->{most} - $after->{mean}) - ($before->{most} - $before->{mean}));
	is_near($causes->{imbalance}{ns} + min($mean, 0), $want, 'the imbalance, against its maximum less its average');
};

done_testing;

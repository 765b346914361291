# convert 64 nodes on one thread and on two, and on 16 processes of MPI
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max min);

use Bench;
use Ptprv::Cluster;
use Ptprv::Mpi;
use Ptprv::MpiJob;
use Ptprv::Test;

my ($NODES, $PROCESSES, $RUNS) = (64, 16, 3);
my ($SPEEDUP, $SHARE, $MIB) = (1.7, 1.5, 128);
my ($RANKS_PER_NODE, $STEPS, $STEP_NS) = (4, 600, 100_000);

# The files of a job, which the code writes when it is given the path for each node.
sub job ($name, $make) {
	my $path = sub ($number) { built("bench/$name-$number.data") };
	cached("$name.made", sub ($stamp) { $make->($path); spew($stamp, '') });
	return [map { $path->($_) } 0 .. $NODES - 1];
}

sub kernel_job ($path) {
	Ptprv::Cluster->working($_, cpus => 16, turns => 64, repeats => 16)->save($path->($_)) for 0 .. $NODES - 1;
	return;
}

# The larger input of the benchmark `nodes`.
sub idle_job ($path) {
	(Ptprv::Cluster->busy($_, cpus => 128, threads => 1000, turns => 56))[0]->save($path->($_)) for 0 .. $NODES - 1;
	return;
}

# The ranks pass a message around a ring, and then all meet.
sub mpi_job ($path) {
	my $ranks = $NODES * $RANKS_PER_NODE;
	my $job = Ptprv::MpiJob->new($ranks);
	for my $rank (0 .. $ranks - 1) {
		$job->call($rank, Init => [100, 200]);
		for my $ns (map { $_ * $STEP_NS + $rank } 1 .. $STEPS) {
			$job->call($rank, Send => [$ns, $ns + 1000], [send => peer => ($rank + 1) % $ranks, bytes => 8]);
			$job->call($rank, Recv => [$ns + 2000, $ns + 9000], [received => peer => ($rank - 1) % $ranks, bytes => 8]);
			$job->call($rank, Allreduce => [$ns + 20_000, $ns + 30_000], ['collective']);
		}
	}
	$job->save_nodes($RANKS_PER_NODE, $path);
	return;
}

# The CPU time and the peak memory of each process, the root's first: the least of some runs.
sub usage_by_rank ($mpi, @args) {
	my $timed = 'exec time -o usage.$PMI_RANK$OMPI_COMM_WORLD_RANK -f "%U %S %M" "$@"';
	my @least;
	for (1 .. $RUNS) {
		unlink glob 'out.*';
		must_run(mpirun($mpi, $PROCESSES, qw(sh -c), $timed, 'sh', built('bin/pt-report-mpi'), @args));
		for my $rank (0 .. $PROCESSES - 1) {
			my ($user, $system, $kib) = split ' ', slurp("usage.$rank");
			$least[$rank] = { cpu => min($user + $system, $least[$rank]{cpu} // 'inf'), mib => $kib / 1024 };
		}
	}
	return \@least;
}

# What MPI itself takes to start and to end is left out. A process that waits sleeps.
sub share_out ($mpi, $what, $alone, @args) {
	state %idle;
	my ($idle, $used) = ($idle{$mpi} //= usage_by_rank($mpi, '--version'), usage_by_rank($mpi, @args));
	my ($cpu, $mib) = map { my $key = $_; [map { $used->[$_]{$key} - $idle->[$_]{$key} } keys @$used] } qw(cpu mib);
	printf "  %s under %s: the root takes %.2f s and %.0f MiB, and the others up to %.2f s and %.0f MiB\n", $what, $mpi,
		$cpu->[0], $mib->[0], max(@$cpu[1 .. $#$cpu]), max(@$mib[1 .. $#$mib]);
	verdict("the busiest process / a ${PROCESSES}th of -j1", max(@$cpu) / ($alone / $PROCESSES), $SHARE);
	return verdict('peak MiB above MPI', max(@$mib), $MIB);
}

my @jobs = (['kernel events', job(kernel => \&kernel_job)], ['mostly idle CPUs', job(idle => \&idle_job)],
	["MPI's calls", job(ring => \&mpi_job)]);
for my $job (@jobs) {
	my ($what, $files) = @$job;
	my @command = (built('bin/pt-report'), @$files, qw(-o out.prv));
	say "  A job of $what";
	my $best = race(map { ($_ => [@command, split]) } '-j1', '-j2', '-j1 -q');
	verdict('-j2 / -j1', $best->{'-j2'}{wall} / $best->{'-j1'}{wall}, sprintf '%.2f', 1 / $SPEEDUP);
	say '  SKIPPED the processes: no MPI is installed' if !mpis();
	for my $mpi (mpis()) {
		share_out($mpi, 'The default', $best->{'-j1'}{cpu}, @command[1 .. $#command]);
		share_out($mpi, '-q', $best->{'-j1 -q'}{cpu}, @command[1 .. $#command], '-q');
	}
}

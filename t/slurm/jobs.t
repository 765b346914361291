# MPI jobs under a real Slurm with two nodes: jobs that finish, are cancelled or run out of time.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use List::Util qw(all any);
use Test::More;

use Ptprv::Cluster;
use Ptprv::Live;
use Ptprv::Slurm;
use Ptprv::Test;

my ($REGION, $STEPS, $TERMINATED) = (75_000_100, 5, 143);
my @RANKS = 0 .. 3;
my %RECORDERS = (node => ['-a'], rank => []);
my $TOP = getcwd();

# Load and the host's kernel and clock can cause these warnings. No other is allowed.
my $HARMLESS = qr/lacks \d+ context switch|no completion was recorded|Records lost|the calendar of/;

plan skip_all => why_no_slurm() if why_no_slurm();
plan skip_all => why_not_live() if why_not_live();
plan skip_all => 'MPICH is not installed' if run(qw(mpicc.mpich -show))->{status};

sub node_of ($rank) { return (node_names())[$rank / 2] }
sub enter ($job) { return chdir("$TOP/$job->{name}") || die "cannot enter $job->{name}: $!\n" }
sub field_of ($job, $field) { return slurm(qw(squeue -h -t all -o), $field, "--name=$job->{name}") }

# Starts four ranks in a folder of their own, with a recorder for each 'node' or each 'rank'.
sub submit ($each, $groups, $program, @arguments) {
	state $serial = 0;
	my $job = { name => 'job-' . ++$serial, each => $each, program => $program };
	mkdir "$TOP/$job->{name}";
	enter($job);
	$job->{srun} = start(on_node(node_of(0), 'srun', "--job-name=$job->{name}",
		qw(--nodes=2 --ntasks-per-node=2 --distribution=block),
		built('bin/pt-record'), @{ $RECORDERS{$each} }, qw(--mpi --max-size 200M --only), $groups, '--',
		over_shared_memory("$TOP/$program", @arguments)));
	return $job;
}

sub await_ranks ($job, $what) {
	return wait_for(sub { all { -e "$TOP/$job->{name}/$what-$_" } @RANKS }, $job->{srun});
}

# The files are listed as soon as srun returns, since Slurm may kill whatever is left by then.
sub await_end ($job) {
	enter($job);
	my $result = finish($job->{srun});
	$job->{files} = [sort glob 'perf*'];
	wait_for(sub { field_of($job, '%T') !~ /ING\z/ });
	return $result;
}

# The files that the job must leave, each with the node that writes it.
sub files_of ($job) {
	return map { ('perf.' . ($job->{each} eq 'node' ? node_of($_) : $_) . '.data' => node_of($_)) } @RANKS;
}

sub check_files ($job) {
	my %node_of = files_of($job);
	my $id = field_of($job, '%i');
	is_deeply($job->{files}, [sort keys %node_of], "each $job->{each} leaves one file, and no folder");
	for my $file (sort keys %node_of) {
		my ($node, $bytes) = ($node_of{$file}, slurp($file));
		my @facts = ("host\0$node\0", "boot\0" . boot_id($node), "job\0slurm $id.0\0");
		ok((all { index($bytes, $_) >= 0 } @facts), "$file has side data that names $node, its boot and the step");
	}
	return;
}

# Converts the job's files, and gives the names of each rank's regions. Other processes can flood a
# recording of all CPUs. Then regions may be missing, so it skips, and gives nothing.
sub regions_by_rank ($job, $result) {
	my %files = files_of($job);
	my $trace = convert(sort keys %files);
	is_deeply([grep { /warning/ && !/$HARMLESS/ } split /\n/, $trace->{err}], [], 'nothing is damaged');
	if ("$result->{err}$trace->{err}" =~ /--max-size was reached|Records lost/) {
		Test::More->builder->skip('the machine is too busy for a whole recording');
		return;
	}
	like($trace->{err}, qr/2 nodes are aligned by MPI's barriers/, 'the barriers align the two nodes');
	my @rows = grep { $_->{name} =~ /^rank \d+ \S+ $job->{program} / } $trace->rows(2);
	is_deeply([map { $_->{name} =~ s/\d+\z/on node $_->{node}/r } @rows],
		[map { sprintf "rank %d %s $job->{program} on node %d", $_, node_of($_), 1 + $_ / 2 } @RANKS],
		'all four ranks are there, each on its node');

	# A rank that outlives its recording is in an unknown region from there on.
	return map { join(', ', map { $_->[2] } $trace->bursts($_, $REGION)) =~ s/, Unknown\z//r } @rows;
}

sub check_trace ($job, $result, $regions_of) {
	my @regions = regions_by_rank($job, $result) or return;
	return is_deeply(\@regions, [map { join ', ', $regions_of->($_) } @RANKS], 'with all their regions');
}

# A node's recorder may still be exiting when its last rank has gone.
sub check_no_recorder () {
	my $gone = eval { wait_for(sub { !any { /^(?:perf|pt-)/ } processes() }); 1 };
	return ok($gone, 'no recorder survives') || diag $@;
}

sub regions_of_uneven ($rank) { return ('MPI_Init', ("part $rank", 'MPI_Allreduce') x $STEPS, 'MPI_Finalize') }
sub regions_of_held ($rank) { return ('MPI_Init', "part $rank", 'MPI_Barrier', 'held') }

sub check_finished ($each) {
	my $job = submit($each, 'sched', 'uneven');
	my $result = await_end($job);
	is_deeply([@$result{qw(status out)}], [0, "sum 10\n"], 'it runs') or diag $result->{err};
	is_deeply([grep { /warning/ && !/--max-size|lost/ } split /\n/, $result->{err}], [], 'without a warning');
	check_files($job);
	check_trace($job, $result, \&regions_of_uneven);
	return check_no_recorder();
}

sub check_ended ($job, $state) {
	my $result = await_end($job);
	is(field_of($job, '%T'), $state, "Slurm says $state");
	is($result->{status}, $TERMINATED, 'the ranks die of SIGTERM') or diag $result->{err};
	check_files($job);
	return check_trace($job, $result, \&regions_of_held);
}

sub check_cancelled ($each) {
	my $job = submit($each, 'sched', 'held');
	await_ranks($job, 'held');
	slurm('scancel', field_of($job, '%i'));
	check_ended($job, 'CANCELLED');
	return check_no_recorder();
}

# The limit is lowered once the ranks run, so that it cannot come too early. slurmctld looks at limits
# only every 30 s. So both jobs wait at once, and all CPUs are recorded for rare events only.
sub check_time_limit () {
	my @jobs = map { submit($_, $_ eq 'node' ? 'io' : 'sched', 'held') } sort keys %RECORDERS;
	await_ranks($_, 'held') for @jobs;
	slurm(qw(scontrol update), 'JobId=' . field_of($_, '%i'), 'TimeLimit=0') for @jobs;
	subtest "a recorder for each $_->{each}" => \&check_ended, $_, 'TIMEOUT' for @jobs;
	return check_no_recorder();
}

sub check_converting () {
	chdir $TOP or die "cannot enter $TOP: $!\n";
	my @files = map { Ptprv::Cluster->working($_, cpus => 4, turns => 32, repeats => 8)->save("made$_.data") } 0 .. 5;
	my @command = (built('bin/pt-report-mpi'), @files, qw(-q -o shared.prv));
	my @srun = qw(srun --nodes=2 --ntasks=4);
	report(@files, qw(-q -o alone.prv));
	slurm(@srun, '--mpi=pmi2', over_shared_memory(@command));
	ok(slurp('shared.prv') eq slurp('alone.prv'), "under srun it writes pt-report's bytes");
	return like(run(on_node((node_names())[0], @srun, '--mpi=none', over_shared_memory(@command)))->{err},
		qr/has started 4 processes.*\n.*--mpi=pmi2/, 'without MPI it says how to start it');
}

sub with_checkpoint (@scancel_options) {
	my $job = submit('node', 'sched', qw(held checkpoint));
	await_ranks($job, 'held');
	slurm('scancel', @scancel_options, field_of($job, '%i'));
	await_ranks($job, 'signalled');
	spew('go');
	return ($job, await_end($job));
}

sub check_checkpoint () {
	my ($job, $result) = with_checkpoint();
	is($result->{status}, 0, 'the ranks catch SIGTERM, and finish') or diag $result->{err};
	check_files($job);
	check_no_recorder();
	my @regions = regions_by_rank($job, $result) or return;
	ok((all { /held, checkpoint, MPI_Finalize\z/ } @regions), 'the checkpoint is recorded');
	return ok($result->{err} !~ /perf says|perf stopped early/, 'pt-record does not blame perf');
}

sub check_notified () {
	my ($job, $result) = with_checkpoint('--signal=USR1');
	check_no_recorder();
	is($result->{status}, 0, 'the job succeeds');
	return ok(!(any { /\.side\z/ } @{ $job->{files} }), 'its files are complete');
}

for my $source (source('examples/mpi/uneven.c'), spew('held.c', readline DATA)) {
	my ($program) = $source =~ /(\w+)\.c\z/;
	my $result = run('mpicc.mpich', $source, '-I' . built('include'), '-L' . built('lib'),
		'-Wl,-rpath,' . built('lib'), qw(-lptmark -o), $program);
	is($result->{status}, 0, "$program.c builds") or diag $result->{err};
}
start_cluster();

for my $each (sort keys %RECORDERS) {
	subtest "a job that finishes, with a recorder for each $each" => \&check_finished, $each;
	subtest "scancel, with a recorder for each $each" => \&check_cancelled, $each;
}
subtest 'scancel of a job that writes a checkpoint' => \&check_checkpoint;
subtest 'scancel --signal=USR1' => \&check_notified;
subtest 'pt-report-mpi' => \&check_converting;
subtest 'the time limit' => \&check_time_limit;

done_testing;

__DATA__
/*
 * An MPI program that runs until it is ended. Each rank marks "part RANK" and meets the others.
 * Then it enters the region "held", and creates the file held-RANK to say so.
 *
 * With an argument, it catches SIGTERM and SIGUSR1, as a program that writes a checkpoint does. It
 * then creates signalled-RANK, waits for the file go, marks "checkpoint" and exits.
 */
#include <fcntl.h>
#include <mpi.h>
#include <ptmark.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define NAP_US 50000

static volatile sig_atomic_t signalled;

static void take_signal(int signal)
{
	signalled = signal;
}

static void announce(const char *what, int rank)
{
	char name[32];

	snprintf(name, sizeof(name), "%s-%d", what, rank);
	close(creat(name, 0666));
}

static void nap_in(const char *region)
{
	PTMARK_SCOPE(region);
	usleep(NAP_US);
}

int main(int argc, char **argv)
{
	char part[32];
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (argc > 1) {
		signal(SIGTERM, take_signal);
		signal(SIGUSR1, take_signal);
	}
	snprintf(part, sizeof(part), "part %d", rank);
	nap_in(part);
	MPI_Barrier(MPI_COMM_WORLD);

	PTMARK_BEGIN("held");
	announce("held", rank);
	while (!signalled)
		usleep(NAP_US);
	PTMARK_END();

	announce("signalled", rank);
	while (access("go", F_OK))
		usleep(NAP_US);
	nap_in("checkpoint");
	MPI_Finalize();
	return 0;
}

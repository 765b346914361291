# Programs with a known pattern under each MPI: every message has the ends, the tag and the size that
# its receiver saw.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use List::Util qw(sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Mpi;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();
plan skip_all => 'neither MPICH nor Open MPI is installed' if !mpis();

my @FEW = qw(--only sched);
my $STEPS = 20;

sub as_extrae ($job) {
	my $result = report(qw(--extrae -o x.prv), @{ $job->{files} });
	unlike($job->{err} . $result->{err}, qr/warning:.*(?:MPI|message)/, 'no warning');
	return messages_in('x.prv');
}

sub check_messages ($job) {
	return same_list([sort map { "@$_{qw(from to tag bytes)}" } as_extrae($job)], [sort split /\n/, $job->{out}], 'every message');
}

sub calls_of ($job) { return summary(@{ $job->{files} })->{mpi_calls} }

sub check_c ($mpi) {
	my $program = mpi_build($mpi, source('t/mpi/patterns.c'));
	my $job = mpi_record($mpi, 4, @FEW, $program);
	check_messages($job);
	my @source = split /\n/, slurp(source('t/mpi/patterns.c'));
	my @calls = grep { $_->{call} =~ /^MPI_(?:Comm_|Wait|Mrecv)/ } @{ calls_of($job) };
	is_deeply([grep { $_->{source} !~ /^patterns\.c:(\d+)\z/ || $source[$1 - 1] !~ /$_->{call}\b/ } @calls], [], 'call sites have their lines');
	is_deeply([map { $_->{call} } grep { $_->{unsplit_ns} } @calls], [], 'and their partners');
	check_messages(mpi_record($mpi, 4, @FEW, $program, 'threads'));

	$job = mpi_record($mpi, 4, @FEW, $program, 'collectives');
	my %bytes = map { $_->{call} => $_->{bytes} / 4 } grep { defined $_->{late_ns} } @{ calls_of($job) };
	return is_deeply(\%bytes, { MPI_Cart_create => 0, MPI_Bcast => 4 * 5, MPI_Gatherv => 9 + 10, MPI_Alltoall => 4 * 16, MPI_Scan => 4 * 6,
		MPI_Neighbor_alltoall => 4 * 28, MPI_Iallreduce => 4 * 12, MPI_Wait => 0 }, 'the integers that collectives send and receive');
}

sub check_fortran ($mpi) {
	plan skip_all => 'there is no Fortran compiler' if run(qw(gfortran --version))->{status};
	for my $binding (1 .. 3) {
		my $job = mpi_record($mpi, 2, @FEW, mpi_build($mpi, source('t/mpi/ring.F90'), "-DBINDING=$binding", qw(-fallow-argument-mismatch -w)));
		check_messages($job);
		is_deeply([sort map { $_->{call} } grep { $_->{source} =~ /^ring\.F90:/ } @{ calls_of($job) }],
			[map { "MPI_$_" } qw(Allreduce Comm_split Finalize Init Irecv Irecv Isend Send Test Waitall)], "binding $binding: the sites are in Fortran");
	}
	return;
}

# The sizes of the messages give their order, so a wrong partner would be out of order or of another size.
sub check_pauses ($mpi) {
	my $job = mpi_record($mpi, 2, qw(-a), @FEW, mpi_build($mpi, source('t/mpi/planted.c')), 'pauses');
	report(qw(--extrae -o x.prv), @{ $job->{files} });
	my %seen = map { ("$_->{from} $_->{bytes}" => 1) } messages_in('x.prv');
	my @later = map { (5 * $_ + 1 .. 5 * $_ + 5) } grep { $_ % 4 == 3 } 0 .. $STEPS - 1;
	is_deeply([grep { !$seen{$_} } map { ("0 $_", "1 $_") } @later], [], 'matching goes on after each pause');
	return is_deeply([grep { $seen{"0 $_"} } map { (5 * $_ + 1 .. 5 * $_ + 5) } grep { $_ % 4 == 1 } 0 .. $STEPS - 1], [], 'and nothing is in one');
}

sub check_corners ($mpi) {
	local @ENV{qw(PTMARK_MPI_BARRIERS MALLOC_PERTURB_)} = (1, 85);
	my $program = mpi_build($mpi, source('t/mpi/corners.c'));
	my $summary = summary(@{ mpi_record($mpi, 2, @FEW, $program)->{files} });
	is_deeply(columns($summary->{messages}, qw(from to count bytes unmatched)), ['0 1 6 600024 0'], 'all are matched');
	$summary = summary(@{ mpi_record($mpi, 2, @FEW, $program, 'freed')->{files} });
	is(by($summary->{regions}, 'name')->{MPI_Finalize}{count}, 2, 'a rank that jumps out of a call is recorded to the end');
	return is_deeply($summary->{matching}, [{ sends => 4, unmatched_sends => 4, unmatched_receives => 3 }], 'none is after a freed receive');
}

for my $mpi (mpis()) {
	subtest "$mpi in corners" => \&check_corners, $mpi;
	subtest "$mpi from C" => \&check_c, $mpi;
	subtest "$mpi from Fortran" => \&check_fortran, $mpi;
	subtest "$mpi with pauses" => \&check_pauses, $mpi;
}

my ($MPI) = mpis();
my $PLANTED = mpi_build($MPI, source('t/mpi/planted.c'));

# How often a loop is cut depends on the machine, but never what lies between two polls.
subtest polling => sub {
	my %polls;
	for my $way (qw(spin overlap)) {
		my $job = mpi_record($MPI, 2, @FEW, $PLANTED, $way);
		my $summary = summary(@{ $job->{files} });
		my ($worked) = $job->{out} =~ /^1 \d+ (\d+)/m;
		cmp_ok(by($summary->{useful}, 'rank')->{1}{useful_ns}, '>=', $worked, "$way: work between polls is useful");
		$polls{$way} = sum0 map { $_->{count} } grep { $_->{call} eq 'MPI_Test' } @{ $summary->{mpi_calls} };
	}
	cmp_ok($polls{spin}, '<', 1000 * $STEPS, 'millions of polls make few waits');
};

subtest 'another MPI' => sub {
	my $here = getcwd();
	local $ENV{PTMARK_MPI_LIBRARY} = "$here/site/libptmpi-site.so";
	fails_with(record(qw(--mpi true)), 1, qr/PTMARK_MPI_LIBRARY names .* cannot be read/, 'a library that is not there');
	for my $mpi (reverse mpis()) {
		run({ env => { MAKEFLAGS => '' } }, qw(make -C), source('.'), 'mpi-library', "B=$here/site", "MPICC=mpicc.$mpi");
		my $job = mpi_record($MPI, 2, @FEW, $PLANTED, 'chain');
		my $summary = summary(@{ $job->{files} });
		is(by($summary->{regions}, 'name')->{MPI_Recv}{count}, $STEPS, "with a library for $mpi, the calls are there");
		is_deeply(columns($summary->{messages}, qw(from to count)), $mpi eq $MPI ? ["0 1 $STEPS"] : [], 'and the messages if it fits');
		is(!!($job->{err} =~ /warning: no library fits the program's MPI/), $mpi ne $MPI, 'and otherwise a warning');
	}
};

subtest 'two jobs in one recording' => sub {
	my @job = mpirun($MPI, 2, $PLANTED, 'chain');
	record(@FEW, qw(--mpi -o two.data sh -c), '"$@"; "$@"', 'sh', @job);
	my $summary = summary('two.data');
	is_deeply(columns($summary->{messages}, qw(count unmatched)), [2 * $STEPS . ' 0'], 'each is matched by itself');
	like(report(qw(two.data --summary))->{out}, qr/^Efficiency: The recording has several jobs/m, 'and there is no efficiency of both');
};

like(record(@FEW, qw(--mpi true))->{err}, qr/warning: the program made no call of MPI.*\n.*dlsym/, 'a program whose calls are not seen');

subtest 'with OpenMP' => sub {
	plan skip_all => 'the tool for OpenMP was not built' if !-e built('lib/ptprv/gomp/libgomp.so.1');
	spew('hybrid.c', <<~'END');
		#include <mpi.h>
		#include <omp.h>
		#include <unistd.h>
		int main(void)
		{
			MPI_Init(0, 0);
			for (int step = 0; step < 5; step++) {
		#pragma omp parallel num_threads(2)
				usleep(omp_get_thread_num() ? 2000 : 20000);
				MPI_Barrier(MPI_COMM_WORLD);
			}
			return MPI_Finalize();
		}
		END
	my $job = mpi_record($MPI, 2, @FEW, '--openmp', mpi_build($MPI, 'hybrid.c', '-fopenmp'));
	my $summary = summary(@{ $job->{files} });
	my %value = map { $_->{factor} => $_->{uncapped} } @{ $summary->{efficiency} };
	is_deeply(columns($summary->{useful}, 'rank'), [0, 0, 1, 1], "the threads are the ranks' own and their workers");
	cmp_ok(abs($value{mpi_parallel} * $value{openmp_parallel} - $value{parallel}), '<', 1e-3, 'the factors multiply');
	as_extrae($job);
	my %running;
	$running{"$_->[3] $_->[4]"} += $_->[6] - $_->[5] for map { [split /:/] } slurp('x.prv') =~ /^1:.*:0?1$/mg;
	is_deeply([@running{ '1 1', '1 2', '2 1', '2 2' }], [map { $_->{useful_ns} } @{ $summary->{useful} }], "Extrae's state 1 is the useful time");
	like(slurp('x.pcf'), qr/^0 60000018 .*\nVALUES\n0 .*\n1 parallel in main$/m, 'and the parallel function has its name');
};

done_testing;

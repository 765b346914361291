# --mpi on LAMMPS and hpcc against Open MPI's own counts, and planted faults against the ranks' own clocks.
# The planted faults need two CPUs that are otherwise idle.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Mpi;
use Ptprv::Summary;
use Ptprv::Test;

my $TOLERANCE = 0.03;
my @MONITORED = (qw(--mca pml_monitoring_enable 2 --mca pml_monitoring_enable_output 3 --mca pml_monitoring_filename counts));

plan skip_all => why_not_live() if why_not_live();

sub check_program ($ranks, $results, @command) {
	unlink glob 'job.* counts.* hpccoutf.txt';
	my @plain = $results->(run(mpirun('openmpi', $ranks, @command)));
	unlink 'hpccoutf.txt';
	my @marked = $results->(run(mpirun('openmpi', $ranks, @MONITORED, built('bin/pt-record'), qw(-q --only sched --mpi -o job.%r), @command)));
	same_list(\@marked, \@plain, 'the results are the same');
	my $summary = summary(glob 'job.*');
	is_deeply(columns($summary->{matching}, qw(unmatched_sends unmatched_receives)), ['0 0'], "none of $summary->{matching}[0]{sends} is unmatched");
	my @theirs = map { /^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs/ ? "$1 $2 $4 $3" : () } map { split /\n/, slurp($_) } glob 'counts.*';
	return same_list([sort @{ columns($summary->{messages}, qw(from to count bytes)) }], [sort @theirs], "counts and bytes are Open MPI's");
}

subtest LAMMPS => sub {
	spew('in.melt', slurp('/usr/share/lammps/examples/melt/in.melt'));
	check_program(4, sub ($result) { $result->{out} =~ /^ +\d+ +[\d.]+ +-.*/mg }, qw(lmp -in in.melt -log none));
};

subtest hpcc => sub {
	spew('hpccinf.txt', slurp('/usr/share/doc/hpcc/examples/_hpccinf.txt') =~ s/^\d+(?= +Ns)/400/mr =~ s/^\d+(?= +Ps)/1/mr);
	check_program(2, sub ($) { slurp('hpccoutf.txt') =~ /^(?:Success|HPL_(?:RnormI|Xnorm\w)|\w+_(?:Errors|residual|maxErr))=.*/mg }, 'hpcc');
};

sub near ($got, $want, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return cmp_ok(abs($got - $want), '<=', $TOLERANCE, sprintf '%s is %.3f, for %.3f', $name, $got, $want);
}

# Gives the summary, and from the ranks' own clocks the sums of their time outside MPI and of its CPU time.
sub plant ($mpi, $fault) {
	my $job = mpi_record($mpi, 2, qw(-a --without syscalls sh -c), 'exec taskset -c "${PMI_RANK:-$PMIX_RANK}" "$@"', 'sh',
		mpi_build($mpi, source('t/mpi/planted.c')), $fault);
	my @ranks = map { [split ' '] } split /\n/, $job->{out};
	return (summary(@{ $job->{files} }), sum0(map { $_->[2] } @ranks), sum0(map { $_->[3] } @ranks));
}

sub check_factors ($summary, $kind, %truth) {
	my $factors = factors($summary);
	near($factors->{$_}, $truth{$_} // 1, $_) for qw(load_balance serialisation transfer system);
	return ok(scalar(grep { $_->{kind} eq $kind } @{ $summary->{findings} }), "a finding of the kind $kind");
}

for my $mpi (mpis()) {
	subtest "$mpi: an imbalance" => sub { check_factors((plant($mpi, 'imbalance'))[0], imbalance => load_balance => 0.625) };
	subtest "$mpi: a chain" => sub { check_factors((plant($mpi, 'chain'))[0], serialisation => serialisation => 0.5) };
	subtest "$mpi: a thief" => sub {
		my $thief = start(qw(timeout 20 taskset -c 1 sha256sum /dev/zero));
		my ($summary, $outside, $cpu) = plant($mpi, 'none');
		kill 'TERM', $thief->{pid};
		finish($thief);
		cmp_ok($cpu / $outside, '<', 0.8, 'it has taken time');
		near(factors($summary)->{system}, $cpu / $outside, 'system');
		is_deeply([grep { $_->{kind} eq 'imbalance' } @{ $summary->{findings} }], [], 'the work is not called uneven');
	};
	for my $way (qw(spin nap)) {
		subtest "$mpi: polls that $way" => sub {
			my ($summary) = plant($mpi, $way);
			my ($wait) = @{ $summary->{mpi_waits} };
			is("@$wait{qw(rank late_rank)}", '1 0', 'the poller waits for the sleeper');
			cmp_ok($wait->{late_ns} / $summary->{efficiency}[0]{duration_ns}, '>', 0.9, 'nearly all the time');
		};
	}
}

done_testing;

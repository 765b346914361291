# What the release's pt-record records opens whole with today's pt-report.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Pmus;
use Ptprv::Release;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();

# Only the program is recorded, so that the machine's other work does not add to the files.
my @QUIET = qw(-q --without pt);
my $SOLVER = released('build/examples/solver');

# The patterns make sure that the recording has what it is meant to try.
sub check ($inputs, @patterns) {
	my ($text, @tables) = opens_whole(@$inputs);
	ok($text =~ $_, "it has $_") for @patterns;
	return @tables;
}

subtest marks => sub {
	old_record(@QUIET, qw(-o marks.data), $SOLVER);
	check(['marks.data'], qr/mark:begin: sweep/, qr/mark:set/, qr/mark:address/, qr/sys_enter/);
};

subtest '-a -z' => sub {
	plan skip_all => 'this perf has no zstd' if run(qw(perf version --build-options))->{out} !~ /zstd: \[ on/;
	old_record(qw(-q -a -z --only), 'sched,vectors', qw(-o packed.data), $SOLVER);
	like(run(qw(perf report --stats -i packed.data))->{out}, qr/COMPRESSED2? events/, 'it is compressed');
	check(['packed.data'], qr/mark:begin: sweep/, qr/sched_switch/);
};

# The made-up PMU has the type of the kernel's software events, so that it opens on any machine.
subtest counters => sub {
	my %power = (type => 1, cpumask => 0, 'format/event' => 'config:0-7', 'events/energy-pkg' => 'event=0',
		'events/energy-pkg.scale' => '4.2e-8', 'events/energy-pkg.unit' => 'Joules');
	old_record({ env => { SYSFS_PATH => sysfs_with(power => \%power) } }, qw(-q --only), 'sched,power',
		qw(--counter task-clock --counter-interval 10ms --region-counters=faults --sample 1000 -o counters.data),
		$SOLVER);
	my @tables = check(['counters.data'], qr/counter: task-clock/, qr/mark:reading: faults/, qr/\(\S+solver\)$/m);
	ok(scalar(grep { $_ eq 'energy' } @tables), 'and a table of energy');
};

subtest OpenMP => sub {
	plan skip_all => 'libomp or its omp-tools.h was missing at build time'
		if grep { !-e released("build/lib/ptprv/$_") } qw(libptomp.so gomp/libgomp.so.1);
	local @ENV{qw(OMP_NUM_THREADS OMP_WAIT_POLICY)} = (2, 'passive');
	old_record(qw(-q --only sched --openmp -o openmp.data), released('build/examples/tasks'));
	check(['openmp.data']);
	like(slurp('old.pcf'), qr/tasks\.c:\d+/, 'it has tasks');
};

subtest MPI => sub {
	plan skip_all => 'MPICH is not installed' if run(qw(mpicc.mpich -show))->{status};
	my $lib = released('build/lib');
	run('mpicc.mpich', released('examples/mpi/uneven.c'), '-I' . released('build/include'), "-L$lib",
		"-Wl,-rpath,$lib", qw(-lptmark -o uneven));
	run(qw(mpirun.mpich -np 2), released('build/bin/pt-record'), qw(-q --only sched --mpi -o rank.%r ./uneven));
	check([qw(rank.0 rank.1)], qr/mark:begin: part 1/, qr/MPI_Allreduce/);
};

done_testing;

# A real program under MPICH's mpirun: one trace with every rank, its marks, and its waits.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use List::Util qw(max min sum0 uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

my ($REGION, $WAITING, $TID, $NOBODY) = (75_000_100, 75_000_101, 6_400_100, 65_534);
my ($STEPS, $LIGHT_NS, $MEETINGS, $DEFINE_MEETING) = (5, 100e6, 16, 13);

plan skip_all => why_not_live() if why_not_live();
plan skip_all => 'MPICH is not installed' if run(qw(mpicc.mpich -show))->{status};

# The build may be where nobody cannot go.
my $here = getcwd();
chmod 0755, '.';
mkdir 'bin';
run(qw(cp -a), built('lib'), '.');
run('cp', built('bin/pt-record'), 'bin');
is(run('mpicc.mpich', source('examples/mpi/uneven.c'), '-I' . built('include'), '-Llib',
	"-Wl,-rpath,$here/lib", qw(-lptmark -o uneven))->{status}, 0, 'the example builds');
run(qw(chmod -R a+rX .));
my @RECORD = ("$here/bin/pt-record", qw(-a --without syscalls));

sub mpirun ($ranks, @command) { return ('mpirun.mpich', '-np', $ranks, @command) }

sub main_rows ($trace) {
	my %seen;
	return grep { $_->{name} =~ /^rank (\d+) / && !$seen{$1}++ } $trace->rows(2);
}

sub regions ($trace, $row) { return map { $_->[2] } $trace->bursts($row, $REGION) }

sub check_job ($files, $with_mpi, @command) {
	unlink glob 'perf*';
	my $result = run(@command);
	is_deeply([@$result{qw(status out)}], [0, "sum 10\n"], 'it runs') or diag $result->{err};
	unlike($result->{err}, qr/warning/, 'without a warning');
	is(scalar(my @found = glob 'perf*'), $files, "and leaves $files");
	my $trace = convert(glob 'perf*');
	my @rows = main_rows($trace);
	is_deeply([map { $_->{name} =~ s/ \d+\z//r } @rows], [map { "rank $_ uneven" } 0 .. 3], 'ranks 0 to 3');
	is_deeply([uniq map { $_->{node} } $trace->rows], [1], 'on one node');
	for my $rank (keys @rows) {
		my @steps = ("part $rank", $with_mpi ? 'MPI_Allreduce' : ()) x $STEPS;
		is_deeply([regions($trace, $rows[$rank])], [$with_mpi ? ('MPI_Init', @steps, 'MPI_Finalize') : @steps],
			"rank $rank has its marks");
		my @sleeps = grep { $_->[2] == 9 } $trace->states($rows[$rank]);
		my @parts = grep { $_->[2] =~ /^part/ } $trace->bursts($rows[$rank], $REGION);
		ok(scalar(grep { my $part = $_; grep { $_->[0] >= $part->[0] && $_->[1] <= $part->[1] } @sleeps } @parts),
			'and sleeps inside them');
	}
	my $on_cpus = sub ($tid) {
		sum0 map { $_->[1] - $_->[0] } grep { $_->[2] =~ /\b$tid\b/ } map { $trace->bursts($_, $TID) } $trace->rows(1);
	};
	my $running = sub ($row) { sum0 map { $_->[1] - $_->[0] } grep { $_->[2] == 1 } $trace->states($row) };
	is_deeply([map { $on_cpus->($_->{name} =~ /(\d+)\z/) } @rows], [map { $running->($_) } @rows],
		'the CPUs show each for as long as it ran');
	my @noise = map { $_->[2] } map { $trace->bursts($_, 6_400_101) } $trace->rows(1);
	return is_deeply([grep { /uneven/ } uniq @noise], ['uneven'], 'all go by one name on the CPUs');
}

# Each is a definition of 7 words: size, kind, id, rank, before, after, the job's size.
sub meetings (@files) {
	my ($head, %meetings) = (pack 'LL', 7, $DEFINE_MEETING);
	for my $bytes (map { slurp($_) } @files) {
		while ($bytes =~ /\Q$head\E(.\0{7}.\0{7}.{16}\x04\0{7})/gs) {
			my ($id, $rank, @times) = unpack 'Q4', $1;
			$meetings{$id}[$rank] = \@times;
		}
	}
	return values %meetings;
}

subtest 'as root' => sub {
	check_job(1, 1, mpirun(4, qw(env PTMARK_MPI_BARRIERS=1), @RECORD, qw(--mpi ./uneven)));
	my @meetings = meetings(glob 'perf*');
	is(scalar(grep { 4 == grep { defined } @$_ } @meetings), $MEETINGS, 'all ranks are at each meeting');
	is_deeply([grep { max(map { $_->[0] } @$_) > min(map { $_->[1] } @$_) } @meetings], [],
		'and have an instant in common');
};

subtest 'as nobody' => sub {
	my @nobody = ('setpriv', "--reuid=$NOBODY", "--regid=$NOBODY", '--clear-groups');
	plan skip_all => 'setpriv cannot become nobody' if run(@nobody, 'true')->{status};
	plan skip_all => 'perf_event_paranoid is not the usual 2'
		if slurp('/proc/sys/kernel/perf_event_paranoid') != 2;
	mkdir 'home';
	chown $NOBODY, $NOBODY, 'home';
	chdir 'home' or die "cannot enter home: $!\n";
	my @limited = (@nobody, qw(sh -c), 'ulimit -l 64; exec "$@"', 'sh');
	my @pages = map { run(@limited, mpirun($_, $RECORD[0], qw(--dry-run true)))->{out} =~ /-m (\d+)/ ? $1 : 0 } 1, 4;
	ok($pages[1] && $pages[1] * 2 <= $pages[0], "four ranks take smaller buffers than one (@pages)");
	check_job(4, 1, @limited, mpirun(4, $RECORD[0], qw(-a --mpi ../uneven)));
	chdir $here or die "cannot leave home: $!\n";
};

subtest 'around mpirun' => \&check_job, 1, 0, @RECORD, mpirun(4, './uneven');
subtest 'around a script, with --mpi' => sub {
	check_job(1, 1, @RECORD, qw(--mpi sh -c), '"$@"; true', 'sh', mpirun(4, './uneven'));
	is(scalar meetings('perf.data'), 0, 'no barrier is added');
	is_deeply([grep { /^rank.*(?:hydra|mpirun)/ } map { $_->{name} } convert('perf.data')->rows(2)], [],
		"the launcher's processes are no ranks");
};

# Load lengthens steps and waits by any amount, but cannot end a wait before its cause.
subtest 'an imbalance of 3 to 1' => sub {
	run(mpirun(2, @RECORD, qw(--mpi -o two.%h ./uneven)));
	my $trace = convert(glob 'two.*');
	my (@parts, @waits);
	for my $row (main_rows($trace)) {
		my @steps = grep { $_->[2] !~ /Init|Finalize/ } $trace->bursts($row, $REGION);
		push @parts, [grep { $_->[2] =~ /^part/ } @steps];
		push @waits, [grep { $_->[0] >= $steps[0][0] && $_->[1] <= $steps[-1][1] } $trace->bursts($row, $WAITING)];
		same_list([map { [@$_[0, 1]] } @{ $waits[-1] }], [map { [@$_[0, 1]] } grep { $_->[2] =~ /^MPI/ } @steps],
			"$row->{name} waits during its MPI calls, and at no other time");
	}
	for my $rank (0, 1) {
		my $sleep = $rank ? $LIGHT_NS : 3 * $LIGHT_NS;
		is(scalar(grep { $_->[1] - $_->[0] > 0.99 * $sleep } @{ $parts[$rank] }), $STEPS,
			"each step of rank $rank lasts for its sleep");
		is(scalar(grep { $waits[$rank][$_][1] > $parts[1 - $rank][$_][1] } 0 .. $STEPS - 1), $STEPS,
			"and each wait until the other's step is over");
	}
};

subtest 'a killed rank' => sub {
	my $script = '>"up-$PMI_RANK"; [ "$PMI_RANK" = 0 ] && exec ./uneven; '
		. 'until [ -e up-0 ]; do sleep 0.02; done; kill -KILL $PPID $$';
	isnt(run(mpirun(2, @RECORD, qw(-o killed.%h sh -c), $script))->{status}, 0, 'mpirun ends the job');
	wait_until(sub { !(my @folders = glob 'killed.*.side') });
	is(scalar main_rows(convert(glob 'killed.*')), 2, 'and the file is finished, with both ranks');
};

subtest 'MPI in a module, as an interpreter loads it' => sub {
	spew('module.c', "#include <mpi.h>\nint go(void) { MPI_Init(0, 0); return MPI_Finalize(); }\n");
	spew('host.c', "#include <dlfcn.h>\n",
		'int main(void) { return ((int (*)(void))dlsym(dlopen("./module.so", RTLD_NOW), "go"))(); }');
	run(qw(mpicc.mpich -O2 -shared -fPIC module.c -o module.so));
	run(qw(cc host.c -ldl -o host));
	is(run(mpirun(2, @RECORD, qw(--mpi -o hosted.%h ./host)))->{status}, 0, 'it runs');
	my $trace = convert(glob 'hosted.*');
	is_deeply([map { regions($trace, $_) } main_rows($trace)], [qw(MPI_Init MPI_Finalize) x 2],
		'and its calls are marked');
};

# The launcher's count of the ranks on the node tells whether the job has other nodes.
subtest '--mpi on only some ranks' => sub {
	my @marked = ($RECORD[0], qw(-q --only sched --mpi -o some.%r ./uneven));
	is(run(mpirun(1, @marked), qw(: -np 1 ./uneven))->{status}, 0, 'on one node, it runs');
	is(scalar meetings(glob 'some.*'), 0, 'since no barrier is added');
	unlink glob 'some.*';

	my $job = start(mpirun(1, qw(env MPI_LOCALNRANKS=1), @marked), qw(: -np 1 ./uneven));
	wait_until(sub { slurp("$job->{log}.err") =~ /waited/ });
	kill 'TERM', $job->{pid};
	like(finish($job)->{err}, qr/rank 0 has waited 10 s in MPI_Init.*\n  Give --mpi to all ranks, or set PTMARK_MPI_BARRIERS=0/,
		'on several, it says why it hangs');
};

done_testing;

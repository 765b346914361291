# pt-record as a rank, with made-up launchers: who is one, the files' names, and the node's recorder.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(uniq);
use Sys::Hostname qw(hostname);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

delete @ENV{ grep { /^(?:SLURM|PMI|OMPI|MPI|MV2|FLUX|PALS)/ } keys %ENV };
my $HOST = hostname();
my %SLURM = (SLURM_JOB_ID => $$, SLURM_STEP_ID => 0, SLURM_NODEID => 2,
	SLURM_STEP_TASKS_PER_NODE => '4(x2),2,9');
my %LAUNCHERS = (
	'Open MPI' => sub ($rank) {
		(OMPI_COMM_WORLD_RANK => $rank, OMPI_COMM_WORLD_LOCAL_SIZE => 2, PMIX_NAMESPACE => "o$$")
	},
	Hydra => sub ($rank) { (PMI_RANK => $rank, MPI_LOCALNRANKS => 2) },
	'Hydra in Slurm' => sub ($rank) { (%SLURM, SLURM_PROCID => 2, PMI_RANK => $rank, MPI_LOCALNRANKS => 2) },
	PMIx => sub ($rank) { (PMIX_RANK => $rank, PMIX_NAMESPACE => "p$$") },
	MVAPICH2 => sub ($rank) { (MV2_COMM_WORLD_RANK => $rank, MV2_COMM_WORLD_LOCAL_SIZE => 2) },
	Flux => sub ($rank) { (FLUX_TASK_RANK => $rank, FLUX_JOB_ID => "f$$") },
	PALS => sub ($rank) { (PALS_RANKID => $rank, PALS_APID => "a$$") },
	Slurm => sub ($rank) { (%SLURM, SLURM_PROCID => $rank) },
	'Slurm on a Cray' => sub ($rank) { (%SLURM, SLURM_PROCID => $rank, PMI_RANK => $rank, PMI_LOCAL_SIZE => 2) },
);

fails_with(record(qw(-o 50%x true)), 2, qr/only %h and %r.*%%/s, 'an unknown field is refused');

sub named ($env, @args) {
	return (record({ env => $env }, '--dry-run', @args, 'true')->{out} =~ /-o '?([^\s']+)/)[0];
}

sub rank ($launcher, $rank, @args) {
	return start({ env => { $LAUNCHERS{$launcher}->($rank) } }, built('bin/pt-record'),
		qw(-a --only sched), @args);
}

sub ranks_in (@files) {
	return join ' ', uniq map { $_->{name} =~ /^rank (\d+) / } convert(@files)->rows(2);
}

# It gives up, so that a rank that fails leaves no other waiting for good.
sub once ($file) { return "for i in \$(seq 3000); do [ -e $file ] && break; sleep 0.02; done" }

sub check_names () {
	is(named({ $LAUNCHERS{$_}->(7) }), 'perf.7.data', "$_ gives the rank") for sort keys %LAUNCHERS;
	is(named({ SLURM_JOB_ID => 1, SLURM_PROCID => 0 }), 'perf.data', 'a batch script is no rank');
	is(named({ %SLURM, SLURM_PROCID => 0, SLURM_STEP_ID => 4_294_967_290 }), 'perf.data',
		"nor is salloc's shell");
	is(named({ PMI_RANK => 'x' }), 'perf.data', 'nor one whose rank is no number');
	is(named({}, qw(-o %h-%r-100%%)), "$HOST-0-100%", 'fields are filled in outside a job too');
	my %rank = (PMI_RANK => 3);
	is(named(\%rank, qw(-o a.b/run)), 'a.b/run.3', 'the rank is added to the last part');
	is(named(\%rank, qw(-o %h%%r.data)), "$HOST%r.3.data", 'also where the host is there');
	is(named(\%rank, qw(-a -o run.data)), "run.$HOST.data", 'for a node, the host is');
	return is(named(\%rank, qw(-a -o %h/run)), "$HOST/run", 'unless it is there');
}

sub check_launcher ($launcher) {
	unlink glob('*.data'), glob 'here-*';
	my @jobs = map { rank($launcher, $_, qw(sh -c), "echo $_; >here-$_; " . once('here-8') . '; '
		. once('here-9') . "; exit $_") } 9, 8;
	my @results = map { finish($_) } @jobs;
	is_deeply([map { @$_{qw(status out)} } @results], [9, "9\n", 8, "8\n"], 'each keeps its own');
	is(scalar(grep { $_->{err} =~ /wrote perf/ } @results), 1, 'one reports');
	is_deeply([glob 'perf*'], ["perf.$HOST.data"], 'on one complete file');
	like(slurp("perf.$HOST.data"), qr/job\0\w+ \S+\0.*ntp-synchronized\0[01]\0/s, 'with the facts');
	like(slurp("perf.$HOST.data"), qr/job\0\L$launcher\E [fa]$$\0/, "and the launcher's name for the job")
		if $launcher =~ /Flux|PALS/;
	return is(ranks_in("perf.$HOST.data"), '8 9', 'and both ranks in order');
}

# srun's MPI plugins give their variables to every task, and so to the shell of `srun --pty`.
sub check_srun_shell () {
	my %shell = (%SLURM, SLURM_PROCID => 0, SLURM_PTY_PORT => 1, PMI_RANK => 0, PMI_LOCAL_SIZE => 1,
		PMIX_RANK => 0, PMIX_NAMESPACE => "slurm.pmix.$$.0");
	my @record = (built('bin/pt-record'), qw(-a --only sched));
	my $typed = sub (@command) { run({ env => \%shell }, qw(sh -c), '"$@" </dev/ptmx; exit', 'sh', @command) };
	like($typed->(@record, qw(--dry-run true))->{out}, qr/-o '?perf\.data/, 'the shell is no rank');

	$typed->(@record, qw(-o around.data sh -c), 'for r in 0 1; do PMI_RANK=$r MPI_LOCALNRANKS=2 sleep 1 & done; wait');
	is(ranks_in('around.data'), '0 1', 'the ranks of an mpirun below pt-record are found');

	my @mpirun = (qw(sh -c), 'MPI_LOCALNRANKS=1 "$@" </dev/null; exit', 'mpirun');
	$typed->(qw(sh -c), '"$@"; "$@"; exit', 'sh', @mpirun, @record, qw(-o twice true));
	return is_deeply([grep { !/\.old$/ } glob 'twice*'], ["twice.$HOST"], 'two mpiruns are two jobs');
}

sub check_killed () {
	my $first = rank('Slurm', 0, qw(-o killed.%h sh -c), '>first; ' . once('never'));
	my $other = do { wait_until(sub { -e 'first' }); rank('Slurm', 1, qw(-o killed.%h sh -c), '>other; ' . once('go')) };
	wait_until(sub { -e 'other' });
	kill KILL => -$first->{pid};
	is(finish($first)->{signal}, 9, 'the rank that started the recorder is killed');
	spew('go');
	fails_with(finish($other), 0, qr/wrote killed/, 'and the other finishes the file');
	return is(ranks_in("killed.$HOST"), '0 1', 'which has both');
}

sub check_late () {
	my @results = map { finish(rank('Open MPI', $_, qw(-o late.data true))) } 0, 1;
	fails_with($results[0], 0, qr/wrote late/, 'a rank that does not come blocks nobody');
	fails_with($results[1], 0, qr/rank 1 began after/, 'and is told when it does');
	is_deeply([sort glob 'late*'], [sort "late.$HOST.1.data", "late.$HOST.data"], 'nothing is replaced');
	return is(ranks_in(glob 'late*'), '0 1', 'and the files go together');
}

sub check_independence () {
	my $script = 'grep Cpus_allowed: /proc/$$/status; echo through >&7; '
		. 'for p in $(cat /proc/$PPID/task/*/children); do grep -qx pt-record /proc/$p/comm || continue; '
		. 'grep Cpus_allowed: /proc/$p/status; ls -l /proc/$p/fd | grep -c "launcher\|[.]log-"; done';
	my ($cpu) = slurp('/proc/self/status') =~ /Cpus_allowed_list:\s*(\d+)/;
	my $mask = sub (@cpus) { run('taskset', @cpus, qw(grep Cpus_allowed: /proc/self/status))->{out} };
	my $result = run({ env => { PMI_RANK => 0, MPI_LOCALNRANKS => 1 } }, qw(sh -c), 'exec "$@" 7>launcher',
		qw(sh taskset -c), $cpu, built('bin/pt-record'), qw(-a --only sched -o own sh -c), $script);
	is($result->{out}, $mask->('-c', $cpu) . $mask->('-c', '0-1023') . "0\n",
		"the program stays bound; the recorder is free, and has none of the launcher's descriptors");
	return is(slurp('launcher'), "through\n", 'which reach the program');
}

sub check_advice () {
	for my $env ({}, { PMI_RANK => 0 }) {
		my ($files) = record({ env => $env }, qw(--only sched -o), "it's.data", 'true')->{err} =~ /pt-report (.*) -o/;
		is(run(qw(sh -c), "ls $files")->{out}, %$env ? "it's.0.data\n" : "it's.data\n", "$files can be pasted");
	}
	return;
}

# The recorder ends while its ranks ask and listen, and in another order each time.
sub check_failure () {
	my (@statuses, @messages);
	for (1 .. 100) {
		my @jobs = map { rank('Hydra', $_, qw(-o absent/x touch ran)) } 0, 1;
		my @results = map { finish($_) } @jobs;
		push @statuses, map { $_->{status} } @results;
		push @messages, map { $_->{err} } @results;
	}
	is_deeply([uniq @statuses], [1], 'all ranks fail if the recorder does');
	is_deeply([uniq grep { !/cannot write absent/ || /died/ } @messages], [], 'each tells the cause');
	return ok(!-e 'ran', 'and no program runs');
}

sub check_signals () {
	my $job = rank('Slurm', 0, qw(--paused -o steered sh -c), '>held; ' . once('never'));
	wait_until(sub { -e 'held' });
	kill USR2 => $job->{pid};
	kill TERM => $job->{pid};
	my $result = finish($job);
	is($result->{signal}, 15, "a rank's signal reaches its program");
	return like($result->{err}, qr/\A(?!.*never resumed).*wrote steered/s, 'and SIGUSR2 the recorder');
}

# The ranks have passed the signal on by the time that their programs get the one after it.
sub check_one_signal_for_all () {
	my @jobs = map {
		rank('Hydra', $_, qw(--flight --paused -o echo sh -c), "trap '>told-$_' WINCH; >up-$_; " . once('land'))
	} 0, 1;
	wait_until(sub { -e 'up-0' && -e 'up-1' });
	my ($recorder) = map { slurp("$_->{log}.err") =~ /paused; `kill -USR2 (\d+)` resumes/ } @jobs;
	kill $_ => $recorder, map { $_->{pid} } @jobs for qw(USR2 WINCH);
	wait_until(sub { -e 'told-0' && -e 'told-1' });
	run($^X, '-e', 'sleep 1; $0 = "after-signal"; select undef, undef, undef, 0.01 for 1 .. 200');
	spew('land');
	finish($_) for @jobs;
	return ok((grep { $_->{comm} eq 'after-signal' } events("echo.$HOST")), 'resumes, and ends nothing');
}

SKIP: {
	skip why_not_live(), 1 if why_not_live();
	subtest names => \&check_names;
	subtest $_ => \&check_launcher, $_ for sort keys %LAUNCHERS;
	subtest 'the shell of srun --pty' => \&check_srun_shell;
	subtest 'a killed rank' => \&check_killed;
	subtest 'one after another' => \&check_late;
	subtest independence => \&check_independence;
	subtest advice => \&check_advice;
	subtest failure => \&check_failure;
	subtest signals => \&check_signals;
	subtest 'one signal to all ranks' => \&check_one_signal_for_all;
}

done_testing;

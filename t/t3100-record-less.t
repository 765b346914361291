# Where privilege or perf falls short, pt-record records what it can and says why. And sudo.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use File::Copy qw(cp);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my $NOBODY = 65534;

sub script ($path, $text) {
	chmod 0755, spew($path, "#!/bin/sh\n$text\n");
	return "./$path";
}

# A perf that complains if its command line fits a shell pattern.
sub picky ($pattern, $complaint, $status = 255) {
	return '--perf', script('picky', <<~"END");
		case "\$*" in $pattern) echo '$complaint' >&2; exit $status ;; esac
		exec perf "\$@"
		END
}

sub recorded () { return run(qw(perf evlist))->{out} }

my @two = ('-a', '--only', 'sched,vectors');
fails_with(record(picky('*_entry*', 'No vectors.'), @two, 'true'), 0,
	qr/not recording vectors: perf says: No vectors/, 'a group that perf refuses is left out');
like(recorded(), qr/sched_switch/, 'and the others stay');
fails_with(record(picky('*_entry*', 'No vectors.'), @two, qw(--require touch ran)), 1,
	qr/cannot record vectors: perf says/, 'unless it is required');
fails_with(record(picky('*" -a "*', 'No permission.'), @two, 'true'), 0,
	qr/not recording other processes.*No permission/, 'forbidden CPUs are given up');
fails_with(record(picky('*" -a "*', 'A mistake.'), @two, qw(touch ran)), 1,
	qr/did not start\n  A mistake/, 'but for no other cause');
fails_with(record(picky('*sched:*', 'libtraceevent is necessary for tracepoint support', 129), @two, 'true'),
	0, qr/not recording sched.*built without libtraceevent/, 'a perf that has no tracepoints');
fails_with(record(picky('*-mmap*', 'Error: unknown option `buildid-mmap', 129), qw(touch ran)), 1,
	qr/too old.*5\.12/, 'and one that is too old');
ok(!-e 'ran', 'the program does not run after a refusal');
my $no_pt = { env => { SYSFS_PATH => getcwd() } };
fails_with(record($no_pt, qw(--only pt true)), 1, qr/cannot record pt: /, 'nothing that was asked for');
like(record(qw(--only sched true))->{err}, qr/Give -a\.\n/, 'whoever may give -a is told no more');
my ($said) = record(qw(--only sched true))->{err} =~ /wrote perf.data \(([\d.]+) kB/;
cmp_ok(abs($said - (-s 'perf.data') / 1000), '<=', 0.5, "the size that is said is the file's");

my @cramped = picky('*" -m "[0-9][0-9][0-9][0-9]*', 'failed to mmap');
is(record(@cramped, qw(-aq --only sched true))->{err}, '', 'buffers shrink until they fit');
like(run(qw(perf report --header-only))->{out}, qr/ -m 512\b/, 'and no further');

my $telling = script('telling', 'echo $$ >perf.pid; exec perf "$@"');
my $result = record('--perf', $telling, qw(-a --only sched sh -c),
	'kill -KILL "$(cat perf.pid)"; sleep 0.2; echo survived');
fails_with($result, 1, qr/perf failed.*perf\.data\.side/s, "perf's death is a failure");
is($result->{out}, "survived\n", 'that the program outlives');

$result = record('--perf', $telling, qw(-a --only sched sh -c),
	'read -r pid <perf.pid; kill $pid; while [ -e /proc/$pid ]; do sleep 0.1; done');
fails_with($result, 0, qr/warning: perf stopped early/, 'an orderly end that is early is said');

$result = record({ env => { SLURM_JOB_ID => 1 } }, '--perf', $telling, qw(-aq --only sched sh -c),
	'read -r pid <perf.pid; kill -USR1 $pid; kill -TERM $pid; sleep 0.2; cp /bin/true checkpoint; ./checkpoint');
is_deeply([$result->@{qw(status err)}], [0, ''], "perf outlasts a batch system's signals");
ok(scalar(grep { $_->{text} =~ m{^filename=\./checkpoint} } events()), 'and records what the program does then');

my $hasty = script('hasty', q{exec bash -c 'exec perf "$@" < <(sed -u /enable/Q; kill $$; cat >/dev/null)' - "$@"});
fails_with(record('--perf', $hasty, qw(-a --only sched sh -c), 'exit 3'), 3,
	qr/\A(?!.*never resumed).*perf stopped early/s, 'and the program runs even if that was before it');

my $deaf = script('deaf', q{exec bash -c 'exec perf "$@" < <(grep --line-buffered -vx stop)' - "$@"});
$result = record('--perf', $deaf, qw(-qa --only sched true));
is_deeply([$result->@{qw(status err)}], [0, ''], "pt-record's own SIGTERM to a slow perf is no news");

record('--perf', $telling, qw(-a --only sched sh -c), 'kill -KILL $PPID');
my $orphan = 0 + slurp('perf.pid');
wait_until(sub { (eval { slurp("/proc/$orphan/stat") } // ') Z') =~ /\) Z/ });
is(scalar convert('perf.data')->rows(2), 1, "after pt-record's death the program is still known");

my $before = slurp('perf.data');
my $stuck = script('stuck', ': >begun; exec sleep 600');
my $job = start(built('bin/pt-record'), '--perf', $stuck, qw(-a touch ran));
wait_until(sub { -e 'begun' });
kill INT => -$job->{pid};
is_deeply([@{ finish($job) }{qw(signal err)}], [2, ''], 'Ctrl-C ends a start that hangs');
ok(slurp('perf.data') eq $before && !-e 'ran', 'before anything runs or changes');
is_deeply([glob '*.side-*'], [], 'and leaves no folder');

# This sudo raises nobody. It notes what it runs, and the file that perf will write.
mkdir 'bin';
script('bin/sudo', <<'END');
	echo "$*" >>sudo.log
	[ ! -e forbidden ] || exit 1
	[ "$1" != -n ] || shift
	[ "$3" != -o ] || ln "$4" before-perf
	ELEVATED=yes exec "$@"
END
my $sudo = { env => { PATH => getcwd() . "/bin:$ENV{PATH}" } };
$result = record($sudo, qw(--sudo -aq --only sched sh -c), 'echo "${ELEVATED-no}"');
is_deeply([@$result{qw(status out err)}], [0, "no\n", ''], '--sudo leaves the program out of it');
like(slurp('sudo.log'), qr{\A\S+/perf list .*\n-n \S+/perf record .*\n\z},
	'it runs perf alone, and may ask for a password only at first');
like(recorded(), qr/sched_switch/, 'tracepoints are recorded');
is((stat 'perf.data')[1], (stat 'before-perf')[1], 'into a file that the user has made');
spew('forbidden');
fails_with(record($sudo, qw(--sudo true)), 1, qr/sudo did not run.*leave out --sudo/s,
	'a refusal by sudo');

SKIP: {
	skip 'only root can stand in for other users', 1 if $>;
	record({ env => { SUDO_UID => $NOBODY, SUDO_GID => 100 } },
		qw(--only sched -o theirs true));
	is_deeply([(stat 'theirs')[4, 5]], [$NOBODY, 100], "under sudo, the output is the user's");

	my @nobody = ('setpriv', "--reuid=$NOBODY", "--regid=$NOBODY", '--clear-groups');
	skip 'setpriv cannot become nobody', 1 if run(@nobody, 'true')->{status};
	skip 'perf_event_paranoid is not the usual 2', 1
		if slurp('/proc/sys/kernel/perf_event_paranoid') != 2;

	# The build may be where nobody cannot go.
	chmod 0755, '.';
	mkdir 'home';
	chown $NOBODY, $NOBODY, 'home';
	chdir 'home' or die "cannot enter home: $!\n";
	cp(built($_), '.') for qw(bin/pt-record examples/pipeline);
	chmod 0755, qw(pt-record pipeline);

	$result = run(@nobody, qw(./pt-record -a ./pipeline));
	fails_with($result, 0, qr/not recording other processes.*paranoid is 2\n  Run with --sudo.*paranoid=/,
		'without privilege, it says what is missing, why, and how to get it');
	like($result->{err}, qr/the program's context switches and page faults only/, 'and what is left');
	unlike($result->{err}, qr/warning/, 'with no noise from perf');
	is((stat 'perf.data')[4], $NOBODY, "the file is the user's");
	my $trace = convert('perf.data');
	my @blocked = grep { grep { $_->[2] == 9 } $trace->states($_) } $trace->rows(2);
	is(scalar(grep { $_->{name} =~ /worker/ } @blocked), 3, 'the workers are seen to wait');

	fails_with(run(@nobody, qw(./pt-record -a)), 1, qr/cannot record other processes.*paranoid/,
		'with no command, nothing is left to fall back on');
	fails_with(run(@nobody, qw(./pt-record --require=sched true)), 1, qr/cannot record sched/,
		'--require');
	like(run(@nobody, qw(./pt-record --probe))->{out},
		qr/^  thread-id +yes switch records\n.*^  syscalls +no/ms, '--probe agrees');
	my $probe = run(@nobody, qw(./pt-record --probe))->{out};
	like($probe, qr/^  \(-a\) .*\n.*paranoid=0$/m, 'and asks for no more than -a needs');
	my $closed = run(@nobody, qw(ls /sys/kernel/tracing/events))->{status};
	like($probe, $closed ? qr/^  sched .*\n.*mount .*paranoid=-1$/m : qr/paranoid=-1$/m,
		'and for all that tracepoints need');
}

done_testing;

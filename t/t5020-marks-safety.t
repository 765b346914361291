# Marks never harm the program, and what it marked is in the trace or is said to be lost.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Copy qw(cp);
use POSIX qw(SIGKILL SIGSEGV);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my @static = (libs => [built('lib/libptmark.a')]);
my @nobody = qw(setpriv --reuid=65534 --regid=65534 --clear-groups);
my $trials = compile(source('t/marked/trials.c'));
my $calls = compile(source('t/marked/calls.c'), @static);

sub count ($trace, $name) {
	return scalar grep { $_ eq $name } map { @{ values_on($trace, $_) } } $trace->rows(2);
}

sub unknown ($trace, $counter) {
	return values_on($trace, ($trace->rows(2))[0], type_named($trace, "$counter is unknown"));
}

sub trial (@args) { return record_marks('--only=sched', $trials, @args) }

for my $case ([shared => ()], [static => @static]) {
	my ($name, @how) = @$case;
	my $plugin = compile(source('t/marked/plugin.c'), flags => [qw(-shared -fPIC), '-Wl,-Bsymbolic'], @how);
	is(trial('unload', $plugin)->{status}, 0, "a thread outlives a plugin with the $name library");
	my $trace = convert('perf.data');
	same_list(values_on($trace, ($trace->rows(2))[1]), [qw(before plugin after)], 'in order');
}

subtest 'a storm of signals' => sub {
	my ($rounds, $signals) = split ' ', trial('storm')->{out};
	my %begun;
	$begun{ $_->{text} }++ for grep { $_->{name} eq 'mark:begin' } events('perf.data');
	is_deeply(\%begun, { outer => 1, inner => $rounds, handler => $signals }, 'every mark is there');
	my $trace = convert('perf.data');
	my @bursts = $trace->bursts(($trace->rows(2))[0], $REGION);
	is(count($trace, 'Unknown'), 0, 'no region is forgotten');
	is(scalar(grep { $bursts[$_][0] != $bursts[$_ - 1][1] } 1 .. $#bursts), 0, 'or ends early');
};

for my $signal (SIGSEGV, SIGKILL) {
	is(trial('die', $signal)->{signal}, $signal, "death by signal $signal");
	is(count(convert('perf.data'), 'late'), 1000, 'leaves every mark');
}

subtest 'the death of pt-record' => sub {
	chmod 0755, spew('telling', qq{#!/bin/sh\necho \$\$ >perf.pid; exec perf "\$@"\n});
	record_marks(qw(--only sched --perf ./telling -o killed.data), $trials, 'die', SIGKILL, 'too');
	my $perf = 0 + slurp('perf.pid');
	wait_until(sub { (eval { slurp("/proc/$perf/stat") } // ') Z') =~ /\) Z/ });
	is(count(convert('killed.data'), 'done'), 1000, 'leaves every mark');
};

# The program makes 20,000 marks and a change to a counter while there is no space.
sub check_drops ($result, $before, $after) {
	my ($dropped) = $result->{err} =~ /(\d+) marks were dropped/;
	is($result->{status}, 0, 'the program is unharmed') or diag $result->{err};
	my $kept = grep { $_->{name} =~ /^mark:/ } events('perf.data');
	is($kept + $dropped, $before + 20_001 + $after, 'each mark is kept or counted');
	my $trace = convert('perf.data');
	like($trace->{err}, qr/ $dropped marks were dropped/, 'pt-report says so too');
	return if !$after;
	is_deeply([count($trace, 'Unknown'), count($trace, 'plenty')], [1, 10], 'regions resume after a gap');
	is(type_named($trace, 'sum'), 0, 'a sum that lacks a change is not drawn');
	same_list(unknown($trace, 'sum'), ['Unknown'], 'but said to be unknown');
	return;
}

subtest "a limit of $_ bytes on files" => sub { check_drops(trial('limited', $_), 0, 21) }
	for 0, 50_000;
subtest 'a limit that stays' => sub { check_drops(trial(qw(limited 0 stays)), 0, 0) };

subtest 'a full disk' => sub {
	mkdir 'small';
	my @mounted = (qw(unshare -m sh -c), 'mount -t tmpfs -o size=4m none small && "$@"', 'sh');
	plan skip_all => 'no tmpfs can be mounted' if run(@mounted, 'true')->{status};
	check_drops(run(@mounted, qw(sh -c), '"$@" && cp small/perf.data .', 'sh', built('bin/pt-record'),
		qw(-q --only sched -o small/perf.data), $trials, qw(full small/ballast)), 2, 21);

	# As a thread leaves it that is killed between claiming a chunk and writing it.
	my $holed = '"$0" successor; truncate -s +1M "$PTMARK_DIR/marks"; cat /dev/zero >small/ballast; :';
	my $result = run(@mounted, built('bin/pt-record'),
		qw(-q --only sched --tmpdir small -o holed.data sh -c), $holed, $trials);
	is($result->{status}, 0, 'a hole in the file does no harm') or diag $result->{err};
	is(count(convert('holed.data'), 'successor'), 1000, 'and the marks before it are kept');
};

subtest 'marks before the delay is over' => sub {
	record_marks(qw(--only sched -D 2000), $trials, qw(early perf.data.side/marks));
	my $trace = convert('perf.data');
	is_deeply([count($trace, 'lean'), count($trace, 'plenty')], [0, 10], 'are left out');
	is(type_named($trace, 'sum'), 0, 'and so is a sum that they began');
	unlike($trace->{err}, qr/dropped/, 'with no complaint');
};

for my $case (['a pause'], ['a pause in another PID namespace', qw(unshare -pf)]) {
	my ($name, @wrapper) = @$case;
	subtest $name => sub {
		plan skip_all => 'none can be made' if run(@wrapper, 'true')->{status};
		record_marks('--only=sched', @wrapper, $trials, 'paused');
		my $trace = convert('perf.data');
		my ($row) = grep { @{ values_on($trace, $_) } > 1 } $trace->rows(2);
		is_deeply([map { count($trace, $_) } qw(lean plenty outer)], [0, 10_000, 10_001],
			'leaves no gap once it is over');
		my $sum = type_named($trace, 'sum');
		same_list(values_on($trace, $row, $sum), [1, 5, 6], 'nor in a counter that is set again');
		my @blanks = $trace->bursts($row, type_named($trace, 'sum is unknown'));
		my @sums = $trace->bursts($row, $sum);
		same_list(\@blanks, [[$sums[0][1], $sums[1][0], 'Unknown']], 'which is unknown until then');
	};
}

subtest 'a stale folder' => sub {
	mkdir $_ for qw(empty cut);
	spew("cut/$_") for qw(control marks);
	record_marks(qw(--only sched sh -c), 'mkdir closed; ln "$PTMARK_DIR"/* closed');
	is(run({ env => { PTMARK_DIR => $_ } }, $calls)->{out}, "0\n", "is ignored: $_")
		for qw(absent empty cut closed);
};

subtest 'another PID namespace' => sub {
	plan skip_all => 'none can be made' if run(qw(unshare -pf true))->{status};
	record_marks(qw(--only sched unshare -pf), $trials, 'successor');
	my $trace = convert('perf.data');
	like($trace->{err}, qr/another PID namespace/, 'is said');
	is(count($trace, 'successor'), 1000, 'and has its marks');
};

subtest 'other users' => sub {
	plan skip_all => 'only root can stand in for them' if $> || run(@nobody, 'true')->{status};
	plan skip_all => 'they may not record' if slurp('/proc/sys/kernel/perf_event_paranoid') > 2;
	chmod 0755, '.';
	mkdir 'home';
	chown 65_534, 65_534, 'home';
	cp(built('bin/pt-record'), '.');
	cp($calls, 'setgid');
	chmod 0755, 'pt-record';
	my @record = (@nobody, qw(./pt-record -o home/perf.data));
	is(run(@record, $calls)->{out}, "1\n", 'marks need no privilege');
	is(count(convert('home/perf.data'), 'outer'), 4, 'and are drawn');

	# It keeps its user, so it could open the folder if it looked.
	chmod 02755, 'setgid';
	is(run(@record, './setgid')->{out}, "0\n", 'a program that gains privilege ignores the recorder');
};

done_testing;

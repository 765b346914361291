# What stock perf records on this machine, in each layout and by each of its own recipes, converts
# with the events that perf script prints and the program's sleeps where they were.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();
my ($BLOCKED, $SYSCALL, $NAPS, $NAP_NS) = (9, 6_400_102, 5, 20e6);
my @PROGRAM = ('--', $^X, '-e', "select undef, undef, undef, $NAP_NS / 1e9 for 1 .. $NAPS");
my @SCHED = qw(-e sched:sched_switch -e sched:sched_waking);
my @RECORD = qw(perf record -q -N -B --no-bpf-event);
my @NOBODY = qw(setpriv --reuid 65534 --regid 65534 --clear-groups);

sub agrees_with_perf ($path) {
	my $perf = run(qw(perf script -f --ns -F), 'tid,time,event', '-i', $path);
	diag "perf script ended with $perf->{status}: $perf->{err}" if $perf->{status};
	my @want = map { /(-?\d+) +(\d+)\.(\d{9}): +(\S+):/ ? join ' ', 0 + "$2$3", $1, $4 : $_ }
		split /\n/, $perf->{out};
	my @got = map { "@$_{qw(ns tid name)}" } grep { $_->{name} ne 'lost' } events($path);
	return same_list([sort @got], [sort @want], "the events are perf's");
}

# Load lengthens a nap, and may take a part of it before the thread blocks.
sub naps ($trace) {
	my @rows = $trace->rows(2);
	is(scalar @rows, 1, 'the program has the one row');
	my @naps = grep { $_->[2] == $BLOCKED && $_->[1] - $_->[0] > $NAP_NS / 2 } $trace->states($rows[0]);
	return cmp_ok(scalar @naps, '>=', $trace->{err} =~ /another thread|lost/ ? 1 : $NAPS - 1, 'it naps');
}

sub recorded ($name, $check, @command) {
	state $serial = 0;
	my $path = 'live' . $serial++;
	return subtest $name => sub {
		my $result = run((map { s/PATH/$path/r } @command), @PROGRAM);
		plan skip_all => "this host cannot record that: $result->{err}" if $result->{status};
		my $trace = convert($path);
		unlike($trace->{err}, qr/damaged|cut short|unfinished/, 'whole');
		$check->($trace, $path);
	};
}

sub fully ($trace, $path) { return naps($trace) && agrees_with_perf($path) }

recorded("perf record @$_", \&fully, @RECORD, @SCHED, qw(-o PATH), @$_)
	for [qw(-a -z)], [qw(-a --threads)], [qw(-a --threads -z)], [qw(-a -g -d -W --sample-identifier)],
	['--switch-events'];
recorded("a pipe from perf record $_", \&fully, 'sh', '-c', '"$@" >PATH', 'sh', @RECORD, @SCHED, $_,
	qw(-o -)) for qw(-a -az);
recorded('perf sched record', \&fully, qw(perf sched record -N -B -o PATH));
recorded('perf timechart record', \&fully, 'sh', '-c', '"$@" && mv perf.data PATH', 'sh',
	qw(perf timechart record -- -N -B));

recorded('a PID namespace', sub ($trace, $path) {
	fully($trace, $path);
	like(($trace->rows(2))[0]{name}, qr/^perl\S* \d\z/, "its tid is the namespace's");
	my @rows = convert($path, '--all-threads')->rows(2);
	is(scalar(grep { $_->{name} =~ /^perl\S* \d\z/ } @rows), 1, 'among all threads too');
}, qw(unshare --pid --fork --mount-proc), @RECORD, @SCHED, qw(-a -o PATH));

recorded('syscalls:*', sub ($trace, $path) {
	my @calls = grep { $_->[2] =~ /select/ } $trace->bursts(($trace->rows(2))[0], $SYSCALL);
	is(scalar(grep { $_->[1] - $_->[0] >= $NAP_NS } @calls), $NAPS, 'each nap is a call');
}, @RECORD, qw(-e syscalls:sys_*select* -o PATH));

chmod 0777, '.';
recorded('without privilege', sub ($trace, $) {
	naps($trace);
	is_deeply([grep { !$_->[2] } map { $trace->states($_) } $trace->rows(1)], [], 'no CPU seems idle');
}, @NOBODY, @RECORD, qw(-e dummy:u --switch-events -o PATH));

done_testing;

# Long runs: delays, limits, pauses and the flight recorder record what was asked for and no more,
# and what was not recorded is drawn as such.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

fails_with record(split, 'true'), 2, qr/takes/, $_
	for '--duration soon', '--duration 0', '--max-size 5', '-D 1x', '--recorder-cpu x';
fails_with record(qw(--tmpdir absent true)), 1, qr/cannot write in absent.*\n.*--tmpdir/, 'no such --tmpdir';
fails_with record(qw(--recorder-cpu 1000 true)), 1, qr/none of those CPUs/, 'no such CPU';
is_deeply [glob 'perf.data*'], [], 'which leave nothing';
if (why_not_live()) {
	SKIP: { skip why_not_live(), 1 }
	done_testing;
	exit;
}

my ($SYSCALL, $LOST, $REGION, $MESSAGE, $UNKNOWN) = (6400102, 75000040, 75000100, 75000102, 14);
my $STEERED = built('t/steered');
my @QUICK = ('-a', '--only=sched,syscalls');

# PTPRV_STORM_SECONDS=120 is the long test.
my $SECONDS = $ENV{PTPRV_STORM_SECONDS} // 3;

sub main_row ($trace) { return ($trace->rows(2))[0] }
sub named ($trace, $type, $name) { return grep { $_->[2] eq $name } $trace->bursts(main_row($trace), $type) }
sub numbers ($trace) { return [grep { $_ } map { $_->[1] } $trace->changes(main_row($trace), 75003000)] }

subtest 'only the 500th iteration' => sub {
	my $result = record(@QUICK, '--paused', $STEERED, only => 500);
	like $result->{err}, qr{B/s}, 'the rate is reported';
	# On a busy machine, other processes' calls outweigh any one event.
	like $result->{err}, qr/none lost\)\n  (?:The noisiest is \S+, with|Other processes' .* are) \d+% of the bytes; --\S+.* leaves/,
		'as are loss and what takes the most bytes';
	my $trace = convert();
	same_list numbers($trace), [500], 'its number';
	is scalar named($trace, $REGION, 'iteration'), 1, 'one region';
	is scalar named($trace, $SYSCALL, 'getppid'), 3, 'and its calls';
	is scalar named($trace, $REGION, 'main'), 0, 'what it is inside of is not known';
	ok scalar named($trace, $REGION, 'Unknown'), 'and drawn so';
	ok !$trace->{types}{75003001}, 'nor is a sum of changes';
};

for my $scope ([@QUICK], ['--only=sched,syscalls']) {
	subtest "a pause, with @$scope" => sub {
		record(@$scope, $STEERED, skip => 100);
		my $trace = convert();
		unlike $trace->{err}, qr/lost|Not recorded/, 'is no loss';
		same_list numbers($trace), [1 .. 100, 201 .. 300], 'the iterations around it';
		is scalar named($trace, $SYSCALL, 'getppid'), 600, 'and their calls';
		for my $row ($trace->rows(1)) {
			my ($gap, @more) = $trace->bursts($row, $LOST);
			is_deeply [$gap->[2], @more], ['Not recorded'], "$row->{name} has the pause";
			is_deeply [grep { $_->[0] < $gap->[1] && $_->[1] > $gap->[0] && $_->[2] != $UNKNOWN }
				map { $trace->states($_) } $row, main_row($trace)], [], 'and no state in it';
		}
	};
}

subtest signals => sub {
	my $script = 'trap "exit 9" USR1 USR2; for step in 1 2 3; do
		while [ ! -e go$step ]; do sleep 0.02; done; cp /bin/true step$step; ./step$step; touch done$step; done';
	my $job = start(built('bin/pt-record'), qw(-a --only sched --signals sh -c), $script);
	for my $step (1 .. 3) {
		kill $step == 2 ? 'USR1' : 'USR2', $job->{pid} if $step > 1;
		# Each edge is noted in the side data, once it holds.
		wait_until(sub { (() = slurp('perf.data.side/records') =~ /\x09\0\0\0\x10\0\0\0/g) == $step - 1 }) if $step > 1;
		spew("go$step");
		wait_until(sub { -e "done$step" });
	}
	is finish($job)->{status}, 0, 'are not passed on';
	same_list [map { $_->{text} =~ m{^filename=\./(step\d)} } events()], [qw(step1 step3)], 'pause and resume';
	like join(',', map { $_->{name} } convert()->rows(2)), qr/step2/, 'names are kept meanwhile';
};

subtest '--duration' => sub {
	my $result = record(qw(-a --only sched --duration 100ms sh -c),
		'while ! grep -q PTPRVSID perf.data; do sleep 0.05; done; cp /bin/true late; ./late; exit 3');
	is $result->{status}, 3, 'the program runs on after the file is complete';
	is_deeply [grep { $_->{text} =~ m{^filename=\./late} } events()], [], 'unrecorded';
	like slurp('perf.data'), qr/\x09\0\0\0\x10\0\0\0.{8}\0{8}/s, 'and the end is noted, as perf stops late';
};

subtest 'a perf that is too busy for commands' => sub {
	spew('busy', qq{#!/bin/bash\n[ "\$1" = record ] || exec perf "\$@"\nexec perf "\$@" < <(sed -u /^stop/d)\n});
	chmod 0755, 'busy';
	is record(qw(--perf ./busy -a --only sched true))->{status}, 0, 'is stopped all the same';
	ok scalar events(), 'and finishes its file';
};

subtest '--max-size' => sub {
	my $result = record(@QUICK, qw(--max-size 8M), $STEERED, storm => 2);
	fails_with $result, 0, qr/--max-size was reached/, 'is said';
	cmp_ok -s 'perf.data', '<', 16 << 20, 'and kept to';
	convert();
};

subtest '--tmpdir and --recorder-cpu' => sub {
	mkdir 'local';
	my ($cpu) = slurp('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
	my $result = record(qw(--only sched --tmpdir local --recorder-cpu), $cpu, qw(sh -c),
		'ls local/*; for p in $(cat /proc/$PPID/task/*/children); do grep -h "^Name\|^Cpus_allowed_list" /proc/$p/status; done');
	my ($own) = slurp('/proc/self/status') =~ /^(Cpus_allowed_list.*)/m;
	like $result->{out}, qr/^marks\nrecords$/m, 'the side data grows there';
	like $result->{out}, qr/^Name:\s*perf\nCpus_allowed_list:\s*$cpu$/m, 'perf is placed';
	like $result->{out}, qr/^Name:\s*sh\n\Q$own\E$/m, 'and the program is not';
	is_deeply [glob 'local/* perf.data.side*'], [], 'nothing is left';
};

subtest 'the flight recorder' => sub {
	my $result = record(@QUICK, qw(--flight -m 2M), $STEERED, storm => $SECONDS);
	my $trace = convert();
	my ($final, @numbers) = (0 + $result->{out}, @{ numbers($trace) });
	unlike $result->{err} . $trace->{err}, qr/records? (?:was |were )?lost/i, 'loses nothing';
	# Names and mappings grow with whatever else the host starts meanwhile.
	my $others = sum0 run(qw(perf report --stats))->{out} =~ /(?:COMM|EXIT|FORK|MMAP2) events: +(\d+)/g;
	cmp_ok -s 'perf.data', '<', (($trace->rows(1) * 2 + 8) << 20) + 256 * $others, 'and is bounded';
	cmp_ok $numbers[0], '>', 1, 'The oldest are gone';
	same_list \@numbers, [$numbers[0] .. $final], 'and all from there to the trigger are kept';
	same_list [map { $_->[1] } $trace->changes(main_row($trace), $MESSAGE)], ['trigger'], 'with its message';

	my @calls = map { $_->[0] } named($trace, $SYSCALL, 'getppid');
	my %inside;
	for my $region (named($trace, $REGION, 'iteration')) {
		my $count = 0;
		$count += shift(@calls) >= $region->[0] while @calls && $calls[0] < $region->[1];
		$inside{$count}++;
	}
	is_deeply [keys %inside], [3], 'each region has its three calls';
};

subtest 'its faults and samples' => sub {
	my @rings = (qw(--flight -m 16K --only memory --sample 2000));
	like record(@rings, qw(--dry-run true))->{out}, qr{/freq=2000,overwrite/}, 'go round too';
	record(@rings, $STEERED, storm => 2);
	my $samples = grep { $_->{name} =~ /^(?:cycles|cpu-clock)/ } events();
	cmp_ok $samples, '>', 0, 'the latest are there';
	cmp_ok $samples, '<=', convert()->rows(1) * (16 << 10) / 48, 'and no more than fit';
};

subtest 'a delay that outlasts the program' => sub {
	unlike record(qw(--only sched -D 1h sleep 0.05))->{err}, qr/Convert it/, 'leaves nothing to convert';
	fails_with report(qw(-o never.prv)), 1, qr/never on/, 'whatever switches perf wrote';
};

subtest 'its other triggers' => sub {
	record(qw(-a --only sched --flight sh -c), 'cp /bin/true early; ./early; kill -USR2 $PPID;
		while ! grep -q PTPRVSID perf.data; do sleep 0.05; done; cp /bin/true late; ./late');
	same_list [map { $_->{text} =~ m{^filename=\./(early|late)} } events()], ['early'], 'a signal';
	record(@QUICK, '--flight', $STEERED, skip => 10);
	same_list numbers(convert()), [1 .. 10, 21 .. 30], 'the end';
};

done_testing;

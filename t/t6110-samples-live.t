# A real program whose faults and CPU time are known, under pt-record and under plain perf.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Speaker;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

my ($FAULT, $FUNCTION, $TASK_ID) = (75_000_050, 75_000_060, 6_400_016);
my $program = compile(source('t/marked/counted.c'), flags => ['-pthread']);

# The values of a type's points, by the region that leads up to each.
sub by_region ($trace, $type, $regions = $REGION) {
	my %values;
	for my $row ($trace->rows(2)) {
		my @points = $trace->changes($row, $type);
		for my $burst ($trace->bursts($row, $regions)) {
			shift @points while @points && $points[0][0] <= $burst->[0];
			push @{ $values{ $burst->[2] } }, shift(@points)->[1]
				while @points && $points[0][0] <= $burst->[1];
		}
	}
	return \%values;
}

sub values_of ($trace, $type) { return map { $_->[1] } map { $trace->changes($_, $type) } $trace->rows(2) }

sub near ($got, $want, $share, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return cmp_ok(abs($got - $want), '<=', $share * $want, "$name: $got for $want");
}

sub check_faults ($trace, $type, $name) {
	my %faults = map { %{ by_region($trace, $type, $_) } } $REGION, type_named($trace, 'phase');
	near(sum0(@{ $faults{$_} }), $_, 0.05, $name) for 600, 1000, 2000, 3000, 4000;
	return;
}

# How many samples a function gets depends on what the hypervisor takes, so stock perf is the judge.
sub check_samples_of_most ($name, @samples) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $by_perf = () = run(qw(perf script -F), 'ip,sym')->{out} =~ / most$/mg;
	return is(scalar(grep { $_ eq 'most' } @samples), $by_perf || 'some', "$name: $by_perf");
}

record_marks('-a', '--region-counters=task-clock,faults', $program, 'faults');
my $trace = convert('perf.data');
check_faults($trace, $FAULT, 'the fault view');
check_faults($trace, type_named($trace, 'faults'), 'region counters');
my @events = events('perf.data');
my %boundaries = map { ("@$_{qw(tid ns)}" => 1) } grep { $_->{name} =~ /^mark:(?:begin|end)/ } @events;
same_list([sort map { "@$_{qw(tid ns)}" } grep { $_->{text} =~ /^faults \d+\z/ } @events],
	[sort keys %boundaries], 'each boundary has a reading, at its very time');

chmod 0755, spew('untraced', qq{#!/bin/sh\ncase "\$*" in *record*sched:*) exit 255 ;; esac\nexec perf "\$@"\n});
like(record(qw(--without pt --perf ./untraced), $program, 'faults')->{err},
	qr/page faults only.*noisiest is page-faults.*--without memory/s, 'without tracepoints');
check_faults(convert('perf.data'), $FAULT, 'the software event');

record_marks(qw(--sample 2000 --region-counters=task-clock), $program, 'profile');
$trace = convert('perf.data');
check_samples_of_most("a function's samples are all in its region", @{ by_region($trace, $FUNCTION)->{work} });
my $time = by_region($trace, type_named($trace, 'task-clock'));
cmp_ok($time->{work}[0], '>', 0.95 * 500e6, 'a busy region has its CPU time');
cmp_ok($time->{sleep}[0], '<', $time->{work}[0] / 10, 'and one that sleeps has not');
is_deeply([grep { /^\w+:\w+: / && !/sample_freq \}: 1,/ } split /\n/, run(qw(perf evlist -v))->{out}],
	[], '--sample leaves each tracepoint whole');

run(qw(perf record -q -e cpu-clock), $program, 'profile');
check_samples_of_most('plain perf', values_of(convert('perf.data'), $FUNCTION));

sub perf_total ($event) {
	return sum0 run('perf', 'script', '-F', 'period,event')->{out} =~ /(\d+) +$event\b/g;
}

run(qw(perf record -q -e faults -c 10 -P -e minor-faults), $program, 'faults');
is(sum0(values_of(convert('perf.data'), $FAULT)), perf_total('faults'), 'faults as perf adds them up');

run(qw(perf record -q -e), '{cpu-clock,page-faults}:S', $program, 'signals');
$trace = convert('perf.data');
is(sum0(values_of($trace, type_named($trace, $_))) || -1, perf_total($_), "a group read's $_")
	for qw(cpu-clock page-faults);

SKIP: {
	# Each fault is a read, so that none is left over when a thread ends.
	my $inherited = '{page-faults/inherit,period=1/,minor-faults/inherit/}:S';
	skip 'inheriting a group read takes Linux 6.12', 1
		if run(qw(perf record -q -m 1024 -e), $inherited, $program, 'faults')->{status};
	$trace = convert('perf.data');
	my $minor = type_named($trace, 'minor-faults');
	my @totals = map { sum0 map { $_->[1] } $trace->changes($_, $minor) } $trace->rows(2);
	is(scalar @totals, 3, 'threads that inherit a group');
	near(shift @totals, $_, 0.05, 'count on their own') for 4300, 3000, 4000;
}

my $result = record_marks('--region-counters=task-clock,faults', $program, 'descriptors');
is($result->{out}, <<~'END', 'descriptors are high, and end with their thread');
	first: lowest 3, above it 2, inherited 0
	threads: lowest 3, above it 2, inherited 0
	child: lowest 3, above it 0, inherited 0
	END

$result = record_marks('--region-counters=faults', $program, 'reuse');
is($result->{out}, "errno kept, read mine\n", "a file that takes a counter's number is left alone");
like($result->{err}, qr/regions of 1 thread lack.*\n.*closes descriptors/, 'and the recorder tells');

$result = record_marks('--region-counters=task-clock,faults,cs,migrations,cpu-clock', qw(sh -c),
	"ulimit -n 8; exec $program faults");
fails_with($result, 0, qr/regions of \d threads lack.*\n.*ulimit -n/, 'too few descriptors');

record_marks(qw(--only sched --region-counters=faults), $program, 'signals');
$trace = convert('perf.data');
near(sum0(values_of($trace, type_named($trace, 'faults'))), 20_000, 0.01, 'among signal handlers');

SKIP: {
	skip Ptprv::Speaker::why_no_trap(), 1 if Ptprv::Speaker::why_no_trap();
	my $run = Ptprv::Speaker->trapped('pt.data', '--region-counters=task-clock');
	my @marks = grep { $_->{name} =~ /^mark:/ } events('pt.data');
	my @readings = grep { $marks[$_]{name} eq 'mark:reading' } keys @marks;
	same_list([map { "@{ $marks[$_] }{qw(tid ns)}" } @readings],
		[map { "@{ $marks[$_ + 1] }{qw(tid ns)}" } @readings], 'readings by PTWRITE');
}

SKIP: {
	skip 'libomp was missing at build time', 1 if !-e built('lib/ptprv/gomp/libgomp.so.1');
	record_marks(qw(--openmp --region-counters=faults),
		compile(source('t/marked/counted.c'), flags => ['-fopenmp']), 'tasks');
	$trace = convert('perf.data');
	my @tasks = values %{ by_region($trace, type_named($trace, 'faults'), $TASK_ID) };
	@tasks = sort { $b <=> $a } map { sum0 @$_ } @tasks;
	near(shift @tasks, $_, 0.05, 'an OpenMP task') for 4000, 3000, 2000, 1000;
}

for my $case (
	['--region-counters=task-clok', 1, qr/no such event\n.*task-clock/],
	['--region-counters=faults,page-faults', 1, qr/is the same as/],
	['--region-counters=faults,', 1, qr/has no name/],
	['--region-counters --no-marks', 2, qr/needs the program's marks/],
	['--sample 0', 2, qr/samples a second/],
	['--sample 2000000000', 1, qr/perf_event_max_sample_rate is \d+/],
) {
	my ($options, $status, $message) = @$case;
	fails_with(record(split(' ', $options), 'true'), $status, $message, $options);
}
my $has_cycles = run(qw(perf stat -x: -e cycles true))->{err} =~ /^\d/;
fails_with(record(qw(--region-counters true)), $has_cycles ? (0, qr/wrote/)
	: (1, qr/'cycles'.*no such counter\n.*task-clock/), 'the default');

like(record('--probe')->{out}, qr/^  $_ +yes/m, "--probe offers $_")
	for qw(page-faults memory-stalls samples hardware-counters);

done_testing;

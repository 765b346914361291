# pt-record --counter, for real. Made-up PMUs for energy, memory and an SMMU have the type of the
# kernel's software events, so that they open, and count nanoseconds.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Copy qw(cp);
use List::Util qw(sum0 uniq);
use Test::More;

use Ptprv::Live;
use Ptprv::Pmus;
use Ptprv::Test;

my ($FIRST, $ENERGY, $MHZ) = (75_004_000, 75_004_900, 75_000_020);
my @RECORD = ('--only', 'sched,power');
my @TOUCH = ('perl', '-e', 'fork; my $x = "a"; $x x= 80e6; wait');

fails_with(record(qw(--counter page-fault touch ran)), 1, qr/The nearest: page-faults/, 'an unknown name');
ok(!-e 'ran' && !-e 'perf.data', 'runs nothing, and leaves nothing');
fails_with(record(qw(--counter cs --counter cs true)), 1, qr/two counters are named 'cs'/, 'a name twice');
fails_with(record('--counter-interval', $_, 'true'), 2, qr/--counter-interval takes/, "an interval of $_") for qw(0 10us soon);

if (my $why = why_not_live()) {
	SKIP: { skip $why, 1 }
	done_testing;
	exit;
}

# Hashes: cpu, pid, ns (of the end), amount, length.
sub readings ($name) {
	return map { $_->{text} =~ /^\Q$name\E (\S+) .*?in (\d+) ns/ ? { %$_, amount => $1, length => $2 } : () }
		grep { $_->{name} =~ /^(?:counter|frequency)\z/ } events('perf.data');
}

sub total ($key, @readings) { return sum0 map { $_->{$key} } @readings }
sub per_ns (@readings) { return total(amount => @readings) / total(length => @readings) }

# The count, and the ns for which it ran.
sub perf_stat ($name, @args) {
	return (split /,/, (split /\n/, run(qw(perf stat -x ), ',', '-e', $name, @args)->{err})[-1])[0, 3];
}

sub near ($got, $want, $within, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok(abs($got - $want) <= $within * $want, "$name: $got against $want");
}

sub mean_drawn ($trace, $row, $type) {
	my @bursts = $trace->bursts($row, $type) or return 0;
	return sum0(map { ($_->[1] - $_->[0]) * $_->[2] } @bursts) / sum0(map { $_->[1] - $_->[0] } @bursts);
}

subtest 'msr/tsc/' => sub {
	plan skip_all => 'this host has no msr PMU' if !-e '/sys/bus/event_source/devices/msr/events/tsc';
	my ($ticks, $ns) = perf_stat(qw(msr/tsc/ -C 0 sleep 0.5));
	is(record(@RECORD, qw(-a --counter msr/tsc/ --counter-interval 50 sleep 1))->{status}, 0, 'is recorded');
	my $trace = convert('perf.data');
	near(mean_drawn($trace, $trace->cpu(0), $FIRST), 1e9 * $ticks / $ns, 0.01, 'the rate that is drawn');
	my @readings = readings('msr/tsc/');
	is(scalar(uniq map { $_->{cpu} } @readings), 0 + run(qw(getconf _NPROCESSORS_ONLN))->{out}, 'on every CPU');
	@readings = grep { !$_->{cpu} } @readings;
	cmp_ok(scalar @readings, '>', 1, 'more than once');
	cmp_ok(total(length => @readings), '>=', 1e9, 'for all of the run');

	my %msr = (type => 0 + slurp('/sys/bus/event_source/devices/msr/type'), 'format/event' => 'config:0-63');
	my $env = { SYSFS_PATH => sysfs_with(msr => { %msr, map { ("events/$_" => 'event=0') } qw(aperf mperf tsc) }) };
	like(record({ env => $env }, '--probe')->{out}, qr{^  APERF/MPERF +yes.*^  frequency +yes}ms, '--probe offers APERF/MPERF');
	record({ env => $env }, @RECORD, qw(-C 0 sleep 0.5));
	near(per_ns(map { { amount => $_->{amount} * $_->{length}, length => $_->{length} } } readings('APERF/MPERF')),
		1e3 * $ticks / $ns, 0.01, 'with APERF and MPERF alike, the MHz are those of the TSC');
};

subtest 'a program and its children' => sub {
	my ($faults) = perf_stat('page-faults', @TOUCH);
	record(@RECORD, qw(--counter page-faults --counter task-clock --counter-interval 10ms), @TOUCH);
	near(total(amount => readings('page-faults')), $faults, 0.01, 'page faults');
	my $trace = convert('perf.data');
	my @bursts = $trace->bursts(($trace->rows(2))[0], $FIRST);
	near(sum0(map { ($_->[1] - $_->[0]) * $_->[2] / 1e9 } @bursts), $faults, 0.01, 'the area that is drawn');
	like(slurp('out.pcf'), qr{ task-clock \(s/s\)\nPRECISION 3}, 'a clock is in seconds');

	my $busy = start('sh', '-c', 'while :; do :; done');
	record(@RECORD, qw(--counter task-clock -p), $busy->{pid}, qw(sleep 0.3));
	kill 'KILL', $busy->{pid};
	finish($busy);
	is_deeply([uniq map { $_->{pid} } grep { $_->{amount} > 0 } readings('task-clock')], [$busy->{pid}], '-p');
};

subtest 'sockets and devices' => sub {
	plan skip_all => 'it takes CPUs 0 and 1' if slurp('/sys/devices/system/cpu/online') !~ /^0-/;
	my %clock = (type => 1, 'format/event' => 'config:0-7');
	my sub event ($name, $scale, $unit) {
		return ("events/$name" => 'event=0', "events/$name.scale" => $scale, "events/$name.unit" => $unit);
	}
	my %imc = (%clock, cpumask => '0,1', event('cas_count_read', '6.103515625e-5', 'MiB'));
	my $env = { SYSFS_PATH => sysfs_with(
			power => { %clock, cpumask => 1, event('energy-pkg', '4.2e-8', 'Joules') },
			uncore_imc_0 => \%imc,
			uncore_imc_1 => \%imc,
			smmuv3_pmcg_ff88840 => { %clock, cpumask => 0, 'format/filter_stream_id' => 'config1:0-31',
				'events/transaction' => 'event=0' }) };
	my @counters = map { ('--counter', $_) } 'uncore_imc/cas_count_read/',
		'smmuv3_pmcg/transaction,filter_stream_id=7,name=dma/';

	like(record({ env => $env }, '--probe', @counters)->{out},
		qr{^  dma +yes for each socket.*^  power/energy-pkg/ +yes.*^  polled +yes}ms, '--probe lists them');
	record({ env => $env }, @RECORD, @counters, qw(sleep 1));
	my $trace = convert('perf.data');
	for my $row (map { $trace->cpu($_) } 0, 1) {
		near(mean_drawn($trace, $row, $ENERGY) / 1e3, 42, 0.01, 'watts, unasked, on each CPU');
		near(mean_drawn($trace, $row, $FIRST) / 1e3, 2e9 / 2**14, 0.01, 'the MiB/s of two controllers');
		near(mean_drawn($trace, $row, $FIRST + 1), 1e9, 0.01, 'the SMMU');
	}
	is_deeply([uniq map { $_->{cpu} } readings('power/energy-pkg/')], [0], 'joules are counted once, on the first of their CPUs');
	like(slurp('out.pcf'), qr{ uncore_imc/cas_count_read/ \(MiB/s\)$}m, 'the unit is shown');

	record({ env => $env }, @RECORD, qw(--counter energy-pkg true));
	is(scalar readings('power/energy-pkg/'), 0, 'energy that was asked for is not read twice');
	record({ env => $env }, qw(--only sched true));
	is(scalar readings('power/energy-pkg/'), 0, 'and it goes with the group power');
};

subtest 'pauses' => sub {
	my $steer = 'kill -USR1 $PPID; sleep 2; kill -USR2 $PPID; sleep 0.1';
	record(@RECORD, qw(-C 0 --signals --counter cpu-clock --counter-interval 1h sh -c), $steer);
	my @readings = readings('cpu-clock');
	is(scalar @readings, 2, 'a reading for each stretch, and none between');
	cmp_ok($readings[1]{ns} - $readings[1]{length} - $readings[0]{ns}, '>', 0.5e9, 'the pause is in neither');
	near(1e9 * per_ns(@readings), 1, 0.5, 'nor is what was counted during it');
};

subtest 'the flight recorder' => sub {
	record(qw(--only syscalls --flight -m 8 --counter task-clock --counter-interval 5 sh -c),
		'sleep 0.5; exec dd if=/dev/zero of=/dev/null bs=1 count=20000');
	my @readings = readings('task-clock');
	my @others = grep { $_->{name} =~ /^raw_syscalls/ } events('perf.data');
	ok(scalar @readings, 'keeps the latest readings');
	cmp_ok($readings[0]{ns}, '>', $others[0]{ns} - 0.25e9, 'and shows none from long before its events');
	convert('perf.data');
};

subtest 'what cannot be counted' => sub {
	my $env = { SYSFS_PATH => sysfs_with(gone => { type => 4242 }) };
	fails_with(record({ env => $env }, @RECORD, qw(--counter gone/config=1/ true)), 0,
		qr{not counting gone/config=1/: this host has no counter}, 'is left out');
	fails_with(record({ env => $env }, qw(--only sched --require --counter gone/config=1/ true)), 1,
		qr{cannot count gone}, 'unless it is required');

	return if $> || slurp('/proc/sys/kernel/perf_event_paranoid') != 2 || run(qw(setpriv --help))->{status};
	chmod 0755, '.';
	mkdir 'home';
	chown 65_534, 65_534, 'home';
	chdir 'home' or die "cannot enter home: $!\n";
	cp(built('bin/pt-record'), '.');
	chmod 0755, 'pt-record';
	$env = { SYSFS_PATH => sysfs_with(imc => { type => 1, cpumask => 0 }) };
	my $err = run({ env => $env }, qw(setpriv --reuid 65534 --regid 65534 --clear-groups ./pt-record
		--counter faults --counter imc/config=0/), @TOUCH)->{err};
	like($err, qr/counting faults only in the program's user code: .*paranoid is 2\n.*paranoid=1$/m, 'without privilege');
	like($err, qr{not counting imc/config=0/: .*paranoid is 2\n.*paranoid=0$}m, 'and no device');
	cmp_ok(total(amount => readings('faults:u')), '>', 0, 'the name says what was counted');
};

done_testing;

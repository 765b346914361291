# What benchmarks share: inputs that are made once, and commands timed side by side.
# Like a test, a benchmark runs in a scratch folder.
package Bench;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(abs_path);
use Exporter qw(import);
use File::Path qw(make_path remove_tree);
use List::Util qw(any max min pairs sum0);
use Time::HiRes qw(CLOCK_MONOTONIC clock_gettime);

my $BENCHMARK;
BEGIN { $BENCHMARK = abs_path($0) }

use Ptprv::Live;
use Ptprv::Simulator;
use Ptprv::Test;

our @EXPORT = qw(must_run cached simulated storm recorded_storm measure best_in_turns race race_conversion verdict
	needs_tracepoints count_events runs verdict_on_memory);

my $RUNS = $ENV{BENCH_RUNS} || 5;
my $EVENTS = 2_000_000;
my ($TEXT_TARGET, $MEMORY_TARGET_MB) = (0.3, 64);
# Each makes four system calls, and as a rule two wake-ups and two switches.
my $ROUND_TRIPS = 250_000;
my $STEPS_PER_ROUND = 20_000;
# The MTC period is the one that pt-record asks for with CYC.
my %MACHINE = (cpus => 8, threads => 12, pt => { mtc_period => 9 });

STDOUT->autoflush;

sub runs () { return $RUNS }

# As Ptprv::Test's run(), but a failure ends the benchmark.
sub must_run (@command) {
	my $result = run(@command);
	die "  failed with status $result->{status}: @{[ grep { !ref } @command ]}\n$result->{err}"
		if $result->{status};
	return $result;
}

# Gives a file's path under the build folder. The code writes it, at the path that it is given,
# unless the file is there and newer than the benchmark and the project's modules.
sub cached ($name, $make) {
	my $path = built("bench/$name");
	my @recipes = ($BENCHMARK, @INC{ grep { m{^(?:Ptprv/|Bench\.pm|Dimensions\.pm)} } keys %INC });
	return $path if -e $path && !any { -M $_ < -M $path } @recipes;
	say "  making $path";
	make_path(built('bench'));
	$make->("$path.part");
	rename "$path.part", $path or die "cannot write $path: $!\n";
	return $path;
}

# A cached recording of enough events, from Ptprv::Simulator with these options.
sub simulated ($name, %options) {
	return cached($name, sub ($path) {
		my $simulator = Ptprv::Simulator->new(%MACHINE, %options);
		$simulator->tile($STEPS_PER_ROUND, $EVENTS);
		$simulator->data->save($path);
	});
}

sub needs_tracepoints () {
	my $reason = why_not_live() or return;
	say "  SKIPPED: $reason";
	exit;
}

# A command that does nothing but system calls and switches, for some times the usual length.
sub storm ($length = 1) { return (qw(perf bench sched pipe --threaded --loop), $length * $ROUND_TRIPS) }

# A cached recording of it, with these options of pt-record. One CPU makes its pace even.
sub recorded_storm ($name, $length = 1, @options) {
	needs_tracepoints();
	return cached($name, sub ($path) {
		must_run(built('bin/pt-record'), '-a', '--without=pt,ptwrite,pt-power', @options, '-o', $path,
			qw(-- taskset -c 0), storm($length));
	});
}

sub verdict ($what, $value, $most) {
	printf "  %s: %.2f, for at most %s: %s\n", $what, $value, $most, $value <= $most ? 'met' : 'MISSED';
	return;
}

# Takes what race() gives for some conversions of one node.
sub verdict_on_memory (@bests) {
	return verdict('peak MB', max(map { $_->{mib} } @bests) * 2**20 / 1e6, $MEMORY_TARGET_MB);
}

# A virtual machine may hand free memory back to its host within seconds, and getting it again
# costs more than a conversion does. So as much as a command wrote last time is used just before.
sub warm_up ($bytes) {
	must_run(qw(dd if=/dev/zero of=warm bs=1M), 'count=' . int($bytes / 2**20));
	return unlink 'warm';
}

# One run, with stdout thrown away, in an empty folder so that no output has to be replaced.
# A list before the command is another command, whose output is piped to it.
sub measure (@command) {
	my $feeder = ref $command[0] ? shift @command : undef;
	my $setup = sub {
		chdir 'run' and open STDOUT, '>', '/dev/null' or die "cannot set up: $!\n";
		open STDIN, '-|', @$feeder or die "cannot run @$feeder: $!\n" if $feeder;
	};
	state %written;
	make_path('run');
	warm_up($written{"@command"}) if $written{"@command"};
	my $start = clock_gettime(CLOCK_MONOTONIC);
	# GNU time gives only hundredths of a second, and bash thousandths.
	must_run({ setup => $setup }, qw(bash -c), '"$@" && times >../times', qw(bash time -o ../kib -f %M), @command);
	my $wall = clock_gettime(CLOCK_MONOTONIC) - $start;
	$written{"@command"} = sum0(map { -s } glob 'run/*');
	remove_tree('run');
	my $cpu = sum0 map { 60 * $_->key + $_->value =~ tr/,/./r } pairs slurp('times') =~ /(\d+)m([\d.,]+)s/g;
	return { wall => $wall, cpu => $cpu, mib => slurp('kib') / 1024 };
}

sub best (@runs) {
	return { wall => min(map { $_->{wall} } @runs), cpu => min(map { $_->{cpu} } @runs),
		mib => max(map { $_->{mib} } @runs) };
}

# Takes pairs of a name and a command, and runs them in turns, so that a change in the machine's
# load meets them all. Gives each one's best times and its peak memory, by name: wall, cpu, mib.
sub best_in_turns (@entries) {
	my %runs;
	for (1 .. $RUNS) {
		push @{ $runs{ $_->key } }, measure(@{ $_->value }) for pairs @entries;
	}
	return { map { $_ => best(@{ $runs{$_} }) } keys %runs };
}

# The same, and prints each one's figures against the first's.
sub race (@entries) {
	my %best = %{ best_in_turns(@entries) };
	printf "  %-14s %8s %7s %8s %7s %9s\n", "best of $RUNS", 'wall s', 'ratio', 'CPU s', 'ratio',
		'peak MiB';
	for my $name (map { $_->key } pairs @entries) {
		my $own = $best{$name};
		my $first = $best{ $entries[0] };
		printf "  %-14s %8.2f %7.2f %8.2f %7.2f %9.0f\n", $name,
			map({ ($own->{$_}, $own->{$_} / max($first->{$_}, 0.01)) } qw(wall cpu)),
			$own->{mib};
	}
	return \%best;
}

sub count_events ($input) {
	my $count = '"$0" --text "$1" | wc -l';
	return 0 + must_run(qw(bash -o pipefail -c), $count, built('bin/pt-report'), $input)->{out};
}

# Times the conversion of a recording against perf's own decoding of it, without and with printing.
sub race_conversion ($input, $target) {
	my $events = count_events($input);
	die "  $input has only $events events; remove it and try again\n" if $events < $EVENTS;
	printf "  %.2f million events in %.0f MB\n", $events / 1e6, (-s $input) / 1e6;

	must_run(qw(cc -O2 -shared -fPIC -o discard.so -idirafter), source('build/libperf/include'),
		source('scripts/benchmarks/discard.c'));
	my @script = (qw(perf script --itrace=qpw -f -i), $input);
	my $best = race(
		yardstick => [@script, '--dlfilter', abs_path('discard.so')],
		'pt-report' => [built('bin/pt-report'), $input, qw(-o out.prv)],
		'perf script' => \@script,
		'--text' => [built('bin/pt-report'), '--text', $input]);
	my %wall = map { $_ => $best->{$_}{wall} } keys %$best;
	verdict('pt-report / yardstick', $wall{'pt-report'} / $wall{yardstick}, $target);
	verdict('--text / perf script', $wall{'--text'} / $wall{'perf script'}, $TEXT_TARGET);
	return verdict_on_memory(@$best{qw(pt-report --text)});
}

1;

# what recording costs a program, under pt-record with and without -z, and under plain perf record
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max);
use POSIX qw(_SC_CLK_TCK sysconf);
use Text::ParseWords qw(shellwords);

use Bench;
use Ptprv::Test;

my ($SLOWDOWN, $START_AND_STOP_S, $CALLS) = (1.02, 0.2, 500_000);

needs_tracepoints();
my @record = (built('bin/pt-record'), qw(-a -o perf.data));

# The same events and buffers, without the options by which pt-record steers perf.
my $command = must_run(@record, qw(--dry-run true))->{out};
my @perf = shellwords($command =~ s/ -D -1 --control \S+//r);

# The program's own time is what GNU time sees from inside the recording.
sub compare ($name, @program) {
	say "  $name";
	my %how = (alone => [], 'perf record' => [@perf, '--'], 'pt-record' => [@record, '--']);
	my @names = ('alone', 'perf record', 'pt-record');
	unlink @names;
	race(map { $_ => [@{ $how{$_} }, qw(time -a -f %e -o), "../$_", @program] } @names);
	my %own = map { $_ => (sort { $a <=> $b } split ' ', slurp($_))[0] } @names;
	printf "  the program takes %.2f times as long as alone\n", $own{'pt-record'} / $own{alone};
	return verdict('pt-record / perf record', $own{'pt-record'} / $own{'perf record'}, $SLOWDOWN);
}

sub on_every_cpu (@program) {
	return (qw(sh -c), 'for cpu in $(seq 0 $(($(nproc) - 1))); do taskset -c $cpu "$@" & done; wait',
		'sh', @program);
}

sub median (@values) { return (sort { $a <=> $b } @values)[@values / 2] }

# Runs a program between two readings of the CPU time of its sibling, perf.
my $WATCHER = <<'END';
ticks() { cat /proc/[0-9]*/stat 2>/dev/null | awk -v parent=$PPID '$2 == "(perf)" && $4 == parent { print $14 + $15 }'; }
before=$(ticks) && command time -f %e -o own "$@" && echo $(($(ticks) - before)) >>own
END

sub record_once ($options, @program) {
	my $err = must_run(@record, @$options, qw(-- sh -c), $WATCHER, 'sh', @program)->{err};
	my ($seconds, $ticks) = split ' ', slurp('own');
	my %run = (seconds => $seconds, perf => $ticks / sysconf(_SC_CLK_TCK), bytes => -s 'perf.data',
		lost => $err =~ /(\d+) records? w\w+ lost/ ? $1 : 0);
	unlink 'perf.data';
	return \%run;
}

# -z would be the default if the program paid no more for it, and no more were lost.
sub compare_packing ($name, $options, @program) {
	my (%runs, %median);
	for (1 .. runs()) {
		push @{ $runs{plain} }, record_once($options, @program);
		push @{ $runs{-z} }, record_once([@$options, '-z'], @program);
	}
	say "  -z, for $name";
	printf "  %-14s %9s %14s %9s %8s\n", 'median of ' . runs(), 'program s', 'perf CPU s', 'lost', 'MB';
	for my $how (qw(plain -z)) {
		for my $key (keys %{ $runs{$how}[0] }) {
			$median{$how}{$key} = median(map { $_->{$key} } @{ $runs{$how} });
		}
		printf "  %-14s %9.2f %14.2f %9d %8.0f\n", $how, $median{$how}->@{qw(seconds perf lost)},
			$median{$how}{bytes} / 1e6;
	}
	my $ratio = $median{-z}{seconds} / $median{plain}{seconds};
	printf "  the program takes %.2f times as long, so -z is %s here\n", $ratio,
		$ratio <= $SLOWDOWN && $median{-z}{lost} <= $median{plain}{lost} ? 'free' : 'not free';
	return;
}

compare('computing', qw(perl -e), '$x += $_ for 1 .. 50_000_000');
compare('system calls and switches', qw(taskset -c 0), storm());

my @calls = on_every_cpu(qw(perf bench syscall basic --loop), $CALLS);
compare_packing('a storm on one CPU', [], qw(taskset -c 0), storm(0.5));
compare_packing('system calls on every CPU', [], @calls);
compare_packing('the same with small buffers', [qw(-m 512K)], @calls);

say '  starting and stopping';
my $best = race('perf record' => [@perf, qw(-- true)], 'pt-record' => [@record, qw(-- true)]);
verdict('seconds added', max(0, $best->{'pt-record'}{wall} - $best->{'perf record'}{wall}),
	$START_AND_STOP_S);

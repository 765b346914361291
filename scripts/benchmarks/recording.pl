# what recording costs a program, under pt-record and under plain perf record
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max);
use Text::ParseWords qw(shellwords);

use Bench;
use Ptprv::Test;

my ($SLOWDOWN, $START_AND_STOP_S) = (1.02, 0.2);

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

compare('computing', qw(perl -e), '$x += $_ for 1 .. 50_000_000');
compare('system calls and switches', qw(taskset -c 0), storm());

say '  starting and stopping';
my $best = race('perf record' => [@perf, qw(-- true)], 'pt-record' => [@record, qw(-- true)]);
verdict('seconds added', max(0, $best->{'pt-record'}{wall} - $best->{'perf record'}{wall}),
	$START_AND_STOP_S);

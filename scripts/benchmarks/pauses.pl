# how long ptmark_pause() takes in a storm of system calls, and what a thread's start costs
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max);

use Bench;
use Ptprv::Marked;
use Ptprv::Test;

my ($PAUSES, $PAUSE_MS, $STARTS) = (11, 100, 200);

needs_tracepoints();
my $loads = compile(source('t/marked/loads.c'));
my @record = (built('bin/pt-record'), qw(-q --max-size 500M));

my @ms = map { must_run(@record, qw(-a --paused), $loads, storm => 10)->{out} / 1e6 } 1 .. $PAUSES;
verdict("the longest of $PAUSES pauses, in ms", max(@ms), $PAUSE_MS);

my $alone = must_run($loads, starts => $STARTS)->{out};
for my $case (['without -a'], ['with -a', '-a'], ['with -a --program-calls', qw(-a --program-calls)]) {
	my ($name, @options) = @$case;
	my $ns = must_run(@record, @options, $loads, starts => $STARTS)->{out};
	printf "  pthread_create() %s: %.0f us, %.1f times as long as alone\n", $name, $ns / 1e3, $ns / $alone;
}

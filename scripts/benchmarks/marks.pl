# the cost of a mark, against one call of clock_gettime
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Bench;
use Ptprv::Marked;
use Ptprv::Test;

my ($BUFFERED_RATIO, $IDLE_NS) = (1.3, 2);

my $program = compile(source('scripts/benchmarks/marks.c'));
my ($idle) = split ' ', must_run($program)->{out};
my ($mark, $clock) = split ' ',
	must_run(built('bin/pt-record'), qw(--only sched --), $program)->{out};

printf "  %-14s %8s %7s\n", 'best CPU time', 'ns', 'ratio';
printf "  %-14s %8.2f %7.2f\n", @$_, $_->[1] / $clock
	for [clock_gettime => $clock], ['buffered mark' => $mark], ['no recorder' => $idle];
verdict('buffered mark / clock_gettime', $mark / $clock, $BUFFERED_RATIO);
verdict('ns with no recorder', $idle, $IDLE_NS);

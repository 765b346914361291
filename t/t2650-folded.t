# More threads than Paraver has rows: the trace loads, says what was folded, and loses no run.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first sum0);
use Test::More;

use Ptprv::PerfData;
use Ptprv::Test;

my ($JOBS, $ROWS, $RUNNING, $RUN_NS) = (66_000, 65_535, 1, 30);

my $data = Ptprv::PerfData->new(cpus => 1)->comm([0, 0, 10], 'make');
for my $job (1 .. $JOBS) {
	my ($ns, $pid) = (100 * $job, 10 + $job);
	$data->forks([$ns, 0, 10], $pid, $pid)->switches([$ns + 10, 0, $pid], 'in');
	$data->exits([$ns + 10 + $RUN_NS, 0, $pid]);
}
my $trace = convert($data->switches([100 * ($JOBS + 1), 0, 10], 'in')->save('perf.data'));

my @shared = grep { $_->{name} =~ /^folded threads/ } $trace->rows(2);
my $folded = $JOBS + 1 - ($trace->rows(2) - @shared);
is(scalar $trace->rows, $ROWS, 'every row is used');
like($trace->{err}, qr/there are @{[$JOBS + 1]} threads: the $folded that began last/, 'a warning');

sub runs (@rows) {
	return sum0 map { $_->[2] == $RUNNING && $_->[1] - $_->[0] == $RUN_NS }
		map { $trace->states($_) } @rows;
}
is(runs(@shared), $folded, 'each of those runs on a shared row');
is(runs($trace->rows(2)), $JOBS, 'and each other on its own');

subtest 'more at once than there are shared rows' => sub {
	my $crowd = Ptprv::PerfData->new(cpus => 1)->comm([0, 0, 10], 'make');
	$crowd->forks([100 * $_, 0, 10], 10 + $_, 10 + $_) for 1 .. $JOBS;
	$crowd->switches([100 * ($JOBS + 1), 0, 10], 'in')->save('crowd.data');
	fails_with(report(qw(crowd.data --strict -o crowd.prv)), 1,
		qr/threads found every shared row taken.*--strict/s, 'is loss');
	is(report(qw(crowd.data --strict --summary))->{status}, 0, 'but not for the summary');
};

SKIP: {
	my $paramedir = $ENV{PARAMEDIR} || first { -x } map { "$_/paramedir" } split /:/, $ENV{PATH};
	skip 'paramedir is neither on PATH nor named by $PARAMEDIR', 2 if !$paramedir;
	spew('states.cfg', slurp('out.cfg/thread-state.cfg') =~ s/^window_units \K.*/Nanoseconds/mgr);
	my $result = run($paramedir, qw(out.prv states.cfg states.csv));
	is_deeply([$result->@{qw(status err)}], [0, ''], 'paramedir loads it');
	is(scalar(() = slurp('states.csv') =~ /^2\.\S+\t\S+\t$RUN_NS\.0+\t$RUNNING\.0+$/mg), $JOBS,
		'and finds every run');
}

done_testing;

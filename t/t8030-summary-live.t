# On a live recording, run times and wake-up delays are those of `perf sched timehist`, and the time
# in each state is that in Paraver's own table.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first);
use Test::More;

use Ptprv::Marked;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();
my $PARAMEDIR = $ENV{PARAMEDIR} || first { -x } map { "$_/paramedir" } split /:/, $ENV{PATH};
my ($TRIES, $NS_PER_MS, $CUT_OFF_NS) = (10, 1_000_000, 1000);

# By tid: each turn on a CPU adds to run, and if the thread had slept before it, to delay.
sub timehist ($pid) {
	my %threads;
	for my $line (split /\n/, run(qw(perf sched timehist --state -i perf.data))->{out}) {
		my ($tid, $delay, $run, $state) = $line =~ m{(?:solver|:-1)\[(-?\d+)/$pid\] +\S+ +(\S+) +(\S+) +(\S)}
			or next;
		my $thread = $threads{$tid} //= { state => 'new' };
		$thread->{turns}++;
		$thread->{run} += int $run * $NS_PER_MS;
		$thread->{delay} += int $delay * $NS_PER_MS if $thread->{state} ne 'R' || $tid < 0;
		$thread->{state} = $state;
	}
	return \%threads;
}

# perf cuts each figure off at a microsecond, and may give a thread's last turn to tid -1.
sub disagreements ($summary, $theirs) {
	my ($ours, @found) = by([grep { $_->{tid} } @{ $summary->{threads} }], 'tid');
	for my $tid (grep { $_ > 0 } sort keys %$theirs) {
		for my $pair ([running_ns => 'run'], [wake_delay_ns => 'delay']) {
			my ($our, $their) = ($ours->{$tid}{ $pair->[0] }, $theirs->{$tid}{ $pair->[1] });
			note "$tid $pair->[0]: $our against $their in $theirs->{$tid}{turns} turns";
			push @found, "$tid $pair->[0]: $our against $their"
				if $our < $their
				|| $our > $their + $theirs->{$tid}{turns} * $CUT_OFF_NS + ($theirs->{-1}{ $pair->[1] } // 0);
		}
	}
	return @found;
}

# The two differ by design where the kernel left out a switch, or a wake-up overtook one.
my ($summary, $theirs);
for (1 .. $TRIES) {
	record_marks(qw(-a --only sched --), built('examples/solver'));
	$summary = summary('perf.data');
	$theirs = timehist($summary->{threads}[0]{pid});
	last if !disagreements($summary, $theirs);
}
is(scalar(grep { $_ > 0 } keys %$theirs), 2, 'perf sees both workers');
is_deeply([disagreements($summary, $theirs)], [], 'and agrees on run times and wake-up delays');

SKIP: {
	skip 'paramedir is neither on PATH nor named by $PARAMEDIR', 2 if !$PARAMEDIR;
	convert('perf.data');
	spew('table.cfg', slurp('out.cfg/thread-state-table.cfg') =~ s/^window_units \K.*/Nanoseconds/mgr);
	run($PARAMEDIR, qw(out.prv table.cfg table.csv));
	my ($titles, @lines) = map { [split /\t/] } split /\n/, slurp('table.csv');
	my %table;
	@{ $table{ $_->[0] } }{@$titles} = @$_ for grep { @$_ } @lines;
	same_list(columns($summary->{threads}, qw(running_ns runnable_ns sleeping_ns)),
		[map { [map { 0 + ($_ // 0) } $table{ $_->{thread} }->@{qw(Running Runnable Blocked)}] } @{ $summary->{threads} }],
		"Paraver's table of states");
}

done_testing;

# On a live recording, run times and wake-up delays are those of `perf sched timehist`, and the time
# in each state is that in Paraver's own table.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(first);
use POSIX qw(round);
use Test::More;

use Ptprv::Graft;
use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Oracle;
use Ptprv::Summary;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } why_not_live();
my $PARAMEDIR = $ENV{PARAMEDIR} || first { -x } map { "$_/paramedir" } split /:/, $ENV{PATH};
my ($US_PER_MS, $NS_PER_US, $OVERTAKING_NS) = (1000, 1000, 100_000);

# By tid: each turn on a CPU adds to run, and if the thread had slept before it, to delay.
sub timehist ($pid) {
	my %threads;
	for my $line (split /\n/, run(qw(perf sched timehist --state -i perf.data))->{out}) {
		my ($tid, $delay, $run, $state) = $line =~ m{solver\[(\d+)/$pid\] +\S+ +(\S+) +(\S+) +(\S)} or next;
		my $thread = $threads{$tid} //= { state => 'new' };
		$thread->{turns}++;
		$thread->{run} += round($run * $US_PER_MS) * $NS_PER_US;
		$thread->{delay} += round($delay * $US_PER_MS) * $NS_PER_US if $thread->{state} ne 'R';
		$thread->{state} = $state;
	}
	return \%threads;
}

# The same figures for what timehist leaves out. It forgets a wake-up that came just before the
# switch that it undoes, and may give a thread's last turn to tid -1.
sub left_out () {
	my %threads;
	for my $event (perf_events('perf.data')) {
		my ($tid, $now, $name, $text) = $event->@{qw(tid ns name text)};
		if ($name =~ /sched_wak/) {
			my ($woken) = $text =~ / pid=(\d+)/;
			$threads{$woken}->@{qw(woken overtook)} = ($now, 0);
		}
		my ($from, $state, $to) = $text =~ /prev_pid=(\d+) .* prev_state=(\S).* next_pid=(\d+)/ or next;
		my ($prev, $next) = map { $threads{$_} //= {} } $from, $to;
		if ($tid < 0 && $prev->{since}) {
			$prev->{run} += $now - $prev->{since};
			$prev->{delay} += $prev->{waited};
		}
		$prev->{overtook} = $state ne 'R' && $now - ($prev->{woken} // 0) <= $OVERTAKING_NS;
		delete $prev->{woken} if !$prev->{overtook};
		$next->@{qw(since waited)} = ($now, $now - (delete $next->{woken} // $now));
		$next->@{qw(delay waited)} = (($next->{delay} // 0) + $next->{waited}, 0) if $next->{overtook};
	}
	return \%threads;
}

# timehist cuts each figure off at a microsecond.
sub disagreements ($summary, $theirs) {
	my ($ours, $rest, @found) = (by([grep { $_->{tid} } @{ $summary->{threads} }], 'tid'), left_out());
	for my $tid (sort keys %$theirs) {
		for my $pair ([running_ns => 'run'], [wake_delay_ns => 'delay']) {
			my $our = $ours->{$tid}{ $pair->[0] };
			my $their = $theirs->{$tid}{ $pair->[1] } + ($rest->{$tid}{ $pair->[1] } // 0);
			note "$tid $pair->[0]: $our against $their in $theirs->{$tid}{turns} turns";
			push @found, "$tid $pair->[0]: $our against $their"
				if $our < $their || $our > $their + $theirs->{$tid}{turns} * $NS_PER_US;
		}
	}
	return @found;
}

# The two differ by design where the kernel left out a switch, so both get a file that has them all.
record_marks(qw(-a --only sched -o recorded.data --), built('examples/solver'));
Ptprv::Graft->load('recorded.data')->save_without_pt('perf.data');
unlike(report(qw(perf.data --summary))->{err}, qr/lacks \d+ context switch/, 'no switch is missing');
my $summary = summary('perf.data');
my $theirs = timehist($summary->{threads}[0]{pid});
is(scalar(keys %$theirs), 2, 'perf sees both workers');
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

# the same number of events on 8 CPUs with 16 threads, and on 256 with 20,000
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Bench;
use Ptprv::PerfData;
use Ptprv::Test;

my ($TURNS, $REPEATS, $CALLS, $PID, $STEP_NS) = (40_960, 10, 2, 1000, 100);

# Each CPU runs its threads in turn, and each makes a few system calls.
sub add_turns ($data, $cpus, $threads) {
	my $per_cpu = int($threads / $cpus);
	my $ns = 1_000_000_000;
	for my $turn (0 .. $TURNS - 1) {
		my ($cpu, $round) = ($turn % $cpus, int($turn / $cpus));
		my ($tid, $next) = map { $PID + $cpu * $per_cpu + ($round + $_) % $per_cpu } 0, 1;
		my $at = sub { [$ns += $STEP_NS, $cpu, $PID, $tid] };
		$data->trace($at->(), "raw_syscalls:sys_$_", id => 1) for (qw(enter exit)) x $CALLS;
		$data->trace($at->(), 'sched:sched_switch', prev_pid => $tid, prev_comm => 'solver',
			next_pid => $next, next_comm => 'solver');
	}
	return;
}

sub machine ($cpus, $threads) {
	return cached("wide-$cpus.data", sub ($path) {
		my $data = Ptprv::PerfData->new(cpus => $cpus, cmdline => [qw(perf record -a -- solver)]);
		$data->side(program => $PID, -1);
		my @records = $data->withhold(sub { add_turns($data, $cpus, $threads) });
		$data->append_later($_ * $TURNS * (2 * $CALLS + 1) * $STEP_NS, \@records)->round
			for 0 .. $REPEATS - 1;
		$data->save($path);
	});
}

my $best = race(map { ("$_->[0] CPUs" => [built('bin/pt-report'), machine(@$_), qw(-o out.prv)]) }
	[8, 16], [256, 20_480]);
verdict('time for each event', $best->{'256 CPUs'}{wall} / $best->{'8 CPUs'}{wall}, 2);
verdict_on_memory(values %$best);

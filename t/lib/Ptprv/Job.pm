# The recordings of a job whose nodes differ in all that a node numbers by itself: labels, channels,
# counters, names, stacks and C-states. All clocks agree.
package Ptprv::Job;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Exporter qw(import);

use Ptprv::MpiJob;
use Ptprv::Simulator;
use Ptprv::Stacked;
use Ptprv::Summary;

our @EXPORT = qw(mixed_job);

my ($RANKS, $FIRST_RANK, $MARKED, $THIEF) = (4, 100, 300, 400);
my $STEP_NS = 40_000;
my @WORDS = qw(ash birch cedar dogwood elm);

sub simulated ($host, %options) {
	my $simulator = Ptprv::Simulator->new(%options, file => { host => $host })->run(800)->finish;
	$simulator->data->side(clocks => ($_) x 4, 0) for 1, 1 << 50;
	return ($simulator->data->save("$host.data"), $simulator->truth->{start});
}

# Each rank sends to the next, and the last comes late to every collective.
sub ring ($start, $steps) {
	my $job = Ptprv::MpiJob->new($RANKS, 100);
	for my $rank (0 .. $RANKS - 1) {
		$job->call($rank, Init => [$start + 100 + $rank, $start + 200 + $rank]);
		for my $ns (map { $start + $_ * $STEP_NS + 7 * $rank } 1 .. $steps) {
			$job->call($rank, Send => [$ns, $ns + 1000, $WORDS[$rank]], [send => peer => ($rank + 1) % $RANKS, bytes => 8]);
			$job->call($rank, Recv => [$ns + 2000, $ns + 5000], [received => peer => ($rank - 1) % $RANKS, bytes => 8]);
			$job->call($rank, Allreduce => [$ns + 6000 + 3000 * $rank, $ns + 20_000], ['collective']);
		}
	}
	return $job;
}

sub add_marked_process ($data, $number, $start, $steps) {
	my @words = map { $WORDS[($_ + 2 * $number) % @WORDS] } 0 .. 2;
	my @marks;
	$data->side(program => $MARKED, -1)->process(app => $MARKED)->process("thief-$words[0]", $THIEF);
	for my $step (1 .. $steps) {
		my ($ns, $word) = ($start + $step * $STEP_NS + 11 * $number + 3, $words[$step % @words]);
		my ($length, $channel) = (10_000 + 97 * $step + $number, $WORDS[($step + $number) % 3]);
		$data->wake($ns - 50, 1, $MARKED)->run($ns, 1, $MARKED)->calls($ns + 20, 1, 1 + $number % 3);
		$data->sampled($ns + 500, 1, 1000 + $step + 1000 * $number, main => "in_$word", "leaf_$words[0]");
		$data->run($ns + 600, 1, $THIEF, 'R')->run($ns + 900 + $number, 1, $MARKED);
		$data->leaves($ns + $length + 100, 1, 0, 'S', main => "wait_$word");
		push @marks, [$ns + 200, begin => $word], [$ns + 210, enter => "on $channel", "in $words[0]"],
			[$ns + 220, set => "$channel count", $step], [$ns + 1000, leave => "on $channel"], [$ns + $length, 'end'];
	}
	return add_marks($data, $MARKED, $MARKED => \@marks);
}

# Writes the files, and gives their names. Two nodes have PT; each of four others has a rank.
sub mixed_job ($steps = 60) {
	my ($with_pt, $start) = simulated(pt => seed => 3);
	my @files = ($with_pt, (simulated(lossy => seed => 4, cpus => 3, overflows => 1))[0]);
	my $job = ring($start, $steps);
	for my $rank (reverse 0 .. $RANKS - 1) {
		my $data = Ptprv::Stacked->new(host => "n$rank", cpus => 2);
		my $pid = $FIRST_RANK + $rank;
		$data->side(program => $pid, $rank)->side(cpuidle => 1, "deep$rank", "MWAIT 0x${rank}0")->process(app => $pid);
		$data->run($start + 1 + $rank, 0, $pid);
		add_marked_process($data, $rank, $start, $steps - $rank);
		$data->run($job->{end} + 1000 + $rank, 0, 0, 'X');
		push @files, $job->add_rank($data, $rank)->save("n$rank.data");
	}
	return @files;
}

1;

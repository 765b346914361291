# The inputs of the sweep. Each has a size in one dimension, and events in proportion to that size.
package Dimensions;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Ptprv::Cluster;
use Ptprv::MpiJob;
use Ptprv::Script;
use Ptprv::Stacked;
use Ptprv::Summary qw(add_marks);

my ($APP, $HOG, $FIRST_TID, $RAW, $FUTEX, $WAIT4) = (10, 20, 1000, 4, 202, 61);
my ($START, $STEP) = (1_000_000_000, 1000);

# The time of the latest step of the recording that is being made.
my $now;

sub step () { return $now += $STEP }

sub tids ($count) { return $FIRST_TID .. $FIRST_TID + $count - 1 }

sub recording (%options) {
	my ($class, $threads) = delete @options{qw(class threads)};
	$now = $START;
	return ($class // 'Ptprv::Script')->new(clock => $RAW, %options)->side(program => $APP, -1)
		->process(app => $APP, @{ $threads // [] })->process(hog => $HOG, $HOG + 1);
}

# Adds the records that the code writes, and then copies of them, which are much cheaper to make.
sub repeat ($data, $times, $code) {
	my $begin = $now;
	my @records = $data->withhold($code);
	my $length = $now - $begin;
	$data->append_later($_ * $length, \@records)->round for 0 .. $times - 1;
	$now = $begin + $times * $length;
	return $data;
}

sub call ($data, $cpu, $id, $address = 0) {
	return $data->trace($data->at(step(), $cpu), 'raw_syscalls:sys_enter', id => $id, args => [$address, (0) x 5]);
}

sub returns ($data, $cpu) { return $data->trace($data->at(step(), $cpu), 'raw_syscalls:sys_exit') }

# A recording in which the main thread runs alone, and makes these marks, one in each step.
sub marked (@marks) {
	my $data = recording();
	$data->run(step(), 0, $APP);
	add_marks($data, $APP, $APP => [map { [step(), @$_] } @marks]);
	return $data->run(step(), 0, 0, 'X');
}

# Each thread wakes the next, and sleeps on a futex of its own.
sub threads ($count) {
	my @tids = tids($count);
	my $data = recording(cpus => 8, threads => \@tids);
	$data->run(step(), 0, $tids[0]);
	return repeat($data, 10, sub {
		for my $i (keys @tids) {
			my ($cpu, $next) = ($i % 8, $tids[ ($i + 1) % @tids ]);
			returns($data, $cpu)->wake(step(), $cpu, $next);
			call($data, $cpu, $FUTEX, 8 * $tids[$i])->run(step(), $cpu, 0)->run(step(), ($i + 1) % 8, $next);
		}
	});
}

# All threads take turns on one CPU with another process, and spin at a barrier in every other turn.
sub runnable ($count) {
	my ($rounds, @tids) = (20, tids($count));
	my ($data, %marks) = recording(threads => \@tids);
	for my $round (0 .. $rounds - 1) {
		push @{ $marks{ $tids[$_] } }, [$now + (3 * ($round * @tids + $_) + 1.5) * $STEP, $round % 2 ? 'end' : qw(wait barrier)]
			for keys @tids;
	}
	$data->run(step(), 0, $HOG + 1);
	repeat($data, $rounds, sub { $data->run($now += $STEP, 0, $_, 'R') for map { ($_, $HOG, $HOG + 1) } @tids });
	$_->[0] += $STEP for map { @$_ } values %marks;
	return add_marks($data, $APP, %marks);
}

# A shell starts one command after another, each with a name of its own.
sub processes ($count) {
	my $data = recording();
	$data->run(step(), 0, $APP);
	for my $pid (tids($count)) {
		call($data->spawn(step(), 0, "job$pid", $pid), 0, $WAIT4)->run(step(), 0, $pid);
		$data->mmap($data->at(step(), 0), "/generated/job$pid", start => 1 << 22, size => 1 << 12);
		$data->calls(step(), 0, 2)->exits($data->at(step(), 0), $APP)->wake(step(), 0, $APP);
		returns($data->run(step(), 0, $APP, 'X'), 0);
	}
	return $data;
}

# Each CPU has a thread, which another process preempts.
sub cpus ($count) {
	my @tids = tids($count);
	my $data = recording(cpus => $count, threads => \@tids)->process(other => $HOG + 2, map { $_ + $count } @tids);
	$data->run(step(), $_, $tids[$_]) for keys @tids;
	return repeat($data, 100, sub {
		$data->calls(step(), $_, 2)->run(step(), $_, $tids[$_] + $count, 'R') for keys @tids;
		$data->run(step(), $_, $tids[$_]) for keys @tids;
	});
}

sub nodes ($count) {
	return map { (Ptprv::Cluster->busy($_, cpus => 4, threads => 16, turns => 50))[0] } 0 .. $count - 1;
}

sub names ($count) { return marked(map { ([begin => "region $_"], ['end']) } 1 .. $count) }

sub depth ($levels) { return marked(((map { [begin => "level $_"] } 1 .. $levels), (['end']) x $levels) x 1000) }

# The marks are on one channel after another. Threads and fibers switch meanwhile.
sub channels ($count) {
	my ($data, @marks) = recording(threads => [$FIRST_TID]);
	for my $turn (1 .. 500 * $count) {
		my $channel = 'channel ' . $turn % $count;
		$data->run(step(), 0, $FIRST_TID)->run(step(), 0, $APP);
		push @marks, map { [step(), @$_] } [fiber => 'fiber ' . $turn % 2], [enter => $channel, 'work'], [leave => $channel];
	}
	return add_marks($data, $APP, $APP => \@marks);
}

sub counters ($count) { return marked((map { [add => "counter $_", 1] } 1 .. $count) x 2500) }

sub fibers ($count) { return marked((map { ([fiber => "fiber $_"], [begin => 'work'], ['end']) } 1 .. $count) x 10) }

# Many threads sleep, while the main thread runs new fibers between two pauses.
sub pauses ($count) {
	my ($data, @marks) = recording(threads => [tids(64)]);
	$data->run(step(), 0, $_) for tids(64), $APP;
	for my $pause (1 .. $count) {
		push @marks, map { [step(), @$_] } map { ([fiber => "fiber $pause.$_"], [begin => 'work'], ['end'], [add => 'done', 1]) } 1 .. 20;
		$data->calls(step(), 0, 50)->side(edge => step(), 0)->side(edge => step(), 1);
	}
	return add_marks($data->calls(step(), 0, 1), $APP, $APP => \@marks);
}

# Threads come and go, and records are lost or the recording is paused after each.
sub gaps ($count) {
	my ($data, %marks) = recording();
	for my $tid (tids($count)) {
		$data->run(step(), 0, $APP)->forks($data->at(step(), 0), $APP, $tid);
		$data->{threads}{$tid} = $data->thread($APP);
		$data->run(step(), 0, $tid)->calls(step(), 0, 2);
		$marks{$tid} = [[step(), begin => 'work'], [step(), 'end']];
		$data->exits($data->at(step(), 0))->run(step(), 0, 0, 'X');
		$tid % 2 ? $data->lost($data->at(step(), 0), 5) : $data->side(edge => step(), 0)->side(edge => step(), 1);
	}
	return add_marks($data->run(step(), 0, $APP), $APP, %marks);
}

# Each rank sends to the next and receives from the one before, and then all meet.
sub ranks ($count) {
	my $job = Ptprv::MpiJob->new($count);
	for my $round (1 .. 50) {
		for my $rank (0 .. $count - 1) {
			my $ns = 100_000 * $round + $rank;
			$job->call($rank, Send => [$ns, $ns + 10_000], [send => peer => ($rank + 1) % $count, bytes => 8]);
			$job->call($rank, Recv => [$ns + 20_000, $ns + 30_000], [received => peer => ($rank - 1) % $count, bytes => 8]);
			$job->call($rank, Allreduce => [$ns + 40_000, $ns + 60_000], ['collective']);
		}
	}
	return $job;
}

# One rank sends all its messages before the other receives any.
sub in_flight ($count) {
	my $job = Ptprv::MpiJob->new(2);
	$now = $START;
	$job->call(0, Send => [step(), step()], [send => peer => 1, tag => $_, bytes => 8]) for 1 .. $count;
	$job->call(1, Recv => [step(), step()], [received => peer => 0, tag => $_, bytes => 8]) for 1 .. $count;
	return $job;
}

# Each sample and each sleep has a call path of its own, and a function of its own.
sub stacks ($count) {
	my $data = recording(class => 'Ptprv::Stacked');
	$data->run(step(), 0, $APP);
	return repeat($data, 5, sub {
		for my $leaf (1 .. $count) {
			my @path = ('main', (map { "caller_$_" } split //, $leaf), "leaf_$leaf");
			$data->sampled(step(), 0, $STEP, @path)->leaves(step(), 0, 0, 'S', @path)->run(step(), 0, $APP);
		}
	});
}

# By name: the smaller size, and what makes the recordings.
our @ALL = (
	threads => [4000, \&threads],
	runnable => [4000, \&runnable],
	processes => [4000, \&processes],
	CPUs => [400, \&cpus],
	nodes => [100, \&nodes],
	names => [30_000, \&names],
	depth => [100, \&depth],
	channels => [90, \&channels],
	counters => [90, \&counters],
	fibers => [5000, \&fibers],
	pauses => [250, \&pauses],
	gaps => [4000, \&gaps],
	ranks => [200, \&ranks],
	'in-flight' => [20_000, \&in_flight],
	stacks => [5000, \&stacks],
);

1;

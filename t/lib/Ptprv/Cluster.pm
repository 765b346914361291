# The recording of one node of a cluster, whose clocks are wrong in known ways. Times that are
# given and returned are true ones, in ns since the job began, unless they are called its own.
package Ptprv::Cluster;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use parent 'Ptprv::Script';

use List::Util qw(max);
use POSIX qw(floor);

my $SECOND = 1_000_000_000;
my $EPOCH = 1_700_000_000 * $SECOND;
my ($SIDE_MARKS, $DEFINE_MEETING) = (8, 13);
my ($APP, $FIRST_KERNEL_THREAD, $DAEMON) = (5000, 100, 99);
my $TURN_NS = 1_000_000;

my %CLOCKS = (
	uptime => 1000 * $SECOND,	# when the job began
	drift => 0,		# of perf's clock, as a share
	wander => 0,		# and by how much that changes each second
	wrong_by => 0,		# the calendar, when the job began
	gains => 0,		# and its own drift
	ntp => [1, 2000, 30],	# synchronized, maximum and estimated error in us
	rank => -1,
	boot => 'boot',
);

sub new ($class, %options) {
	my %clocks = map { $_ => exists $options{$_} ? delete $options{$_} : $CLOCKS{$_} } keys %CLOCKS;
	my $self = $class->SUPER::new(%options);
	$self->{clocks} = \%clocks;
	$self->side(fact => boot => $clocks{boot})->side(program => $APP, $clocks{rank});
	my @keys = qw(ntp-synchronized ntp-maxerror-us ntp-esterror-us);
	$self->side(fact => $keys[$_], $clocks{ntp}[$_]) for keys @{ $clocks{ntp} };
	return $self->process(app => $APP);
}

sub whole ($number) { return int floor($number + 0.5) }

sub own ($self, $ns) {
	my $c = $self->{clocks};
	return $c->{uptime} + $ns + whole($ns * ($c->{drift} + $c->{wander} * $ns / $SECOND / 2));
}

sub raw ($self, $ns) { return $self->own($ns) + 777_777 }

# Reads the clocks. Options: step, by which the calendar has been set; noise; error, as stated.
sub reads ($self, $ns, %with) {
	my $c = $self->{clocks};
	my $steered = $ns + whole($ns * $c->{gains});
	return $self->side(clocks => $self->own($ns) + ($with{noise} // 0), $c->{uptime} + $steered,
		$self->raw($ns), $EPOCH + $c->{wrong_by} + $steered + ($with{step} // 0),
		$with{error} // 100);
}

# A rank of this node is in a barrier.
sub meets ($self, $serial, $rank, $from, $to) {
	my $words = pack 'V2 Q<5 x8', 7, $DEFINE_MEETING, $serial, $rank, $self->raw($from),
		$self->raw($to), 64;
	return $self->side($SIDE_MARKS, pack 'l<2 x8 V2 Q< x16 a*', $APP, $APP, 1, 7, 7, $words);
}

# The program runs on a CPU for 5 us.
sub works ($self, $ns, $cpu = 0) {
	return $self->run($self->own($ns), $cpu, $APP)->run($self->own($ns + 5000), $cpu, 0);
}

# Node $number of a job that lasts 10 s, and in which each CPU has some turns: in each, a kernel
# thread runs. Gives the recording, and for each CPU the times at which those begin.
sub busy ($class, $number, %size) {
	my ($cpus, $threads, $turns) = @size{qw(cpus threads turns)};
	my $self = $class->new(host => "node$number", cpus => $cpus, rank => $number,
		uptime => (100 + $number * 7919 % 1000 * 3600) * $SECOND + $number,
		drift => ($number * 37 % 201 - 100) * 1e-6, wander => ($number % 5 - 2) * 1e-6);
	$self->tracepoint($_) for (qw(sched:sched_waking irq:softirq_entry))[0 .. $number % 3 - 1];
	$self->tracepoint('irq:softirq_exit');
	$self->process("kworker/$_", $FIRST_KERNEL_THREAD + $_) for 0 .. $threads - 1;
	$self->reads($_ * $SECOND, noise => ($_ + $number) * 61 % 201 - 100) for 0 .. 10;
	$self->works(1000);

	my ($per_cpu, @begins) = max(1, int($threads / $cpus));
	for my $cpu (0 .. $cpus - 1) {
		for my $turn (0 .. $turns - 1) {
			my $ns = 100_000 + int(10 * $SECOND / $turns) * $turn + 131 * $cpu + 17 * $number;
			my $thread = $cpu + $cpus * ($turn % $per_cpu);
			$self->run($self->own($ns), $cpu, $FIRST_KERNEL_THREAD + $thread);
			$self->run($self->own($ns + 5000), $cpu, 0);
			push @{ $begins[$cpu] }, $ns;
		}
	}
	return ($self, \@begins);
}

# Node $number of a job whose two threads on each CPU wake each other in turns, and make system
# calls. Every fourth turn has a tick, and every sixteenth a daemon. A turn has about 7 events.
sub working ($class, $number, %size) {
	my ($cpus, $turns, $repeats) = @size{qw(cpus turns repeats)};
	my $self = $class->new(host => "node$number", cpus => $cpus, rank => $number,
		uptime => (100 + $number * 7919 % 1000) * $SECOND + $number);
	$self->process(app => $APP, map { $APP + $_ } 1 .. 2 * $cpus - 1)->process("daemon$number", $DAEMON);
	$self->reads($_ * $SECOND) for 0 .. 1 + $turns * $repeats * $TURN_NS / $SECOND;
	$self->run($self->own($_), $_, $APP + 2 * $_) for 0 .. $cpus - 1;

	my @records = $self->withhold(sub {
		for my $cpu (0 .. $cpus - 1) {
			$self->turn($self->own(($_ + 1) * $TURN_NS + ($_ * 613 + $cpu * 131 + $number * 17) % 900_000), $cpu, $_)
				for 0 .. $turns - 1;
		}
	});
	$self->append_later($_ * $turns * $TURN_NS, \@records)->round for 0 .. $repeats - 1;
	return $self;
}

sub turn ($self, $own, $cpu, $turn) {
	my $next = $APP + 2 * $cpu + 1 - $turn % 2;
	$self->calls($own, $cpu, 2)->wake($own + 100, $cpu, $next);
	if ($turn % 4 == 0) {
		$self->trace($self->at($own + $_->[0], $cpu), "irq_vectors:local_timer_$_->[1]") for [200, 'entry'], [900, 'exit'];
	}
	$self->run($own + 1000, $cpu, $DAEMON) if $turn % 16 == 0 && !$cpu;
	return $self->run($own + 2000, $cpu, $next);
}

1;

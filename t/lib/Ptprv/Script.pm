# A recording of a schedule that a test dictates, one step at a time. A step's first arguments are
# the time and the CPU; it is taken by whoever runs there.
package Ptprv::Script;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use parent 'Ptprv::PerfData';

my %PREV_STATE = (R => 0, S => 1, D => 2, X => 0x10, Z => 0x20);
my @SOME_CALLS = (0, 1, 39);
my $SYNTHESIZED = 1 << 31;

# Threads that are there from the start: comm, pid, and the tids besides the pid.
sub process ($self, $comm, $pid, @tids) {
	for my $tid ($pid, @tids) {
		$self->{threads}{$tid} = { comm => $comm, pid => $pid };
		$self->comm([0, 0, $pid, $tid], $comm);
	}
	return $self;
}

sub thread ($self, $tid) { return $self->{threads}{$tid} // { comm => 'swapper', pid => 0 } }

sub at ($self, $ns, $cpu) {
	my $tid = $self->{running}[$cpu] // 0;
	return [$ns, $cpu, $self->thread($tid)->{pid}, $tid];
}

sub run ($self, $ns, $cpu, $next, $state = 'S') {
	my $at = $self->at($ns, $cpu);
	$self->{running}[$cpu] = $next;
	return $self->trace($at, 'sched:sched_switch',
		prev_pid => $at->[3], prev_comm => $self->thread($at->[3])->{comm},
		prev_state => $at->[3] && $PREV_STATE{$state},
		next_pid => $next, next_comm => $self->thread($next)->{comm});
}

sub wake ($self, $ns, $cpu, $tid) {
	return $self->trace($self->at($ns, $cpu), 'sched:sched_waking',
		pid => $tid, comm => $self->thread($tid)->{comm});
}

# A fork, and an exec a nanosecond later.
sub spawn ($self, $ns, $cpu, $comm, $pid) {
	$self->{threads}{$pid} = { comm => $comm, pid => $pid };
	$self->forks($self->at($ns, $cpu), $pid, $pid);
	return $self->comm([$ns + 1, $cpu, $pid], $comm, 1);
}

# System calls of 10 ns, one every 20 ns.
sub calls ($self, $ns, $cpu, $count) {
	for my $i (0 .. $count - 1) {
		my ($start, $id) = ($ns + 20 * $i, $SOME_CALLS[$i % @SOME_CALLS]);
		$self->trace($self->at($start, $cpu), 'raw_syscalls:sys_enter', id => $id);
		$self->trace($self->at($start + 10, $cpu), 'raw_syscalls:sys_exit', id => $id);
	}
	return $self;
}

# A PTWRITE as `perf inject` leaves it.
sub ptwrite ($self, $ns, $cpu, $payload) {
	$self->attr('ptwrite', type => $SYNTHESIZED, config => 0, sample => ['RAW']);
	return $self->sample($self->at($ns, $cpu), 'ptwrite', raw => pack 'V Q<', 0, $payload);
}

1;

# Some kernels, mostly in virtual machines, record nothing while certain threads run, not even the
# switch away from them. Readers then differ in whom they believe to be running, and a test that
# compares them would fail by chance. This module writes the missing switches into a recording.
package Ptprv::Switches;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use List::Util qw(first min);

my ($SAMPLE, $SWITCH_CPU_WIDE, $SWITCH_OUT) = (9, 15, 1 << 13);
my ($PERIOD, $IDENTIFIER, $TRACEPOINT, $SLEEPING) = (1 << 8, 1 << 16, 2, 1);
# A thread's comm, pid and prio follow each other in the tracepoint.
my ($PID_IN_THREAD, $THREAD_SIZE) = (16, 24);
my $IDLE = pack 'Z16 l<2', 'swapper', 0, 120;

# Takes the bytes of a file of pt-record's, and its events, each as its attr's bytes and its ids'.
sub new ($class, $file, @attrs) {
	my ($config, $format) = $file =~ /name: sched_switch\nID: (\d+)\nformat:\n(.*?)print fmt/s
		or croak 'the recording has no sched_switch';
	my %offset = $format =~ /(\w+)(?:\[16\])?;\toffset:(\d+)/g;
	croak 'sched_switch has an unknown layout' if $offset{prev_pid} != $offset{prev_comm} + $PID_IN_THREAD;
	my $attr = first { join(' ', unpack 'V x4 Q<', $_->[0]) eq "$TRACEPOINT $config" } @attrs;
	my $fields = unpack 'x24 Q<', $attr->[0];
	my $raw = $fields & $PERIOD ? 60 : 52;

	# Besides these ids, the members are offsets in a sample.
	my %self = (ids => { map { $_ => 1 } unpack 'Q<*', $attr->[1] },
		$fields & $IDENTIFIER ? (id => 8, pid => 24, time => 32) : (id => 32, pid => 16, time => 24),
		map { $_ => $raw + $offset{$_} } qw(common_pid prev_comm prev_state next_comm));
	return bless \%self, $class;
}

sub is_switch ($self, $record) {
	return unpack('V', $record->{bytes}) == $SAMPLE
		&& $self->{ids}{ unpack 'Q<', substr $record->{bytes}, $self->{id}, 8 };
}

sub thread_in ($self, $switch, $side) {
	return substr $switch->{bytes}, $self->{"${side}_comm"}, $THREAD_SIZE;
}

sub tid_of ($thread) { return unpack 'l<', substr $thread, $PID_IN_THREAD }

# Whether a record shows that a CPU has left the hidden thread. The record of a switch out does not:
# it follows the tracepoint of the switch to that thread.
sub is_evidence ($self, $record, $hidden) {
	my ($type, $misc) = unpack 'V v', $record->{bytes};
	return !($misc & $SWITCH_OUT) if $type == $SWITCH_CPU_WIDE;
	return $type == $SAMPLE && unpack('x4 l<', substr $record->{bytes}, $self->{pid}) != tid_of($hidden);
}

# The switch from the hidden thread to the thread that a later switch takes off the CPU.
sub missing_switch ($self, $hidden, $later, $ns) {
	my $bytes = $later->{bytes};
	my %patches = (pid => pack('l<2', (tid_of($hidden)) x 2), time => pack('Q<', $ns),
		common_pid => pack('l<', tid_of($hidden)), prev_comm => $hidden,
		prev_state => pack('q<', tid_of($hidden) ? $SLEEPING : 0),
		next_comm => $self->thread_in($later, 'prev'));
	substr $bytes, $self->{$_}, length $patches{$_}, $patches{$_} for keys %patches;
	return { %$later, bytes => $bytes, ns => $ns };
}

# Gives the records, which are hashes (bytes, ns, cpu), with a switch added just before the first
# sign of each thread that turns up without one. A word (cpu, ns) of the program is such a sign too.
sub completed ($self, $records, $words) {
	my (%last_switch, %since, %added);
	for my $record (grep { $_->{cpu} >= 0 } @$records) {
		my $cpu = $record->{cpu};
		push @{ $since{$cpu} }, $record;
		next if !$self->is_switch($record);

		my ($earlier, $turn) = ($last_switch{$cpu}, delete $since{$cpu});
		$last_switch{$cpu} = $record;
		my $expected = $earlier ? $self->thread_in($earlier, 'next') : $IDLE;
		next if tid_of($expected) == tid_of($self->thread_in($record, 'prev'));

		my $from = $earlier ? $earlier->{ns} : 0;
		my @said = grep { $_->{cpu} == $cpu && $_->{ns} > $from && $_->{ns} < $record->{ns} } @$words;
		next if !$earlier && !@said;
		my $ns = min map { $_->{ns} } $record, @said,
			grep { $_->{ns} > $from && $self->is_evidence($_, $expected) } @$turn;
		$added{ first { $_->{ns} >= $ns } @$turn } = $self->missing_switch($expected, $record, $ns - 1);
	}
	return [map { ($added{$_} // (), $_) } @$records];
}

1;

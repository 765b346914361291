# perf record's part in a simulation: each CPU has its buffers, which reach the file in rounds.
package Ptprv::Recorder;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Ptprv::PT qw(packet ns_of);

# The tracers are one for each CPU, or none.
sub new ($class, $data, $setup, @tracers) {
	return bless { data => $data, setup => $setup, tracers => \@tracers, rings => [] }, $class;
}

# Takes a call of one of PerfData's methods, to be made when its CPU's buffer is drained.
sub note ($self, $method, $at, @values) {
	push @{ $self->{rings}[$at->[1]] }, [$method, $at, @values];
	return;
}

sub drain_rings ($self) {
	for my $call (map { @{ $_ // [] } } splice @{ $self->{rings} }) {
		my ($method, @values) = @$call;
		$self->{data}->$method(@values);
	}
	return;
}

sub drain ($self, $tsc) {
	$self->drain_rings;
	while (my ($cpu, $tracer) = each @{ $self->{tracers} }) {
		my ($bytes) = $tracer->take;
		$self->{data}->auxtrace($cpu, $bytes, reference => $tsc) if length $bytes;
	}
	$self->{data}->round;
	return;
}

sub delayed ($ticks, $bytes, $tscs) {
	for my $at (@$tscs) {
		substr $bytes, $at, 8, packet(tsc => $ticks + (unpack("\@$at Q<", $bytes) >> 8));
	}
	return $bytes;
}

# Writes what the buffers hold, which is from one TSC to another, many times in a row.
sub repeat ($self, $times, $from, $to) {
	use integer;
	my ($data, $setup) = $self->@{qw(data setup)};
	my @records = $data->withhold(sub { $self->drain_rings });
	my @traces = map { [$_->take] } @{ $self->{tracers} };
	# After this many ticks, TMA and MTC have the same values again.
	my $cycle = $setup->{ctc_n} << 8 + ($setup->{mtc_period} > 8 ? $setup->{mtc_period} : 8);
	my $length = (($to - $from) / $cycle + 1) * $cycle;
	for my $ticks (map { $_ * $length } 0 .. $times - 1) {
		$data->append_later(ns_of($setup, $from + $ticks) - ns_of($setup, $from), \@records);
		$data->auxtrace($_, delayed($ticks, @{ $traces[$_] }), reference => $to + $ticks)
			for keys @traces;
		$data->round;
	}
	return;
}

1;

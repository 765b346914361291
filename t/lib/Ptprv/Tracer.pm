# One CPU's PT unit. Told what happens at which TSC, it adds the timing packets and the PSBs.
package Ptprv::Tracer;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Ptprv::PT qw(packet);

my $PSB_PERIOD = 2048;

sub new ($class, $setup, $ratio) {
	return bless { %$setup, ratio => $ratio, bytes => '', tscs => [], since_psb => 0 }, $class;
}

sub put ($self, @packets) {
	for my $packet (@packets) {
		push @{ $self->{tscs} }, length $self->{bytes} if $packet->[0] eq 'tsc';
		$self->{bytes} .= my $bytes = packet(@$packet);
		$self->{since_psb} += length $bytes;
	}
	return $self;
}

# Empties the buffer. Gives its bytes, and where the TSC packets are in them.
sub take ($self) {
	my @taken = $self->@{qw(bytes tscs)};
	$self->@{qw(bytes tscs)} = ('', []);
	return @taken;
}

sub crystal_at ($self, $tsc) { use integer; return $tsc * $self->{ctc_d} / $self->{ctc_n} }
sub tsc_at ($self, $crystal) { use integer; return $crystal * $self->{ctc_n} / $self->{ctc_d} }

# The TSC at the first MTC after this one, and that MTC's count.
sub next_mtc ($self, $tsc) {
	my $count = ($self->crystal_at($tsc) >> $self->{mtc_period}) + 1;
	return ($self->tsc_at($count << $self->{mtc_period}), $count);
}

sub count_cycles ($self, $tsc) {
	use integer;
	my $sum = ($tsc - $self->{now}) * $self->{ratio} + $self->{part_cycle};
	$self->{now} = $tsc;
	$self->{part_cycle} = $sum % $self->{base_ratio};
	$self->put([cyc => $sum / $self->{base_ratio}]) if $self->{timing} eq 'cyc';
	return;
}

sub put_tsc ($self, $tsc) {
	my $crystal = $self->crystal_at($tsc);
	$self->@{qw(now part_cycle)} = ($tsc, 0);
	$self->put([cyc => 0]) if $self->{timing} eq 'cyc';
	$self->put([tsc => $tsc]);
	$self->put([tma => $crystal, $tsc - $self->tsc_at($crystal)]) if $self->{timing} ne 'tsc';
	return $self;
}

# The clocks start: at first, and after a halt or an overflow, when no timing packets are written.
sub start ($self, $tsc) {
	$self->@{qw(since_psb last_ip)} = (0, 0);
	return $self->put(['psb'])->put_tsc($tsc)->put([cbr => $self->{ratio}], ['psbend']);
}

sub wake ($self, $tsc, $ratio) {
	$self->{ratio} = $ratio;
	return $self->put_tsc($tsc)->put([cbr => $ratio]);
}

# The core runs up to this TSC.
sub run ($self, $tsc) {
	while ($self->{timing} ne 'tsc') {
		my ($then, $count) = $self->next_mtc($self->{now});
		last if $then > $tsc;
		$self->count_cycles($then);
		$self->put([mtc => $count]);
	}
	$self->count_cycles($tsc);
	return $self->start($tsc) if $self->{since_psb} > $PSB_PERIOD;
	return $self->{timing} eq 'tsc' ? $self->put_tsc($tsc) : $self;
}

# A FUP, as short as the last address allows.
sub fup ($self, $ip) {
	my $change = $ip ^ $self->{last_ip};
	$self->{last_ip} = $ip;
	return $self->put([fup => $ip, $change >> 32 ? -48 : $change >> 16 ? 32 : 16]);
}

sub ptwrite ($self, $tsc, $payload, $ip) {
	return $self->run($tsc)->put([$payload >> 32 ? 'ptw8' : 'ptw4', $payload, 1])->fup($ip);
}

1;
